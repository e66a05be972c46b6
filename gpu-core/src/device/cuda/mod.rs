//! The CUDA device: one primary context and one stream.

mod driver;
mod function;

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUdevice_attribute::*, CUresult};

use self::driver::{check, query};
use super::{Backend, Class, Function, Properties};
use crate::compile::{Program, nvrtc};
use crate::error::{Result, bail};

pub(super) struct Cuda {
    ordinal: usize,
    context: sys::CUcontext,
    stream: sys::CUstream,
    architecture: String,
    max_shared_bytes: usize,
}

// SAFETY: the driver's handles may be used from any thread, and each call binds the context first.
unsafe impl Send for Cuda {}
// SAFETY: as above; the fields never change.
unsafe impl Sync for Cuda {}

impl Cuda {
    pub fn open(ordinal: usize) -> Result<(Self, Properties)> {
        nvrtc::prefer_driver(driver::start()?);
        let _compiler = nvrtc::warm_up();
        const OPEN: &str = "open the GPU";
        // SAFETY: the driver has started, and each call gets valid handles and fills its answer.
        unsafe {
            let count = query(OPEN, |count| sys::cuDeviceGetCount(count))?;
            if ordinal >= count as usize {
                bail!(
                    Unavailable,
                    "there is no device cuda:{ordinal}: the driver lists {count}, numbered from 0"
                );
            }
            let device = query(OPEN, |device| sys::cuDeviceGet(device, ordinal as i32))?;
            let attribute = |which| {
                query(OPEN, |value| sys::cuDeviceGetAttribute(value, which, device))
                    .map(|value| value as u32)
            };
            let capability = (
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            );
            let mut name = [0u8; 256];
            check(sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device), OPEN)?;
            let properties = Properties {
                class: Class::Cuda { ordinal, capability },
                name: CStr::from_bytes_until_nul(&name).unwrap_or(c"GPU").to_string_lossy().into(),
                multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                threads_per_multiprocessor: attribute(
                    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                )?,
                max_shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                    as usize,
                pool_bytes: query(OPEN, |bytes| sys::cuDeviceTotalMem_v2(bytes, device))? / 2,
            };
            let context = query(OPEN, |context| sys::cuDevicePrimaryCtxRetain(context, device))?;
            check(sys::cuCtxSetCurrent(context), OPEN)?;
            let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
            let stream = query(OPEN, |stream| sys::cuStreamCreate(stream, flags))?;
            let architecture = format!("sm_{}{}", capability.0, capability.1);
            let max_shared_bytes = properties.max_shared_bytes;
            Ok((Self { ordinal, context, stream, architecture, max_shared_bytes }, properties))
        }
    }

    /// Makes the context current. Other libraries may change it between any two of our calls.
    #[inline]
    fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained for the life of the process.
        unsafe {
            if query("read the context", |context| sys::cuCtxGetCurrent(context))? == self.context {
                return Ok(());
            }
            check(sys::cuCtxSetCurrent(self.context), "bind the context")
        }
    }
}

impl Backend for Cuda {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.bind()?;
        let (mut address, mut free, mut total) = (0, 0, 0);
        // SAFETY: the context is bound, and the pointers are valid.
        unsafe {
            let status = sys::cuMemAlloc_v2(&mut address, bytes);
            let refused = matches!(
                status,
                CUresult::CUDA_ERROR_OUT_OF_MEMORY | CUresult::CUDA_ERROR_INVALID_VALUE
            );
            if refused && sys::cuMemGetInfo_v2(&mut free, &mut total) == CUresult::CUDA_SUCCESS {
                bail!(
                    OutOfMemory,
                    "out of memory on cuda:{}: {bytes} bytes were asked for, and {free} of {total} are free",
                    self.ordinal
                );
            }
            check(status, "allocate memory").map(|()| address)
        }
    }

    unsafe fn free(&self, address: u64, _bytes: usize) {
        // This fails only after a fault, which every later call reports too.
        if self.synchronize().is_ok() {
            // SAFETY: the caller gives the allocation up, and the work that used it has ended.
            let _ = unsafe { sys::cuMemFree_v2(address) };
        }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<(*mut u8, u64)> {
        const ACTION: &str = "allocate pinned host memory";
        self.bind()?;
        // SAFETY: the context is bound, and `host` is a new allocation of `bytes`.
        unsafe {
            let host = query(ACTION, |host| {
                sys::cuMemHostAlloc(host, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)
            })?;
            host.cast::<u8>().write_bytes(0, bytes);
            Ok((
                host.cast(),
                query(ACTION, |address| sys::cuMemHostGetDevicePointer_v2(address, host, 0))?,
            ))
        }
    }

    unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        self.bind()?;
        let mut kind = 0u32;
        // SAFETY: the caller vouches for both ranges, and the attribute is a `u32`.
        let pinned = unsafe {
            check(
                sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.stream),
                "copy to the GPU",
            )?;
            let mut attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
            // Unlike its singular twin, this call does not count ordinary memory as an error.
            let status = sys::cuPointerGetAttributes(
                1,
                &mut attribute,
                &mut (&raw mut kind).cast(),
                from as u64,
            );
            status != CUresult::CUDA_SUCCESS || kind != 0
        };
        // The driver stages pageable memory before it returns, but reads pinned memory later.
        if pinned { self.synchronize() } else { Ok(()) }
    }

    unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller vouches for both ranges, and the copy ends before this returns.
        check(
            unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.stream) },
            "copy from the GPU",
        )?;
        self.synchronize()
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller vouches for the range.
        check(unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.stream) }, "clear memory")
    }

    fn synchronize(&self) -> Result<()> {
        self.bind()?;
        // SAFETY: the stream lasts as long as the process.
        check(unsafe { sys::cuStreamSynchronize(self.stream) }, "wait for the GPU")
    }

    fn load(&'static self, program: &Program) -> Result<Box<dyn Function>> {
        let cubin = nvrtc::compile(program, &self.architecture)?;
        Ok(Box::new(
            function::CudaFunction::load(self, &cubin)
                .map_err(|error| error.during(&program.name))?,
        ))
    }
}
