//! Moves elements by index: gathering, scattering and joining.

use ndarray::SliceInfoElem;

use crate::array::{Array, ArrayRef, Input, Source, View, ViewMut, input};
use crate::element::{Element, Integer};
use crate::error::{Result, bail};
use crate::layout::extent;

crate::elementwise! {
    #[preamble = include_str!("indexing.cuh")]
    fn gather<T, I: Integer>(x: &[T], indices: I, extent: i64, picked: i64, inner: i64) -> (y: T) {
        r#"
        long long place = place_in(x, indices, i, n, extent, picked, inner);
        if (place >= 0) y = x[place];
        "#
    }

    #[preamble = include_str!("indexing.cuh")]
    fn scatter<T, I: Integer>(x: &mut [T], indices: I, values: T, extent: i64, picked: i64, inner: i64) {
        r#"
        long long place = place_in(x, indices, i, n, extent, picked, inner);
        if (place >= 0) x[place] = values;
        "#
    }
}

/// The elements that some indices select along one axis of an array.
struct Selection<'a, I> {
    /// The index of each selected element.
    indices: View<'a, I>,
    extent: i64,
    picked: i64,
    inner: i64,
}

impl<'a, I> Selection<'a, I> {
    fn new(
        operation: &str,
        shape: &[usize],
        indices: &'a ArrayRef<I>,
        axis: usize,
    ) -> Result<Self> {
        let extent = extent(operation, shape, axis)? as i64;
        let (before, after) = (&shape[..axis], &shape[axis + 1..]);
        let layout = indices.raw.layout.repeated(before, after);
        let layout = layout.map_err(|error| error.during(operation))?;
        let (picked, inner) = (indices.len() as i64, after.iter().product::<usize>() as i64);
        Ok(Self { indices: View::new(indices.raw.with_layout(layout)), extent, picked, inner })
    }
}

impl<T: Element> ArrayRef<T> {
    /// The elements at `indices` along one axis: NumPy's `take`, or `x[indices]` for axis 0.
    ///
    /// The axes of `indices` take the place of that axis. A negative index counts from the end.
    /// One that is out of range fails the first read-back of all that is computed from it.
    pub fn gather<I: Integer>(&self, indices: impl Source<I>, axis: usize) -> Result<Array<T>> {
        let Selection { indices, extent, picked, inner } =
            Selection::new("gather", self.shape(), indices.as_array_ref(), axis)?;
        gather::<T, I>(self, indices, extent, picked, inner)
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// Overwrites the elements that [`ArrayRef::gather`] would select with `values`, which are
    /// broadcast to them.
    ///
    /// The values of an index that repeats race, unless they are equal.
    pub fn scatter<I: Integer>(
        &mut self,
        indices: impl Source<I>,
        values: impl Input<T>,
        axis: usize,
    ) -> Result<()> {
        let Selection { indices, extent, picked, inner } =
            Selection::new("scatter", self.shape(), indices.as_array_ref(), axis)?;
        let selected = indices.raw.layout.shape();
        if let Some(given) = input(&values).array().map(|values| values.layout.shape())
            && (!given.broadcasts_with(selected) || given.broadcast(selected)? != *selected)
        {
            bail!(
                Shape,
                "scatter: cannot broadcast `values` {given:?} to the selection {selected:?}"
            );
        }
        scatter::<T, I>(self, &indices, values, extent, picked, inner)
    }
}

impl<T: Element> Array<T> {
    /// See [`ViewMut::scatter`].
    pub fn scatter<I: Integer>(
        &mut self,
        indices: impl Source<I>,
        values: impl Input<T>,
        axis: usize,
    ) -> Result<()> {
        self.view_mut().scatter(indices, values, axis)
    }
}

/// Joins arrays or views along one axis. Their other axes must be equal.
///
/// ```
/// # use kernelsmith_core::{Array, Device, concatenate, s};
/// let x = Array::from_slice(&Device::auto()?, &[1, 2, 3])?;
/// assert_eq!(concatenate(&[x.view(), x.slice(s![..1])?], 0)?.to_vec()?, [1, 2, 3, 1]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub fn concatenate<T: Element>(parts: &[impl Source<T>], axis: usize) -> Result<Array<T>> {
    let Some(first) = parts.first().map(Source::as_array_ref) else {
        bail!(Argument, "concatenate: there are no arrays to join");
    };
    extent("concatenate", first.shape(), axis)?;
    let mut shape = first.shape().to_vec();
    for (number, part) in parts.iter().map(Source::as_array_ref).enumerate().skip(1) {
        let agrees = |other: usize| other == axis || part.shape()[other] == shape[other];
        if part.ndim() != first.ndim() || !(0..part.ndim()).all(agrees) {
            bail!(
                Shape,
                "concatenate: array 0 is {:?} and array {number} is {:?}; they may differ only along axis {axis}",
                first.shape(),
                part.shape()
            );
        }
        if part.device() != first.device() {
            bail!(
                DeviceMismatch,
                "concatenate: array 0 is on {} and array {number} is on {}; all must be on one device",
                first.device(),
                part.device()
            );
        }
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    // SAFETY: the parts cover the array, and each is written below.
    let mut joined = unsafe { Array::uninit(first.device(), &shape) }?;
    let (mut selection, mut start) = (vec![SliceInfoElem::from(..); axis + 1], 0);
    for part in parts.iter().map(Source::as_array_ref) {
        let end = start + part.shape()[axis];
        selection[axis] = (start..end).into();
        joined.slice_mut(&selection)?.assign(part)?;
        start = end;
    }
    Ok(joined)
}
