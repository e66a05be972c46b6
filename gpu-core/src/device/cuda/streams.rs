//! The driver's streams and events.

use std::time::Duration;

use super::Cuda;
use super::driver::{check, query};
use super::sys::{self, CUevent_flags, CUresult};
use crate::device::backend::{Handle, Streams};
use crate::error::Result;

/// # Safety
/// A context must be bound.
pub(super) unsafe fn create() -> Result<sys::CUstream> {
    let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
    // SAFETY: the caller's promise; and the driver fills the answer.
    unsafe { query("create a stream", |stream| sys::cuStreamCreate(stream, flags)) }
}

impl Streams for Cuda {
    fn home(&self) -> Handle {
        self.home as Handle
    }

    fn new_stream(&self) -> Result<Handle> {
        let _current = self.enter()?;
        // SAFETY: the context is bound.
        unsafe { create() }.map(|stream| stream as Handle)
    }

    fn finish_stream(&self, stream: Handle) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the handle is live.
        check(unsafe { sys::cuStreamSynchronize(stream as _) }, "wait for the GPU")
    }

    fn new_event(&self, is_timed: bool) -> Result<Handle> {
        let _current = self.enter()?;
        let flags = if is_timed { 0 } else { CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 };
        // SAFETY: the context is bound, and the driver fills the answer.
        let event = unsafe { query("create an event", |event| sys::cuEventCreate(event, flags)) };
        event.map(|event| event as Handle)
    }

    fn free_event(&self, event: Handle) {
        if let Ok(_current) = self.enter() {
            // SAFETY: the handle is live. The driver keeps the event until it has happened.
            let _ = unsafe { sys::cuEventDestroy_v2(event as _) };
        }
    }

    fn record(&self, event: Handle, stream: Handle) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the handles are live.
        check(unsafe { sys::cuEventRecord(event as _, stream as _) }, "record an event")
    }

    fn wait(&self, stream: Handle, event: Handle) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the handles are live.
        check(unsafe { sys::cuStreamWaitEvent(stream as _, event as _, 0) }, "order two streams")
    }

    fn is_done(&self, event: Handle) -> Result<bool> {
        let _current = self.enter()?;
        // SAFETY: the handle is live.
        match unsafe { sys::cuEventQuery(event as _) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => check(status, "query an event").map(|()| true),
        }
    }

    fn finish_event(&self, event: Handle) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the handle is live.
        check(unsafe { sys::cuEventSynchronize(event as _) }, "wait for the GPU")
    }

    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        let _current = self.enter()?;
        // SAFETY: the handles are live, and the driver fills the answer.
        let milliseconds = unsafe {
            query("time two events", |time| sys::cuEventElapsedTime(time, start as _, end as _))
        }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
