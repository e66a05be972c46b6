//! Broadcast, gather and all-reduce of arrays.

use super::World;
use super::transport::Agreed;
use crate::{Array, Element, Error, ErrorKind, Number, Result, Source, Target, elementwise};

/// How [`World::all_reduce`] combines the elements of the ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Combine {
    /// Their sum, in their own type. Integers wrap.
    Sum,
    /// The smallest, or NaN if there is one.
    Min,
    /// The largest, or NaN if there is one.
    Max,
}

elementwise! {
    /// `parts` holds `n` elements from one rank after another.
    fn combine_parts<T: Number>(parts: &[T], sums: bool, largest: bool, total: &mut T) {
        r#"
        total = parts[i];
        for (auto at = i + n; at < parts.size(); at += n) {
            T next = parts[at];
            if (sums) total = T(total + next);
            else if (next != next || (largest ? next > total : next < total)) total = next;
        }
        "#
    }
}

impl World {
    /// Overwrites `array` on every rank with that of rank `root`.
    pub fn broadcast<T: Element>(&self, mut array: impl Target<T>, root: usize) -> Result<()> {
        let agreed = self.agree("broadcast", root, array.as_array_ref().shape())?;
        let mut values = array.as_array_ref().to_vec()?;
        agreed.broadcast(&mut values, root);
        if self.rank() == root { Ok(()) } else { array.as_view_mut().copy_from_slice(&values) }
    }

    /// On rank `root`, the arrays of all ranks along a new first axis. Elsewhere `None`.
    pub fn gather<T: Element>(
        &self,
        array: impl Source<T>,
        root: usize,
    ) -> Result<Option<Array<T>>> {
        let array = array.as_array_ref();
        let all = self.agree("gather", root, array.shape())?.gather(&array.to_vec()?, root);
        let shape = [&[self.size()], array.shape()].concat();
        all.map(|all| Array::from_slice(array.device(), &all)?.reshape(&shape[..])).transpose()
    }

    /// On every rank, the arrays of all ranks combined element by element.
    ///
    /// They are combined in the order of the ranks, so a sum has the same bits everywhere and in
    /// every run.
    pub fn all_reduce<T: Number>(
        &self,
        array: impl Source<T>,
        combine: Combine,
    ) -> Result<Array<T>> {
        let (array, ranks) = (array.as_array_ref(), self.size());
        let agreed = Agreed::on(self, &format!("all_reduce ({combine:?})"), array.shape())?;
        let (device, mut values) = (array.device(), array.to_vec()?);
        values.resize(array.len().next_multiple_of(ranks), T::default());
        // Each rank combines one part, so the traffic does not grow with the number of ranks.
        for piece in values.chunks_mut(agreed.piece() * ranks) {
            let parts = Array::from_slice(device, &agreed.trade(piece))?;
            let mut total = Array::zeros(device, [piece.len() / ranks])?;
            combine_parts(&parts, combine == Combine::Sum, combine == Combine::Max, &mut total)?;
            piece.copy_from_slice(&agreed.join(&total.to_vec()?));
        }
        Array::from_slice(device, &values[..array.len()])?.reshape(array.shape())
    }

    fn agree<T: Element>(&self, call: &str, root: usize, shape: &[usize]) -> Result<Agreed<'_, T>> {
        let agreed = Agreed::on(self, &format!("{call} (root {root})"), shape)?;
        if root >= self.size() {
            let message = format!("{call}: there is no rank {root} among {}", self.size());
            return Err(Error::new(ErrorKind::Argument, message));
        }
        Ok(agreed)
    }
}
