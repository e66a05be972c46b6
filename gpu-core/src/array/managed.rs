//! Arrays in managed memory, whose pages move to whichever side touches them.

use super::{Array, ArrayRef, RawArray};
use crate::device::{Access, Buffer, Device};
use crate::element::Number;
use crate::error::{Result, bail};
use crate::layout::{Dimensions, Layout, Shape};

impl<T: Number> Array<T> {
    /// An array of zeros that the host can also use as a slice, with no explicit copy.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device};
    /// let mut x = Array::<i32>::managed(&Device::auto()?, 3)?;
    /// x.host_slice_mut()?.copy_from_slice(&[1, 2, 3]);
    /// x.prefetch()?;
    /// assert_eq!(x.sum()?, 6);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn managed(device: &Device, shape: impl Shape) -> Result<Self> {
        device.refuse_in_recording("allocate managed memory")?;
        let shape = Dimensions::new(shape.extents())?;
        let buffer = Buffer::managed(device, shape.count(), size_of::<T>())?;
        let raw = RawArray { buffer, layout: Layout::row_major(shape), element: T::KS_TYPE };
        Ok(Self(ArrayRef::new(raw)))
    }

    /// Waits for the work that writes a [managed](Self::managed) array, and lends it to the host.
    pub fn host_slice(&self) -> Result<&[T]> {
        let start = self.lend("host_slice", Access::Read)?;
        // SAFETY: the elements are valid, no write is in flight, and the borrow keeps new ones out.
        Ok(unsafe { std::slice::from_raw_parts(start, self.len()) })
    }

    /// Waits for all work on a [managed](Self::managed) array, and lends it to the host to change.
    pub fn host_slice_mut(&mut self) -> Result<&mut [T]> {
        let start = self.lend("host_slice_mut", Access::Write)?;
        // SAFETY: the elements are valid, no work is in flight, and the borrow keeps new work out.
        Ok(unsafe { std::slice::from_raw_parts_mut(start, self.len()) })
    }

    fn lend(&self, operation: &str, access: Access) -> Result<*mut T> {
        self.managed_buffer(operation)?.hand_to_host(access).map_err(|it| it.during(operation))?;
        Ok(if self.is_empty() { std::ptr::dangling_mut() } else { self.raw.address() as *mut T })
    }
}

impl<T> ArrayRef<T> {
    /// Queues a move of a [managed](Array::managed) array's pages to its device, which spares the
    /// next kernel a fault on each.
    pub fn prefetch(&self) -> Result<()> {
        self.managed_buffer("prefetch")?.prefetch(self.raw.bytes(), true)
    }

    /// Queues a move of a [managed](Array::managed) array's pages to the host.
    pub fn prefetch_to_host(&self) -> Result<()> {
        self.managed_buffer("prefetch_to_host")?.prefetch(self.raw.bytes(), false)
    }

    fn managed_buffer(&self, operation: &str) -> Result<&Buffer> {
        if !self.raw.buffer.is_managed() {
            bail!(Argument, "{operation}: the array is not managed; make it with `Array::managed`");
        }
        Ok(&self.raw.buffer)
    }
}
