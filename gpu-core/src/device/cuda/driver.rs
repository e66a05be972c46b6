//! Finds the CUDA driver, and turns its status codes into errors.

use std::ffi::CStr;
use std::sync::LazyLock;

use super::fault::{Cause, Fault};
use super::sys::{self, CUresult};
use crate::error::{Error, ErrorKind, Result, bail};

const OLDEST: u32 = 12_000;

/// Loads and starts the driver, and returns its CUDA version as 1000 × major + 10 × minor.
pub(super) fn start() -> Result<u32> {
    static VERSION: LazyLock<Result<u32>> = LazyLock::new(|| {
        let Some(library) = &*sys::LIBRARY else {
            bail!(
                Unavailable,
                "no CUDA driver was found (tried {} on the library path); install NVIDIA's driver, or use `Device::cpu()`",
                sys::NAMES.join(" and ")
            );
        };
        for name in ["cuDriverGetVersion", "cuInit", "cuGetErrorString"] {
            // SAFETY: the symbol is looked up but not called.
            if unsafe { crate::symbol::function::<*const ()>(library, name) }.is_none() {
                bail!(
                    Unavailable,
                    "the CUDA driver library has no `{name}`; reinstall NVIDIA's driver"
                );
            }
        }
        let mut version = 0;
        // SAFETY: the symbol exists, and the pointer is valid.
        let status = unsafe { sys::cuDriverGetVersion(&mut version) };
        if status == CUresult::CUDA_SUCCESS && (version as u32) < OLDEST {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            bail!(
                Unavailable,
                "the CUDA driver is version {major}.{minor}, and 12.0 is the oldest that works; update NVIDIA's driver"
            );
        }
        // SAFETY: the symbol exists, and 0 is its only valid argument.
        match unsafe { sys::cuInit(0) } {
            CUresult::CUDA_SUCCESS => Ok(version as u32),
            CUresult::CUDA_ERROR_STUB_LIBRARY => {
                bail!(
                    Unavailable,
                    "the CUDA driver that was found is the toolkit's stub; take its `stubs` folder off the library path"
                )
            }
            status => bail!(
                Unavailable,
                "the CUDA driver did not start: {}; check that `nvidia-smi` lists a GPU",
                describe(status)
            ),
        }
    });
    VERSION.clone()
}

fn describe(status: CUresult) -> String {
    let mut text = std::ptr::null();
    // SAFETY: the driver sets `text` to a static C string, or leaves it null.
    let text = unsafe {
        let _ = sys::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{} (CUDA error {})", text.to_string_lossy(), status.0)
}

/// The cause of a status after which the context refuses all work.
fn lasting_cause(status: CUresult) -> Option<Cause> {
    match status.0 {
        // A bad address or instruction, a timeout, an assertion, or leaked tensor memory.
        700 | 702 | 710 | 714..=719 | 721 => Some(Cause::Kernel),
        // Uncorrectable ECC and NVLink errors, a contained error, and the end of an MPS client or
        // of an external device.
        214 | 220 | 226 | 810 | 911 => Some(Cause::System),
        _ => None,
    }
}

#[cold]
pub(super) fn failure(status: CUresult, action: &str) -> Error {
    if let Some(cause) = lasting_cause(status) {
        return Fault::raise(cause, describe(status));
    }
    let (kind, advice) = match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => (ErrorKind::OutOfMemory, ""),
        CUresult::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER => {
            (ErrorKind::Unavailable, "; update NVIDIA's driver")
        }
        _ => (ErrorKind::Driver, ""),
    };
    Error::new(kind, format!("could not {action}: {}{advice}", describe(status)))
}

/// Turns a status into a result. `action` completes "could not …".
#[inline]
pub(super) fn check(status: CUresult, action: &str) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(status, action)) }
}

/// Makes a call that returns its answer through a pointer.
///
/// # Safety
/// `call` must initialise the value when it succeeds.
pub(super) unsafe fn query<T>(action: &str, call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = std::mem::MaybeUninit::uninit();
    check(call(value.as_mut_ptr()), action)?;
    // SAFETY: the call succeeded.
    Ok(unsafe { value.assume_init() })
}
