//! Finds the CUDA driver, and turns its status codes into errors.

use std::ffi::CStr;
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUresult};

use super::fault::Fault;
use crate::error::{Error, ErrorKind, Result, bail, make_error};

const OLDEST: u32 = 12_000;

/// Loads and starts the driver, and returns its CUDA version as 1000 × major + 10 × minor.
///
/// cudarc panics on a missing library or symbol, so this must succeed before any other call.
pub(super) fn start() -> Result<u32> {
    static VERSION: LazyLock<Result<u32>> = LazyLock::new(|| {
        // SAFETY: loading NVIDIA's driver runs only its own initialisers.
        if !unsafe { sys::is_culib_present() } {
            let library = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so and libcuda.so.1" };
            bail!(
                Unavailable,
                "no CUDA driver was found (tried {library} on the library path); install NVIDIA's driver, or use `Device::cpu()`"
            );
        }
        for name in ["cuDriverGetVersion", "cuInit", "cuGetErrorString"] {
            // SAFETY: the library is present, and the symbol is looked up but not called.
            if unsafe { sys::culib().get::<*const ()>(name.as_bytes()) }.is_err() {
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

/// A function of the driver's that cudarc binds under some CUDA versions only, or under none.
///
/// # Safety
/// The driver must have started, and `F` must be the function's type.
pub(super) unsafe fn symbol<F: Copy>(name: &str) -> Result<F> {
    // SAFETY: the caller's promise; and the library stays loaded.
    let found = unsafe { sys::culib().get::<F>(name.as_bytes()) };
    found.map(|function| *function).map_err(|_| {
        make_error!(Unavailable, "the CUDA driver library has no `{name}`; update NVIDIA's driver")
    })
}

fn describe(status: CUresult) -> String {
    let mut text = std::ptr::null();
    // SAFETY: the driver sets `text` to a static C string, or leaves it null.
    let text = unsafe {
        let _ = sys::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{} (CUDA error {})", text.to_string_lossy(), status as u32)
}

/// Whether a status tells of a kernel's fault, after which the context refuses all work.
fn is_fault(status: CUresult) -> bool {
    matches!(status as u32, 700 | 702 | 710 | 714..=719)
}

#[cold]
pub(super) fn failure(status: CUresult, action: &str) -> Error {
    if is_fault(status) {
        return Fault::raise(describe(status));
    }
    let kind = match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    Error::new(kind, format!("could not {action}: {}", describe(status)))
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
