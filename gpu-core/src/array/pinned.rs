//! Pinned host memory, and copies that run while the host and the kernels do other work.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;

use super::{ArrayRef, RawArray};
use crate::device::{Access, Buffer, Device, Event, HostMemory, Taint};
use crate::element::Element;
use crate::error::{Result, bail};

/// A slice in host memory that a GPU copies at full speed, and without the host's help.
///
/// It is slow to make, so keep it for many copies.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Pinned, Stream, s};
/// let device = Device::auto()?;
/// let (copies, mut x) = (Stream::new(&device)?, Array::zeros(&device, 3)?);
/// let host = Pinned::from_slice(&device, &[1i32, 2, 3])?;
/// let transfer = copies.run(|| x.start_upload(host))?;
/// let reversed = x.slice(s![..;-1])?; // whatever reads it waits for the copy
/// assert_eq!(*reversed.start_download(transfer.wait()?)?.wait()?, [3, 2, 1]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub struct Pinned<T> {
    memory: HostMemory,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Pinned<T> {
    /// `len` elements whose every byte is zero. On a CPU device it is ordinary memory.
    pub fn zeros(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { memory: HostMemory::new::<T>(device, len)?, len, element: PhantomData })
    }

    /// A copy of `data`.
    pub fn from_slice(device: &Device, data: &[T]) -> Result<Self> {
        let mut pinned = Self::zeros(device, data.len())?;
        pinned.copy_from_slice(data);
        Ok(pinned)
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory holds `len` valid elements, and a copy in flight would own `self`.
        unsafe { std::slice::from_raw_parts(self.memory.start().cast(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start().cast(), self.len) }
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Pinned<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self[..].fmt(formatter)
    }
}

/// A copy in flight, which owns its host memory until it has ended. Dropping it waits.
#[must_use = "dropping a transfer waits for it, and frees its host memory"]
pub struct Transfer<T> {
    // It is dropped before the memory.
    end: End,
    host: Pinned<T>,
    is_download: bool,
    /// For a download that may fail: its taint, and what it counts as a read-back of.
    doubt: Option<(Taint, Buffer)>,
}

/// Waits when it is dropped.
struct End(Event);

impl Drop for End {
    fn drop(&mut self) {
        // After a fault the GPU copies nothing more.
        let _ = self.0.wait();
    }
}

impl<T: Element> Transfer<T> {
    /// Whether the copy has ended. Does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.end.0.is_done()
    }

    /// Waits for the copy, and gives the host memory back.
    pub fn wait(self) -> Result<Pinned<T>> {
        self.end.0.wait()?;
        if let Some((taint, source)) = &self.doubt {
            taint.report([source].into_iter())?;
        }
        if self.is_download {
            // SAFETY: the memory holds `len` elements, and the copy has ended.
            unsafe { T::KS_TYPE.repair_bools(self.host.memory.start(), self.host.len) };
        }
        Ok(self.host)
    }
}

/// As [`Transfer::wait`], but the thread is free meanwhile. Once it has been polled, dropping the
/// future does not wait.
impl<T: Element> IntoFuture for Transfer<T> {
    type Output = Result<Pinned<T>>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            match self.end.0.waiting_stream()? {
                Some(stream) => stream.finished(self).await?.1.wait(),
                None => self.wait(),
            }
        })
    }
}

impl<T> std::fmt::Debug for Transfer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Transfer of {} elements", self.host.len)
    }
}

impl<T: Element> ArrayRef<T> {
    pub(crate) fn check_length(&self, operation: &str, len: usize) -> Result<()> {
        if len != self.len() {
            let (shape, own) = (self.shape(), self.len());
            bail!(Shape, "{operation}: the slice has {len} elements, and {shape:?} has {own}");
        }
        Ok(())
    }
}

impl RawArray {
    /// # Safety
    /// The array must be contiguous, hold as many `T` as `host`, and be the caller's to change.
    pub(crate) unsafe fn start_upload<T>(&self, host: Pinned<T>) -> Result<Transfer<T>> {
        let (start, bytes) = (host.memory.start(), size_of_val(&*host));
        // SAFETY: the caller's promise; and the transfer keeps `host` to itself until the event.
        let (end, _) =
            unsafe { self.buffer.start_copy(Access::Write, self.address(), start, bytes) }?;
        Ok(Transfer { end: End(end), host, is_download: false, doubt: None })
    }

    /// Starts what [`Self::download`] does.
    ///
    /// # Safety
    /// The array must be contiguous, and hold as many `T` as `host`.
    pub(crate) unsafe fn start_download<T>(
        &self,
        host: Pinned<T>,
        source: &Buffer,
        earlier: Taint,
    ) -> Result<Transfer<T>> {
        let (start, bytes) = (host.memory.start(), size_of_val(&*host));
        // SAFETY: the caller's promise; and the transfer keeps `host` to itself until the event.
        let (end, taint) =
            unsafe { self.buffer.start_copy(Access::Read, self.address(), start, bytes) }?;
        let taint = earlier.with_copy(taint);
        let doubt = (!taint.is_empty()).then(|| (taint, source.clone()));
        Ok(Transfer { end: End(end), host, is_download: true, doubt })
    }
}
