//! Remembers a GPU's first fault, after which its context refuses all work.

use std::sync::{Mutex, OnceLock, PoisonError};

use super::sys;
use crate::error::{Error, Result, make_error};

/// What is to blame for a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Kernel,
    /// The hardware, or something else outside the program.
    System,
}

/// The fault of one context, if it has had any.
#[derive(Default)]
pub(super) struct Fault {
    first: OnceLock<(Cause, String)>,
    kernel: OnceLock<&'static str>,
}

static ALL: Mutex<Vec<(usize, &Fault)>> = Mutex::new(Vec::new());

impl Fault {
    pub fn of(context: sys::CUcontext) -> &'static Self {
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|it| it.0 == context.addr()).map(|it| it.1).unwrap_or_else(|| {
            let fault = &*Box::leak(Box::default());
            all.push((context.addr(), fault));
            fault
        })
    }

    /// Notes a fault of the bound context.
    pub fn raise(cause: Cause, description: String) -> Error {
        let mut context = std::ptr::null_mut();
        // SAFETY: the driver has started, and the pointer is valid.
        let _ = unsafe { sys::cuCtxGetCurrent(&mut context) };
        let fault = Self::of(context);
        fault.error(fault.first.get_or_init(|| (cause, description)))
    }

    pub fn blame(&self, kernel: &'static str) {
        let _ = self.kernel.set(kernel);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.first.get().map_or(Ok(()), |first| Err(self.error(first)))
    }

    #[cold]
    fn error(&self, (cause, description): &(Cause, String)) -> Error {
        if *cause == Cause::System {
            return make_error!(
                Fault,
                "the GPU failed: {description}. It is unusable until the process ends; `nvidia-smi -q` and the system's log tell more"
            );
        }
        let (culprit, naming) = match self.kernel.get() {
            Some(kernel) => (format!("the kernel `{kernel}`"), ""),
            None => ("a kernel".into(), "with KERNELSMITH_SYNCHRONOUS=1 to name the kernel, or "),
        };
        make_error!(
            Fault,
            "{culprit} faulted on the GPU: {description}. The GPU is unusable until the process ends; run {naming}with KERNELSMITH_DEVICE=checked to find the line"
        )
    }
}
