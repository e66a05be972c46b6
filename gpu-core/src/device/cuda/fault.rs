//! Remembers a GPU's first fault, after which its context refuses all work.

use std::sync::{Mutex, OnceLock, PoisonError};

use cudarc::driver::sys;

use crate::error::{Error, Result, make_error};

/// The fault of one context, if it has had any.
#[derive(Default)]
pub(super) struct Fault {
    description: OnceLock<String>,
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
    pub fn raise(description: String) -> Error {
        let mut context = std::ptr::null_mut();
        // SAFETY: the driver has started, and the pointer is valid.
        let _ = unsafe { sys::cuCtxGetCurrent(&mut context) };
        let fault = Self::of(context);
        fault.error(fault.description.get_or_init(|| description))
    }

    pub fn blame(&self, kernel: &'static str) {
        let _ = self.kernel.set(kernel);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.description.get().map_or(Ok(()), |description| Err(self.error(description)))
    }

    #[cold]
    fn error(&self, description: &str) -> Error {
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
