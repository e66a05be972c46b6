//! The CUDA device: one primary context.

mod blas;
mod callbacks;
mod context;
mod driver;
mod fault;
pub(super) mod foreign;
mod function;
mod graph;
#[cfg(feature = "opengl")]
pub(super) mod graphics;
pub(crate) mod interop;
mod staging;
mod streams;
mod sys;
mod texture;
mod transfer;

use std::any::Any;
use std::ffi::CStr;

use self::driver::{check, query};
use self::fault::Fault;
pub(super) use self::graph::Executable;
use self::sys::{CUdevice_attribute::*, CUresult};
pub(super) use self::texture::TextureObject;
use super::backend::{Handle, Streams};
use super::streams::scope;
use super::{Backend, Class, Device, Function, Properties};
use crate::compile::{Program, bundle, nvrtc};
use crate::error::{Result, bail};

pub(crate) struct Cuda {
    ordinal: usize,
    device: sys::CUdevice,
    context: sys::CUcontext,
    home: sys::CUstream,
    fault: &'static Fault,
    target: bundle::Gpu,
    max_shared_bytes: usize,
    /// Whether the GPU reaches all host memory as the CPU does, as on Grace Hopper.
    shares_page_tables: bool,
    /// The size of the L2 cache.
    pub cache_bytes: usize,
    blas: once_cell::sync::OnceCell<blas::Blas>,
    staging: staging::Staging,
}

// SAFETY: the driver's handles may be used from any thread, and each call binds the context first.
unsafe impl Send for Cuda {}
// SAFETY: as above; the fields never change.
unsafe impl Sync for Cuda {}

impl Device {
    /// The way to what only a GPU has.
    pub(super) fn gpu(&self) -> Option<&'static Cuda> {
        (self.backend() as &dyn Any).downcast_ref()
    }
}

impl Cuda {
    /// The number of GPUs.
    pub fn count() -> Result<usize> {
        driver::start()?;
        // SAFETY: the driver has started, and fills the answer.
        Ok(unsafe { query("count the GPUs", |count| sys::cuDeviceGetCount(count)) }? as usize)
    }

    pub fn open(ordinal: usize) -> Result<(Self, Properties)> {
        let driver = driver::start()?;
        nvrtc::prefer_driver(driver);
        let _compiler = (!bundle::is_loaded()).then(nvrtc::warm_up);
        const OPEN: &str = "open the GPU";
        // SAFETY: the driver has started, and each call gets valid handles and fills its answer.
        unsafe {
            let count = Self::count()?;
            if ordinal >= count {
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
            let _current = context::Current::new(context)?;
            let cuda = Self {
                ordinal,
                device,
                context,
                home: streams::create()?,
                fault: Fault::of(context),
                target: bundle::Gpu { architecture: 10 * capability.0 + capability.1, driver },
                max_shared_bytes: properties.max_shared_bytes,
                cache_bytes: attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize,
                shares_page_tables: attribute(
                    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
                )? != 0,
                blas: Default::default(),
                staging: Default::default(),
            };
            Ok((cuda, properties))
        }
    }

    /// Finds or compiles a program's code, and does not load it.
    pub fn check_program(&self, program: &Program) -> Result<()> {
        self.target.code(program).map(drop)
    }

    /// The stream for the calling thread's work.
    #[inline]
    fn stream(&self) -> sys::CUstream {
        scope::handle(self).map_or(self.home, |handle| handle as sys::CUstream)
    }

    /// Whether work on `stream` is being captured into a graph.
    #[inline]
    fn is_capturing(&self, stream: sys::CUstream) -> bool {
        let idle = sys::CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive, and the driver fills the answer.
        let status = || unsafe {
            query("query the stream", |status| sys::cuStreamIsCapturing(stream, status))
        };
        stream != self.home && !status().is_ok_and(|status| status == idle)
    }

    /// Puts the kernel's name in every report of the GPU's fault, and reports it if there is one.
    pub fn blame(&self, kernel: &'static str) -> Result<()> {
        self.fault.check().or_else(|_| {
            self.fault.blame(kernel);
            self.fault.check()
        })
    }
}

impl Backend for Cuda {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        let _current = self.enter()?;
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

    fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        self.allocate_unified(bytes)
    }

    fn memory(&self) -> Result<(usize, usize)> {
        let _current = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the context is bound, and the pointers are valid.
        let status = unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) };
        check(status, "measure the GPU's memory").map(|()| (free, total))
    }

    unsafe fn free(&self, address: u64, _bytes: usize) {
        // This fails only after a fault, which every later call reports too.
        if let Ok(_current) = self.enter() {
            // SAFETY: the caller gives the allocation up, and the work that used it has ended.
            let _ = unsafe { sys::cuMemFree_v2(address) };
        }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<(*mut u8, u64)> {
        const ACTION: &str = "allocate pinned host memory";
        let _current = self.enter()?;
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
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            if self.stage_upload(from, to, bytes)? {
                return Ok(());
            }
            self.start_upload(from, to, bytes)?;
        }
        // The driver stages what the GPU cannot reach before it returns, and may read the rest later.
        if self.reaches(from)? { self.synchronize() } else { Ok(()) }
    }

    unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and the copy ends before this returns.
        unsafe {
            if self.stage_download(from, to, bytes)? {
                return Ok(());
            }
            self.start_download(from, to, bytes)?;
        }
        self.synchronize()
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller vouches for the range.
        check(unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.stream()) }, "clear memory")
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller vouches for both ranges.
        check(unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream()) }, "copy memory")
    }

    fn synchronize(&self) -> Result<()> {
        self.finish_stream(self.stream() as Handle)
    }

    fn health(&self) -> Result<()> {
        self.fault.check()
    }

    fn streams(&self) -> Option<&dyn Streams> {
        Some(self)
    }

    fn load(&'static self, program: &Program) -> Result<Box<dyn Function>> {
        let cubin = self.target.code(program)?;
        Ok(Box::new(
            function::CudaFunction::load(self, &cubin, program.awaits)
                .map_err(|error| error.during(&program.name))?,
        ))
    }
}
