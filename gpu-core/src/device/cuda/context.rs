//! Makes a GPU's context current for the length of a call, as other libraries share the thread.

use std::marker::PhantomData;

use super::driver::{check, query};
use super::{Cuda, sys};
use crate::device::Device;
use crate::error::Result;

/// Puts the thread's earlier context back when it is dropped.
#[must_use = "the context is current only while this lasts"]
pub(crate) struct Current {
    /// What was current, which may be no context, if that has changed.
    earlier: Option<sys::CUcontext>,
    thread: PhantomData<*const ()>,
}

impl Current {
    /// # Safety
    /// The context must be alive.
    #[inline]
    pub(super) unsafe fn new(context: sys::CUcontext) -> Result<Self> {
        // SAFETY: the caller's promise; and the driver fills the answer.
        unsafe {
            let found = query("read the context", |found| sys::cuCtxGetCurrent(found))?;
            if found != context {
                check(sys::cuCtxSetCurrent(context), "bind the context")?;
            }
            Ok(Self { earlier: (found != context).then_some(found), thread: PhantomData })
        }
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the thread had this context when the call began.
        let _ = self.earlier.map(|context| unsafe { sys::cuCtxSetCurrent(context) });
    }
}

impl Cuda {
    /// Makes the context current, unless it has faulted.
    #[inline]
    pub(super) fn enter(&self) -> Result<Current> {
        self.fault.check()?;
        // SAFETY: the context is retained for the life of the process.
        unsafe { Current::new(self.context) }
    }
}

impl Device {
    /// Makes a GPU's context current, around code of cudarc's that would bind it and leave it so.
    pub(crate) fn enter(&self) -> Option<Current> {
        // SAFETY: the context is retained for the life of the process.
        self.gpu().and_then(|gpu| unsafe { Current::new(gpu.context) }.ok())
    }
}
