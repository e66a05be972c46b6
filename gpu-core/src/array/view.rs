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

    /// The same elements under another shape. They must be evenly spaced in row-major order, unless
    /// the shape only splits axes.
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
