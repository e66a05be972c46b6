//! Borrowed views of an array.

use std::marker::PhantomData;
use std::ops::Deref;

use ndarray::SliceInfoElem;

use super::{ArrayRef, RawArray};
use crate::error::Result;
use crate::layout::Shape;

/// Some of an array's elements, borrowed for reading. Its other methods are [`ArrayRef`]'s.
pub struct View<'a, T>(ArrayRef<T>, PhantomData<&'a T>);

/// Some of an array's elements, borrowed for writing. Its other methods are [`ArrayRef`]'s.
pub struct ViewMut<'a, T>(ArrayRef<T>, PhantomData<&'a mut T>);

// These repeat methods of `ArrayRef` so that the result borrows the array and not this view, which
// lets calls be chained.
impl<T> View<'_, T> {
    pub(crate) fn new(raw: RawArray) -> Self {
        Self(ArrayRef::new(raw), PhantomData)
    }

    /// See [`ArrayRef::t`].
    pub fn t(&self) -> Self {
        Self::new(self.raw.transposed())
    }

    /// See [`ArrayRef::permute`].
    pub fn permute(&self, order: impl Shape) -> Result<Self> {
        self.raw.permuted(order.extents()).map(Self::new)
    }

    /// See [`ArrayRef::broadcast`].
    pub fn broadcast(&self, shape: impl Shape) -> Result<Self> {
        self.raw.broadcast(shape.extents()).map(Self::new)
    }

    /// See [`ArrayRef::slice`].
    pub fn slice(&self, selection: impl AsRef<[SliceInfoElem]>) -> Result<Self> {
        self.raw.sliced(selection.as_ref()).map(Self::new)
    }

    /// The same elements under another shape. As in NumPy, axes can always be split, and
    /// joined where one steps evenly over the other. Whatever would need a copy is an error.
    pub fn reshape(self, shape: impl Shape) -> Result<Self> {
        self.raw.reshaped(shape.extents()).map(Self::new)
    }
}

impl<T> ViewMut<'_, T> {
    pub(super) fn new(raw: RawArray) -> Self {
        Self(ArrayRef::new(raw), PhantomData)
    }

    /// Lends the view out for a shorter time.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(self.raw.clone())
    }

    /// A mutable view of what [`ArrayRef::slice`] would select.
    pub fn slice_mut(&mut self, selection: impl AsRef<[SliceInfoElem]>) -> Result<ViewMut<'_, T>> {
        self.raw.sliced(selection.as_ref()).map(ViewMut::new)
    }

    /// As [`slice_mut`](Self::slice_mut), but the result takes this view's place, and lasts as long.
    pub fn slice_move(self, selection: impl AsRef<[SliceInfoElem]>) -> Result<Self> {
        self.raw.sliced(selection.as_ref()).map(Self::new)
    }

    /// The elements before `index` along `axis`, and the rest.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device};
    /// let mut x = Array::from_slice(&Device::auto()?, &[1, 2, 0, 0])?;
    /// let (first, mut second) = x.split_at_mut(0, 2)?;
    /// second.assign(&first)?;
    /// assert_eq!(x.to_vec()?, [1, 2, 1, 2]);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn split_at_mut(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        let [before, after] = self.raw.layout.split(axis, index)?;
        self.raw.buffer.note_split();
        Ok((Self::new(self.raw.with_layout(before)), Self::new(self.raw.with_layout(after))))
    }

    /// The same elements with the axes in reverse order.
    pub fn t_mut(self) -> Self {
        Self::new(self.raw.transposed())
    }

    /// The same elements, with axis `order[k]` as axis `k`.
    pub fn permute_mut(self, order: impl Shape) -> Result<Self> {
        self.raw.permuted(order.extents()).map(Self::new)
    }

    /// See [`View::reshape`].
    pub fn reshape(self, shape: impl Shape) -> Result<Self> {
        self.raw.reshaped(shape.extents()).map(Self::new)
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.raw.clone())
    }
}

impl<T> Deref for View<'_, T> {
    type Target = ArrayRef<T>;

    fn deref(&self) -> &ArrayRef<T> {
        &self.0
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = ArrayRef<T>;

    fn deref(&self) -> &ArrayRef<T> {
        &self.0
    }
}
