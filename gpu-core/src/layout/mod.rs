//! Where the elements of an array lie in memory. Plain data and pure functions.

mod shape;
mod slice;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use shape::Shape;
pub(crate) use shape::{Dimensions, check_axes, extent};

use crate::error::{Result, bail};

/// The most axes that an array can have.
pub(crate) const MAX_RANK: usize = 8;

/// A stable sort of at most [`MAX_RANK`] items. Each use of the standard one compiles far more code.
pub(crate) fn sort_axes<T, K: Ord>(axes: &mut [T], key: impl Fn(&T) -> K) {
    for mut at in 1..axes.len() {
        while at > 0 && key(&axes[at]) < key(&axes[at - 1]) {
            axes.swap(at, at - 1);
            at -= 1;
        }
    }
}

/// The limit of a view that no allocation limits. Its size must still fit when counted in bytes.
const MOST_REPEATED: usize = isize::MAX as usize >> 16;

/// A shape, and the strides and offset that place it in a buffer. All are counted in elements.
///
/// Every layout derives from a row-major or a [nested](Self::is_nested) one by steps that keep its elements distinct and inside
/// the buffer, so a mutable view never overlaps itself. Only a view that is read may repeat them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    shape: Dimensions,
    strides: [isize; MAX_RANK],
    offset: isize,
}

impl Layout {
    /// The dense layout whose last axis varies fastest.
    #[inline]
    pub fn row_major(shape: Dimensions) -> Self {
        let mut strides = [0; MAX_RANK];
        let mut stride = 1;
        for (axis, &extent) in shape.iter().enumerate().rev() {
            strides[axis] = stride;
            stride *= extent.max(1) as isize;
        }
        Self { shape, strides, offset: 0 }
    }

    /// `strides` has one for each axis, and they must keep to memory that exists.
    #[inline]
    pub fn with_strides(mut self, strides: impl Iterator<Item = isize>) -> Self {
        // The stride of an axis with one element means nothing, and some libraries put anything there.
        for (axis, stride) in strides.enumerate().filter(|(axis, _)| self.shape[*axis] > 1) {
            self.strides[axis] = stride;
        }
        self
    }

    /// The same layout, with its first element at another place.
    pub fn starting_at(self, offset: isize) -> Self {
        Self { offset, ..self }
    }

    #[inline]
    pub fn shape(&self) -> &Dimensions {
        &self.shape
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.shape.len()]
    }

    /// The place of the first element.
    pub fn offset(&self) -> isize {
        self.offset
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.shape.count()
    }

    /// The one stride that steps through all elements in row-major order, if there is one.
    pub fn linear_stride(&self) -> Option<isize> {
        if self.count() <= 1 {
            return Some(1);
        }
        let mut axes =
            self.shape.iter().zip(self.strides()).rev().filter(|(extent, _)| **extent > 1);
        let (&extent, &step) = axes.next()?;
        let mut covered = extent as isize;
        for (&extent, &stride) in axes {
            if step.checked_mul(covered) != Some(stride) {
                return None;
            }
            covered *= extent as isize;
        }
        Some(step)
    }

    /// Whether the elements are adjacent and in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.linear_stride() == Some(1)
    }

    /// From the lowest element to just past the highest.
    pub fn span(&self) -> Range<isize> {
        if self.count() == 0 {
            return self.offset..self.offset;
        }
        let reaches = self
            .shape
            .iter()
            .zip(self.strides())
            .map(|(&extent, stride)| (extent as isize - 1) * stride);
        reaches.fold(self.offset..self.offset + 1, |span, reach| {
            span.start + reach.min(0)..span.end + reach.max(0)
        })
    }

    /// The stride along `axis` of a broadcast shape that has `rank` axes.
    pub fn broadcast_stride(&self, axis: usize, rank: usize) -> isize {
        match (axis + self.shape.len()).checked_sub(rank) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        }
    }

    /// The elements repeated along new axes on both sides. Such a layout must only be read.
    pub fn repeated(&self, before: &[usize], after: &[usize]) -> Result<Self> {
        let shape = Dimensions::new(&[before, &self.shape, after].concat())?;
        let mut strides = [0; MAX_RANK];
        strides[before.len()..][..self.shape.len()].copy_from_slice(self.strides());
        Ok(Self { shape, strides, offset: self.offset })
    }

    /// The elements repeated to fill `shape`, by NumPy's rule. Such a layout must only be read.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let shape = Dimensions::new(shape).map_err(|error| error.during("broadcast"))?;
        if !self.shape.broadcasts_with(&shape) || self.shape.broadcast(&shape)? != shape {
            bail!(Shape, "broadcast: cannot broadcast {:?} to {shape:?}", self.shape);
        }
        if shape.count() > MOST_REPEATED {
            bail!(OutOfMemory, "broadcast: the shape {shape:?} is too large for any memory");
        }
        let mut strides = [0; MAX_RANK];
        for (axis, stride) in strides[..shape.len()].iter_mut().enumerate() {
            *stride = self.broadcast_stride(axis, shape.len());
        }
        Ok(Self { shape, strides, offset: self.offset })
    }

    /// The same elements with the axes in reverse order.
    pub fn transposed(mut self) -> Self {
        self.strides[..self.shape.len()].reverse();
        self.shape.reverse();
        self
    }

    /// The same elements, with axis `order[k]` as axis `k`.
    pub fn permuted(&self, order: &[usize]) -> Result<Self> {
        let rank = self.shape.len();
        if order.len() != rank || (0..rank).any(|axis| !order.contains(&axis)) {
            bail!(Shape, "permute: {order:?} does not name each axis of {:?} once", self.shape);
        }
        let mut permuted = *self;
        for (axis, &from) in order.iter().enumerate() {
            permuted.shape[axis] = self.shape[from];
            permuted.strides[axis] = self.strides[from];
        }
        Ok(permuted)
    }

    /// The same elements in the same row-major order, under another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        let shape = Dimensions::new(shape).map_err(|error| error.during("reshape"))?;
        if shape.count() != self.count() {
            bail!(
                Shape,
                "reshape: {:?} has {} elements, and {shape:?} has {}",
                self.shape,
                self.count(),
                shape.count()
            );
        }
        if let Some(step) = self.linear_stride() {
            let strides = Self::row_major(shape).strides.map(|stride| stride * step);
            return Ok(Self { shape, strides, offset: self.offset });
        }
        let Some(strides) = self.regrouped_strides(&shape) else {
            bail!(
                Shape,
                "reshape: the view {:?} is not contiguous; call `.to_owned()` first",
                self.shape
            );
        };
        Ok(Self { shape, strides, offset: self.offset })
    }

    /// The strides for `shape`, which has as many elements, if it joins only axes that run on evenly.
    fn regrouped_strides(&self, shape: &Dimensions) -> Option<[isize; MAX_RANK]> {
        let mut own =
            self.shape.iter().zip(self.strides()).rev().filter(|(extent, _)| **extent > 1);
        // What is left of a run of this layout's axes, and its stride.
        let (mut strides, mut left, mut stride) = ([0; MAX_RANK], 1usize, 0);
        for (axis, &extent) in shape.iter().enumerate().rev().filter(|(_, extent)| **extent > 1) {
            while !left.is_multiple_of(extent) {
                let (&next, &step) = own.next()?;
                if left > 1 && step != stride * left as isize {
                    return None;
                }
                (left, stride) = (left * next, if left > 1 { stride } else { step });
            }
            strides[axis] = stride;
            (left, stride) = (left / extent, stride * extent as isize);
        }
        Some(strides)
    }

    /// The elements before `index` along `axis`, and the rest.
    pub fn split(&self, axis: usize, index: usize) -> Result<[Self; 2]> {
        let length = extent("split_at_mut", &self.shape, axis)?;
        if index > length {
            bail!(
                Shape,
                "split_at_mut: index {index} is past the end of axis {axis} of {:?}",
                self.shape
            );
        }
        let [mut before, mut after] = [*self; 2];
        (before.shape[axis], after.shape[axis]) = (index, length - index);
        if after.count() > 0 {
            after.offset += index as isize * self.strides[axis];
        }
        Ok([before, after])
    }

    /// Someone else's layout, in a buffer that starts at its lowest element.
    pub fn foreign(shape: &[usize], given: &[isize], element_size: usize) -> Result<Self> {
        if shape.len() != given.len() {
            bail!(Shape, "the shape {shape:?} and the strides {given:?} differ in length");
        }
        let layout = Self::row_major(Dimensions::new(shape)?);
        if layout.count() == 0 {
            return Ok(layout);
        }
        let reach = |(&extent, stride): (&usize, &isize)| {
            (extent - 1).saturating_mul(stride.unsigned_abs())
        };
        let span = shape.iter().zip(given).map(reach).fold(1, usize::saturating_add);
        if span.saturating_mul(element_size).max(layout.count()) > MOST_REPEATED {
            bail!(
                Shape,
                "the shape {shape:?} with the strides {given:?} is too large for any memory"
            );
        }
        let layout = layout.with_strides(given.iter().copied());
        Ok(layout.starting_at(-layout.span().start))
    }

    /// Whether each axis steps past all the faster ones, which makes the elements distinct.
    pub fn is_nested(&self) -> bool {
        let mut axes = [(0, 1); MAX_RANK];
        for (axis, (&extent, stride)) in axes.iter_mut().zip(self.shape.iter().zip(self.strides()))
        {
            *axis = (stride.unsigned_abs(), extent);
        }
        sort_axes(&mut axes, |&axis| axis);
        let step = |reach: usize, &(stride, extent): &(usize, usize)| {
            (stride > reach).then(|| reach + (extent - 1) * stride)
        };
        axes.iter().filter(|(_, extent)| *extent > 1).try_fold(0, step).is_some()
    }
}
