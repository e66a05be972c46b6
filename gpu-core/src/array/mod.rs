//! Arrays on a device, and views of them.

mod alarm;
mod argument;
mod bridge;
mod foreign;
mod managed;
#[cfg(feature = "opengl")]
mod opengl;
mod pinned;
mod raw;
mod texture;
mod view;

use std::marker::PhantomData;
use std::ops::Deref;

pub use crate::element::Input;
pub use argument::{
    Argument, Keys, Source, Target, Writable, input, optional, scalar, source, target,
};
pub use bridge::Bridge;
pub use foreign::{outlast_foreign_work, vouched_view, vouched_view_mut};
use ndarray::SliceInfoElem;
#[cfg(feature = "opengl")]
pub use opengl::GlBuffer;
pub use pinned::{Pinned, Transfer};
pub use raw::RawArray;
pub use texture::{TEXTURE, Texel, Texture, texture};
pub use view::{View, ViewMut};

use crate::device::Device;
use crate::element::Element;
use crate::error::Result;
use crate::layout::{Dimensions, Shape};

/// A row-major array of up to eight axes, which owns its memory on one device.
///
/// The methods that only read are those of [`ArrayRef`], which arrays and views share.
///
/// ```
/// # use kernelsmith_core::{Array, Device, s};
/// let device = Device::auto()?;
/// let x = Array::from_slice(&device, &[1i32, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
/// assert_eq!(x.slice(s![.., ..;-2])?.to_vec()?, [3, 1, 6, 4]);
/// assert_eq!(x.sum_axis(0)?.to_string(), "[5, 7, 9]");
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub struct Array<T>(ArrayRef<T>);

/// What an [`Array`], a [`View`] and a [`ViewMut`] all dereference to.
///
/// Take a `&ArrayRef<T>` to accept a reference to any of them.
pub struct ArrayRef<T> {
    pub(crate) raw: RawArray,
    element: PhantomData<T>,
}

/// Gives a kernel's output its type.
///
/// # Safety
/// `raw` must be a row-major array of `T` that nothing else refers to.
pub unsafe fn typed<T: Element>(raw: RawArray) -> Array<T> {
    Array(ArrayRef::new(raw))
}

impl<T: Element> Array<T> {
    /// Copies `data` to the device, as an array with one axis.
    pub fn from_slice(device: &Device, data: &[T]) -> Result<Self> {
        // SAFETY: the upload writes every element.
        let array = unsafe { Self::uninit(device, data.len()) }?;
        // SAFETY: the array is new and contiguous, and as long as `data`.
        unsafe { array.raw.upload(data) }?;
        Ok(array)
    }

    /// An array whose every byte is zero.
    pub fn zeros(device: &Device, shape: impl Shape) -> Result<Self> {
        // SAFETY: the next call writes every element.
        let array = unsafe { Self::uninit(device, shape) }?;
        // SAFETY: the array is new and contiguous.
        unsafe { array.raw.buffer.zero(array.raw.address(), array.len() * size_of::<T>()) }?;
        Ok(array)
    }

    /// An array that nothing has written yet, for a kernel to fill.
    ///
    /// # Safety
    /// No element may be read before it is written.
    pub unsafe fn uninit(device: &Device, shape: impl Shape) -> Result<Self> {
        let raw = RawArray::new(device, Dimensions::new(shape.extents())?, T::KS_TYPE)?;
        Ok(Self(ArrayRef::new(raw)))
    }

    /// The same elements in the same row-major order, under another shape. Nothing is copied.
    pub fn reshape(mut self, shape: impl Shape) -> Result<Self> {
        self.0.raw.layout = self.raw.layout.reshaped(shape.extents())?;
        Ok(self)
    }

    /// A mutable view of the whole array.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(self.raw.clone())
    }

    /// A mutable view of what [`ArrayRef::slice`] would select.
    pub fn slice_mut(&mut self, selection: impl AsRef<[SliceInfoElem]>) -> Result<ViewMut<'_, T>> {
        self.raw.sliced(selection.as_ref()).map(ViewMut::new)
    }

    /// See [`ViewMut::split_at_mut`].
    pub fn split_at_mut(
        &mut self,
        axis: usize,
        index: usize,
    ) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        self.view_mut().split_at_mut(axis, index)
    }
}

impl<T> Deref for Array<T> {
    type Target = ArrayRef<T>;

    fn deref(&self) -> &ArrayRef<T> {
        &self.0
    }
}

impl<T> ArrayRef<T> {
    fn new(raw: RawArray) -> Self {
        Self { raw, element: PhantomData }
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.raw.buffer.device()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.raw.layout.shape()
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        self.raw.layout.strides()
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.raw.layout.count()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements are adjacent and in row-major order, as a raw kernel needs them.
    pub fn is_contiguous(&self) -> bool {
        self.raw.layout.is_contiguous()
    }

    /// A view of all the elements.
    pub fn view(&self) -> View<'_, T> {
        View::new(self.raw.clone())
    }

    /// A view with the axes in reverse order.
    pub fn t(&self) -> View<'_, T> {
        View::new(self.raw.transposed())
    }

    /// A view whose axis `k` is this array's axis `order[k]`.
    pub fn permute(&self, order: impl Shape) -> Result<View<'_, T>> {
        self.raw.permuted(order.extents()).map(View::new)
    }

    /// A view that repeats the elements to fill `shape`: NumPy's `broadcast_to`. Nothing is copied.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device};
    /// let row = Array::from_slice(&Device::auto()?, &[1, 2])?;
    /// assert_eq!(row.broadcast([2, 2])?.to_vec()?, [1, 2, 1, 2]);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn broadcast(&self, shape: impl Shape) -> Result<View<'_, T>> {
        self.raw.broadcast(shape.extents()).map(View::new)
    }

    /// A view of the elements that an [`s!`](crate::s) selects, by ndarray's rules.
    ///
    /// Negative indices count from the end, a negative step walks the range backwards, and
    /// `NewAxis` adds an axis of length 1. Axes left out at the end stay whole. An index or a
    /// bound outside its axis is an error.
    pub fn slice(&self, selection: impl AsRef<[SliceInfoElem]>) -> Result<View<'_, T>> {
        self.raw.sliced(selection.as_ref()).map(View::new)
    }
}
