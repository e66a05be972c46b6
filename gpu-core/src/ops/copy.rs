//! Filling, copying and reading back, whatever the strides.

use crate::array::{Array, ArrayRef, Input, View, ViewMut};
use crate::device::{Access, Device, Stream, Taint};
use crate::element::Element;
use crate::error::Result;
use crate::kernel::assign;
use crate::layout::Shape;

impl<T: Element> ArrayRef<T> {
    /// Waits for the device, and copies the elements to the host in row-major order.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (copy, earlier) = self.copy_to_read(!self.is_contiguous())?;
        assign::kernel::<T>().add_to_bundle()?;
        // SAFETY: the array is contiguous and holds `T`.
        unsafe { copy.as_deref().unwrap_or(self).raw.download(&self.raw.buffer, earlier) }
    }

    /// As [`to_vec`](Self::to_vec), but the thread is free until the elements are ready.
    ///
    /// The copy itself then runs in the task. For a large array, await a
    /// [`start_download`](Self::start_download) instead.
    pub async fn to_vec_async(&self) -> Result<Vec<T>> {
        let stream = Stream::new(self.device())?;
        stream.wait_for_array(self)?;
        let (copy, earlier) = stream.run(|| self.copy_to_read(!self.is_contiguous()))?;
        assign::kernel::<T>().add_to_bundle()?;
        let (stream, copy) = stream.finished(copy).await?;
        // SAFETY: the array is contiguous and holds `T`.
        stream.run(|| unsafe {
            copy.as_deref().unwrap_or(self).raw.download(&self.raw.buffer, earlier)
        })
    }

    /// Waits for the work that writes the array, and fails as a read-back would. Copies nothing.
    pub fn synchronize(&self) -> Result<()> {
        self.device().refuse_in_recording("wait for an array")?;
        self.raw.buffer.finish(Access::Read)
    }

    /// A contiguous copy for a read-back, if one is wanted, and this array's taint before it.
    pub(super) fn copy_to_read(&self, is_wanted: bool) -> Result<(Option<Array<T>>, Taint)> {
        if !is_wanted {
            return Ok(Default::default());
        }
        let earlier = Taint::of(&self.raw.buffer);
        Ok((Some(self.to_owned()?), earlier))
    }

    /// A new, contiguous array with the same elements, on the same device.
    pub fn to_owned(&self) -> Result<Array<T>> {
        // SAFETY: `assign` writes every element and reads none.
        let mut copy = unsafe { Array::uninit(self.device(), self.shape()) }?;
        copy.assign(self)?;
        Ok(copy)
    }

    /// Whether a [`Graph`](crate::Graph) writes this array, so that a replay from another thread
    /// could change it between two kernels, although it is borrowed. An
    /// [alarm](Device::alarm) may always change, as kernels share it.
    ///
    /// Code that is safe only if two kernels read the same elements must then work on a
    /// [copy](Self::to_owned). During a recording no graph counts, as a replay is never interrupted.
    pub fn may_change(&self) -> bool {
        self.raw.buffer.may_change()
    }

    /// A new, contiguous array with the same elements, on `device`.
    ///
    /// Between two GPUs the copy is direct, and the host does not wait for it.
    pub fn to_device(&self, device: &Device) -> Result<Array<T>> {
        if device == self.device() {
            return self.to_owned();
        }
        if self.device().is_gpu() && device.is_gpu() {
            if !self.is_contiguous() {
                return self.to_owned()?.to_device(device);
            }
            // SAFETY: the copy writes every element, or else the array is dropped unread.
            let copy = unsafe { Array::uninit(device, self.shape()) }?;
            let (from, bytes) = (self.raw.address(), self.len() * size_of::<T>());
            // SAFETY: both arrays are contiguous and of one size, and `copy` is new.
            if unsafe { self.raw.buffer.copy_to_peer(from, &copy.raw.buffer, bytes) }? {
                return Ok(copy);
            }
        }
        Array::from_slice(device, &self.to_vec()?)?.reshape(self.shape())
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.assign(value)
    }

    /// Overwrites the elements with those of an array, which is broadcast to this shape.
    pub fn assign(&mut self, source: impl Input<T>) -> Result<()> {
        assign(source, self)
    }

    /// Overwrites the elements, in row-major order, with data from the host.
    pub fn copy_from_slice(&mut self, data: &[T]) -> Result<()> {
        self.check_length("copy_from_slice", data.len())?;
        if !self.is_contiguous() {
            return self.assign(Array::from_slice(self.device(), data)?.reshape(self.shape())?);
        }
        // SAFETY: the view is contiguous, as long as `data`, and borrowed mutably.
        unsafe { self.raw.upload(data) }
    }
}

impl<T: Element> Array<T> {
    /// An array whose every element is `value`.
    pub fn full(device: &Device, shape: impl Shape, value: T) -> Result<Self> {
        // SAFETY: `fill` writes every element and reads none.
        let mut array = unsafe { Self::uninit(device, shape) }?;
        array.fill(value)?;
        Ok(array)
    }

    /// See [`ViewMut::fill`].
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.view_mut().fill(value)
    }

    /// See [`ViewMut::assign`].
    pub fn assign(&mut self, source: impl Input<T>) -> Result<()> {
        self.view_mut().assign(source)
    }

    /// See [`ViewMut::copy_from_slice`].
    pub fn copy_from_slice(&mut self, data: &[T]) -> Result<()> {
        self.view_mut().copy_from_slice(data)
    }
}

// Without these, `ToOwned` would answer first and copy only the view or the reference.
macro_rules! copy_as_reference {
    ($($array:ty),+) => {$(
        impl<T: Element> $array {
            /// See [`ArrayRef::to_owned`].
            pub fn to_owned(&self) -> Result<Array<T>> {
                ArrayRef::to_owned(self)
            }
        }
    )+};
}

copy_as_reference!(Array<T>, View<'_, T>, ViewMut<'_, T>);
