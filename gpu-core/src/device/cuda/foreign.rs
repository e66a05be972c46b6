//! Pointers and streams of other libraries, and order among work that this library cannot see.

use std::ffi::c_void;
use std::sync::Arc;

use super::Cuda;
use super::driver::check;
use super::sys::{self, CUpointer_attribute::*, CUresult};
use crate::device::backend::{Handle, Streams};
use crate::device::streams::timeline::{Guest, LEGACY};
use crate::device::{Access, Buffer, Device, Stream};
use crate::error::{Result, bail};

impl Device {
    /// Fails if this is a GPU, and the driver knows that its kernels cannot reach `address`.
    pub(crate) fn check_reach(&self, address: u64) -> Result<()> {
        let Some(gpu) = self.gpu() else { return Ok(()) };
        let _current = gpu.enter()?;
        let mut which = [
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CU_POINTER_ATTRIBUTE_IS_MANAGED,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        ];
        let mut found = [0u32; 3];
        let mut places = found.each_mut().map(|value| std::ptr::from_mut(value).cast());
        // SAFETY: each of these attributes has at most 32 bits.
        let status = unsafe {
            sys::cuPointerGetAttributes(3, which.as_mut_ptr(), places.as_mut_ptr(), address)
        };
        check(status, "look a pointer up")?;
        let [kind, is_managed, ordinal] = found;
        if kind == 0 && !gpu.shares_page_tables {
            bail!(
                DeviceMismatch,
                "the pointer {address:#x} is not to memory of {self}; it may be the host's"
            );
        }
        let is_of_a_gpu = kind == sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 && is_managed == 0;
        if is_of_a_gpu && ordinal as usize != gpu.ordinal {
            bail!(
                DeviceMismatch,
                "the pointer {address:#x} is to memory of cuda:{ordinal}, and this is {self}"
            );
        }
        Ok(())
    }
}

impl Stream {
    /// A stream that queues its work in another library's `CUstream` or `cudaStream_t`.
    ///
    /// 0 and 1 are the legacy stream, and 2 is the calling thread's per-thread stream. Other threads
    /// reach that one through the legacy stream, which is ordered with it. A CPU has no streams, and
    /// ignores the handle.
    ///
    /// # Safety
    /// The stream must be of the device's primary context, and outlive the result.
    pub unsafe fn from_raw(device: &Device, handle: *mut c_void) -> Result<Self> {
        let stream = Self::new(device)?;
        if let Some(gpu) = device.gpu() {
            let guest = Guest::new((handle as Handle).max(LEGACY), Arc::new(()));
            stream.timeline.move_to(gpu, Some(guest))?;
        }
        Ok(stream)
    }

    /// The `CUstream` for another library to queue work in, or null on a CPU.
    pub fn as_raw(&self) -> *mut c_void {
        self.timeline.handle() as *mut c_void
    }
}

impl Cuda {
    /// Lends `work` an event. A driver before CUDA 12.5 has no events for a whole context, so there
    /// the host waits for the context instead.
    fn with_context_event(&self, work: impl FnOnce(Handle) -> Result<CUresult>) -> Result<()> {
        let _current = self.enter()?;
        let event = self.new_event(false)?;
        let outcome = work(event);
        self.free_event(event);
        let status = match outcome? {
            // SAFETY: the context is bound.
            CUresult::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER => unsafe { sys::cuCtxSynchronize() },
            status => status,
        };
        check(status, "order the work of other libraries")
    }
}

impl Buffer {
    /// Counts all the work that the context holds now as a write.
    pub fn outlast_context(&self) -> Result<()> {
        let Some(gpu) = self.device().gpu() else { return Ok(()) };
        let follow = |event: Handle| {
            // SAFETY: the handles are live.
            let status = unsafe { sys::cuCtxRecordEvent(gpu.context, event as _) };
            gpu.wait(gpu.stream() as Handle, event).map(|()| status)
        };
        self.device().submit([(self, Access::Write)], || gpu.with_context_event(follow))
    }
}

/// Makes all work that any library queues on the stream's GPU from now on wait for what the stream holds.
pub fn hold_back_foreign_work(stream: &Stream) -> Result<()> {
    let Some(gpu) = stream.device.gpu() else { return Ok(()) };
    gpu.with_context_event(|event| {
        gpu.record(event, stream.timeline.handle())?;
        // SAFETY: the handles are live.
        Ok(unsafe { sys::cuCtxWaitEvent(gpu.context, event as _) })
    })
}
