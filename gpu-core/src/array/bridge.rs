//! Arrays as cudarc's slices, and its slices as arrays, with no copy.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Array, ArrayRef, RawArray, View, ViewMut};
use crate::device::interop::{CudaSlice, CudaStream, CudaView, CudaViewMut, Guest, Loan};
use crate::device::{Access, Buffer, Stream};
use crate::element::{Element, Number};
use crate::error::{Result, bail};
use crate::layout::{Dimensions, Layout};

/// Lends memory between this library and cudarc while [`Stream::bridge`] runs.
///
/// Each side's work waits for the other's earlier work, and the host waits for neither.
pub struct Bridge<'scope, 'env: 'scope> {
    stream: &'env Stream,
    /// What ends each loan.
    endings: RefCell<Vec<Ending<'env>>>,
    scope: PhantomData<&'scope mut &'scope ()>,
}

type Ending<'env> = Box<dyn FnOnce() -> Result<()> + 'env>;

impl Stream {
    /// As [`run`](Self::run), and `work` gets a bridge for the memory that it shares with cudarc.
    ///
    /// ```no_run
    /// # use kernelsmith_core::{Stream, cudarc, elementwise};
    /// elementwise! {
    ///     fn add(x: f32, total: &mut f32) { "total += x;" }
    /// }
    /// let theirs = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let (x, mut total) = (theirs.clone_htod(&[1.0f32, 2.0])?, theirs.alloc_zeros::<f32>(2)?);
    /// Stream::from_cudarc(&theirs)?
    ///     .bridge(|bridge| add(bridge.view(x.as_view())?, bridge.view_mut(total.as_view_mut())?))?;
    /// assert_eq!(theirs.clone_dtoh(&total)?, [1.0, 2.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn bridge<'env, R>(
        &'env self,
        work: impl for<'scope> FnOnce(&'scope Bridge<'scope, 'env>) -> Result<R>,
    ) -> Result<R> {
        /// Ends the loans if `work` panics.
        struct Ender<'a, 'env>(&'a RefCell<Vec<Ending<'env>>>);
        impl Ender<'_, '_> {
            fn end(&self) -> Result<()> {
                let outcomes: Vec<_> = self.0.take().into_iter().rev().map(|end| end()).collect();
                outcomes.into_iter().collect()
            }
        }
        impl Drop for Ender<'_, '_> {
            fn drop(&mut self) {
                let _ = self.end();
            }
        }
        self.device().refuse_in_recording("share memory with cudarc")?;
        let _current = self.device().enter();
        let bridge = Bridge { stream: self, endings: RefCell::default(), scope: PhantomData };
        let ender = Ender(&bridge.endings);
        let result = self.run(|| work(&bridge))?;
        ender.end().map(|()| result)
    }
}

impl<'scope, 'env> Bridge<'scope, 'env> {
    /// A view with one axis of cudarc's memory, such as `slice.as_view()`.
    pub fn view<T: Element>(&'scope self, memory: CudaView<'env, T>) -> Result<View<'scope, T>> {
        self.borrow::<T>(Guest::to_read(memory)).map(View::new)
    }

    /// A mutable view with one axis of cudarc's memory, such as `slice.as_view_mut()`.
    pub fn view_mut<T: Number>(
        &'scope self,
        memory: CudaViewMut<'env, T>,
    ) -> Result<ViewMut<'scope, T>> {
        self.borrow::<T>(Guest::to_write(memory)).map(ViewMut::new)
    }

    fn borrow<T: Element>(&self, guest: Guest<'env>) -> Result<RawArray> {
        let len = guest.len;
        let (buffer, end) = self.stream.borrow(guest)?;
        self.endings.borrow_mut().push(Box::new(end));
        linear::<T>(buffer, len)
    }

    /// A contiguous array as cudarc's view, to read.
    ///
    /// # Safety
    /// cudarc may use it only on the bridge's own stream, which [`Stream::to_cudarc`] gives.
    pub unsafe fn cudarc_view<T: Number>(
        &'scope self,
        array: &'env ArrayRef<T>,
    ) -> Result<CudaView<'scope, T>> {
        // SAFETY: the array is borrowed for longer than the bridge lasts.
        Ok(unsafe { self.lend(array, Access::Read) }?.view())
    }

    /// A contiguous mutable view, such as `array.view_mut()`, as cudarc's.
    ///
    /// # Safety
    /// As for [`Self::cudarc_view`].
    pub unsafe fn cudarc_view_mut<T: Number>(
        &'scope self,
        view: ViewMut<'env, T>,
    ) -> Result<CudaViewMut<'scope, T>> {
        // SAFETY: the elements are borrowed mutably for longer than the bridge lasts.
        Ok(unsafe { self.lend(&view, Access::Write) }?.view_mut())
    }

    /// # Safety
    /// The elements must be the caller's to access so, until the bridge ends.
    #[allow(clippy::mut_from_ref)]
    unsafe fn lend<T: Number>(
        &'scope self,
        array: &ArrayRef<T>,
        access: Access,
    ) -> Result<&'scope mut Loan<'env, T>> {
        let device = self.stream.device();
        if array.device() != device {
            bail!(DeviceMismatch, "the bridge is on {device} and the array on {}", array.device());
        }
        if !array.is_contiguous() {
            bail!(Shape, "cudarc needs contiguous memory, and this is a strided view");
        }
        let RawArray { buffer, .. } = &array.raw;
        // SAFETY: the caller's promise; and the array is contiguous.
        let loan = unsafe { self.stream.lend(buffer, access, array.raw.address(), array.len()) }?;
        let loan = Box::into_raw(Box::new(loan));
        // SAFETY: the box is freed once, and only after the scope has ended.
        unsafe {
            let end = move || {
                drop(Box::from_raw(loan));
                Ok(())
            };
            self.endings.borrow_mut().push(Box::new(end));
            Ok(&mut *loan)
        }
    }
}

impl std::fmt::Debug for Bridge<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Bridge on {}", self.stream.device())
    }
}

/// The first `len` elements of a buffer.
pub(super) fn linear<T: Element>(buffer: Buffer, len: usize) -> Result<RawArray> {
    Ok(RawArray {
        buffer,
        layout: Layout::row_major(Dimensions::new(&[len])?),
        element: T::KS_TYPE,
    })
}

impl<T: Number> Array<T> {
    /// Takes over cudarc's memory, as an array with one axis. Does not wait.
    pub fn from_cudarc(slice: CudaSlice<T>) -> Result<Self> {
        let (buffer, len) = Buffer::from_cudarc(slice)?;
        Ok(Self(ArrayRef::new(linear::<T>(buffer, len)?)))
    }

    /// Waits for the work on the array, and gives its memory to cudarc, as a slice of `stream`.
    pub fn into_cudarc(self, stream: &Arc<CudaStream>) -> Result<CudaSlice<T>> {
        let len = self.len();
        // SAFETY: an array's elements are contiguous, and start its buffer.
        let slice = unsafe { self.0.raw.buffer.into_cudarc(stream, len) };
        slice.map_err(|error| error.during("into_cudarc"))
    }
}
