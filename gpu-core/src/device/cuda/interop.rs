//! Shares contexts, streams and memory with a program's own use of cudarc.

use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaContext, DevicePtr, DevicePtrMut, DeviceSlice, DriverError};
// Public signatures name these. Only this layer calls their methods.
pub(crate) use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut};

use super::Cuda;
use super::driver::failure;
use super::sys::CUresult;
use crate::device::backend::{Handle, Streams};
use crate::device::streams::timeline;
use crate::device::{Access, Buffer, Device, Stream};
use crate::error::{Error, Result, bail, make_error};

fn refusal(error: DriverError) -> Error {
    failure(CUresult(error.0 as u32), "share with cudarc")
}

impl Device {
    /// The GPU of a cudarc context, which must be the primary one, as `CudaContext::new` gives.
    pub fn from_cudarc(context: &CudaContext) -> Result<Self> {
        let device = Self::cuda(context.ordinal())?;
        device.shared_with(context).map(|_| device)
    }

    /// This GPU's context, for cudarc.
    pub fn to_cudarc(&self) -> Result<Arc<CudaContext>> {
        // cudarc orders the uses of a slice only while its context has made a stream.
        static KEPT: Mutex<Vec<Arc<CudaStream>>> = Mutex::new(Vec::new());
        let ordinal = self.real_gpu()?.ordinal;
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stream) = kept.iter().find(|stream| stream.context().ordinal() == ordinal) {
            return Ok(stream.context().clone());
        }
        let _current = self.enter();
        let context = CudaContext::new(ordinal).map_err(refusal)?;
        kept.push(context.default_stream().fork().map_err(refusal)?);
        Ok(context)
    }

    pub(super) fn real_gpu(&self) -> Result<&'static Cuda> {
        let refused = || make_error!(Argument, "only a GPU can be shared, and this is {self}");
        self.gpu().ok_or_else(refused).and_then(|gpu| gpu.fault.check().map(|()| gpu))
    }

    fn shared_with(&self, context: &CudaContext) -> Result<&'static Cuda> {
        let gpu = self.real_gpu()?;
        if context.ordinal() != gpu.ordinal {
            bail!(DeviceMismatch, "cudarc is on cuda:{}, and this is {self}", context.ordinal());
        }
        if context.cu_ctx() != gpu.context {
            bail!(Argument, "the cudarc context is not the primary one; use `CudaContext::new`");
        }
        Ok(gpu)
    }
}

impl Stream {
    /// A stream that queues its work in cudarc's. The per-thread one is as in [`Self::from_raw`].
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        let handle = stream.cu_stream() as Handle;
        let ours = Self::new(&Device::from_cudarc(stream.context())?)?;
        ours.timeline
            .move_to(ours.device.real_gpu()?, Some(timeline::Guest::new(handle, stream.clone())))?;
        Ok(ours)
    }

    /// This stream, for cudarc to queue work in.
    pub fn to_cudarc(&self) -> Result<Arc<CudaStream>> {
        if let Some(Ok(guest)) = self.timeline.guest().map(|guest| guest.keeper.downcast()) {
            return Ok(guest);
        }
        // SAFETY: a timeline's own stream is of this context and lasts as long as the process, and the
        // work of both sides on it is in one order.
        Ok(unsafe { self.device.to_cudarc()?.wrap_borrowed_stream(self.timeline.handle() as _) })
    }

    /// Borrows memory that work on its own stream may still be using, until the closure is called.
    pub(crate) fn borrow<'a>(
        &'a self,
        Guest { owner, mut settle, .. }: Guest<'a>,
    ) -> Result<(Buffer, impl FnOnce() -> Result<()> + 'a)> {
        let (address, gpu) = (settle(), self.device.shared_with(owner.context())?);
        gpu.join(self.timeline.handle(), gpu, owner.cu_stream() as Handle)?;
        let buffer = self.enter(|| Buffer::borrowed(&self.device, address));
        Ok((buffer.clone(), move || self.give_back(&buffer, &owner).inspect(|()| _ = settle())))
    }

    /// Makes `owner` wait for all our work on a buffer that was borrowed.
    fn give_back(&self, buffer: &Buffer, owner: &CudaStream) -> Result<()> {
        self.follow(buffer, Access::Write)?;
        let gpu = self.device.real_gpu()?;
        gpu.join(owner.cu_stream() as Handle, gpu, self.timeline.handle())
    }

    /// Lets cudarc use `len` elements of a buffer on this stream, until the loan is dropped.
    ///
    /// # Safety
    /// The elements at `address` must lie in the buffer, and be the caller's to access so meanwhile.
    pub(crate) unsafe fn lend<T>(
        &self,
        buffer: &Buffer,
        access: Access,
        address: u64,
        len: usize,
    ) -> Result<Loan<'_, T>> {
        if buffer.history().is_contested(access) {
            bail!(Argument, "a graph holds this array, and could use it while cudarc does");
        }
        let stream = self.to_cudarc()?;
        stream.context().check_err().map_err(refusal)?;
        self.follow(buffer, access)?;
        // SAFETY: the caller's promise; and the loan never lets the slice free the memory.
        let slice = Some(unsafe { stream.upgrade_device_ptr(address, len) });
        Ok(Loan { stream: self, buffer: buffer.clone(), access, slice })
    }
}

/// cudarc's memory, to be borrowed.
pub(crate) struct Guest<'a> {
    pub len: usize,
    owner: Arc<CudaStream>,
    /// Takes part in cudarc's own ordering on `owner`, and gives the address.
    settle: Box<dyn FnMut() -> u64 + 'a>,
}

impl<'a> Guest<'a> {
    pub fn to_read<T>(memory: CudaView<'a, T>) -> Self {
        let (len, owner) = (memory.len(), memory.stream().clone());
        Self { len, owner, settle: Box::new(move || memory.device_ptr(memory.stream()).0) }
    }

    pub fn to_write<T>(mut memory: CudaViewMut<'a, T>) -> Self {
        let (len, owner) = (memory.len(), memory.stream().clone());
        Self { len, owner, settle: Box::new(move || settle(&mut memory)) }
    }
}

/// Our memory in the form of cudarc's.
pub(crate) struct Loan<'a, T> {
    stream: &'a Stream,
    buffer: Buffer,
    access: Access,
    slice: Option<CudaSlice<T>>,
}

impl<T> Loan<'_, T> {
    pub fn view(&mut self) -> CudaView<'_, T> {
        self.slice().as_view()
    }

    pub fn view_mut(&mut self) -> CudaViewMut<'_, T> {
        self.slice().as_view_mut()
    }

    /// Only views of it may reach the user, who could otherwise take it and free the memory.
    fn slice(&mut self) -> &mut CudaSlice<T> {
        self.slice.as_mut().unwrap_or_else(|| unreachable!("only `drop` takes the slice"))
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        self.slice.take().map(CudaSlice::leak);
        let timeline = self.stream.timeline;
        self.buffer.history().note(timeline, self.access, timeline.stamp());
    }
}

/// Has the stream of `memory` wait for all the work on it that cudarc knows of, and tells cudarc
/// that the stream writes it up to here. Returns the address.
fn settle<T>(memory: &mut impl DevicePtrMut<T>) -> u64 {
    let stream = memory.stream().clone();
    memory.device_ptr_mut(&stream).0
}

impl Buffer {
    /// Takes over a slice, whose work the current stream will wait for. Gives its length too.
    pub fn from_cudarc<T: 'static>(mut slice: CudaSlice<T>) -> Result<(Self, usize)> {
        let device = Device::from_cudarc(slice.context())?;
        let _current = device.enter();
        let (gpu, address, len) = (device.real_gpu()?, settle(&mut slice), slice.len());
        gpu.join(gpu.stream() as Handle, gpu, slice.stream().cu_stream() as Handle)?;
        Ok((Self::owned_by(&device, address, slice)?, len))
    }

    /// Waits for the work on the buffer, and gives its memory away.
    ///
    /// # Safety
    /// The buffer must start with `len` elements of `T`.
    pub unsafe fn into_cudarc<T: 'static>(
        self,
        stream: &Arc<CudaStream>,
        len: usize,
    ) -> Result<CudaSlice<T>> {
        let (device, address) = (self.device().clone(), self.address());
        device.shared_with(stream.context())?;
        device.refuse_in_recording("give an array away")?;
        if self.is_managed() {
            bail!(Argument, "a `CudaSlice` cannot own managed memory; call `.to_owned()` first");
        }
        self.finish(Access::Write)?;
        stream.context().check_err().map_err(refusal)?;
        let _current = device.real_gpu()?.enter()?;
        if let Some(owner) = self.disown()? {
            owner
                .downcast::<CudaSlice<T>>()
                .map_or_else(std::mem::forget, |slice| _ = slice.leak());
        }
        // SAFETY: the caller's promise; nothing else owns or uses the allocation now, and the driver
        // frees the memory of either of its allocators in either way.
        Ok(unsafe { stream.upgrade_device_ptr(address, len) })
    }
}

impl Cuda {
    /// Makes `stream` of this GPU wait for the work now in `leading`, a stream of `leader`.
    pub(super) fn join(&self, stream: Handle, leader: &Self, leading: Handle) -> Result<()> {
        if stream == leading && std::ptr::eq(self, leader) {
            return Ok(());
        }
        let event = leader.new_event(false)?;
        let outcome = leader.record(event, leading).and_then(|()| self.wait(stream, event));
        leader.free_event(event);
        outcome
    }
}
