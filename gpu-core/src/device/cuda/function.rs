//! A kernel that is loaded on a GPU.

use std::ffi::{CString, c_void};

use cudarc::driver::sys::{self, CUfunction_attribute::*};

use super::Cuda;
use super::driver::{check, query};
use crate::compile::nvrtc::Cubin;
use crate::device::{Function, Launch, Operands};
use crate::error::{Result, bail, make_error};

/// Its module stays loaded for the life of the process, as the `static` that holds it does.
pub(super) struct CudaFunction {
    device: &'static Cuda,
    module: sys::CUmodule,
    function: sys::CUfunction,
    static_shared_bytes: usize,
    max_threads: u32,
}

// SAFETY: the driver's handles may be used from any thread, and each call binds the context first.
unsafe impl Send for CudaFunction {}
// SAFETY: as above; the fields never change.
unsafe impl Sync for CudaFunction {}

impl CudaFunction {
    pub fn load(device: &'static Cuda, cubin: &Cubin) -> Result<Self> {
        const LOAD: &str = "load the kernel";
        device.bind()?;
        // SAFETY: the image is NVRTC's output, and each call gets valid handles.
        unsafe {
            let module =
                query(LOAD, |module| sys::cuModuleLoadData(module, cubin.image.as_ptr().cast()))?;
            let function = query(LOAD, |function| {
                sys::cuModuleGetFunction(function, module, cubin.entry.as_ptr())
            })?;
            let attribute =
                |which| query(LOAD, |value| sys::cuFuncGetAttribute(value, which, function));
            let static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize;
            let max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as u32;
            // Only a ceiling: occupancy depends on what each launch asks for.
            let dynamic = device.max_shared_bytes.saturating_sub(static_shared_bytes) as i32;
            check(
                sys::cuFuncSetAttribute(
                    function,
                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    dynamic,
                ),
                LOAD,
            )?;
            Ok(Self { device, module, function, static_shared_bytes, max_threads })
        }
    }
}

impl Function for CudaFunction {
    unsafe fn launch(
        &self,
        launch: &Launch,
        parameters: &[*const c_void],
        _: &Operands<'_>,
    ) -> Result<()> {
        let (fixed, dynamic, limit) =
            (self.static_shared_bytes, launch.shared_bytes, self.device.max_shared_bytes);
        if dynamic.saturating_add(fixed) > limit {
            bail!(
                Launch,
                "{fixed} static and {dynamic} dynamic bytes of shared memory exceed the limit of {limit}"
            );
        }
        let ([gx, gy, gz], [bx, by, bz]) = (launch.grid, launch.block);
        if bx * by * bz > self.max_threads {
            bail!(
                Launch,
                "the block has {} threads, and this kernel's registers or launch bounds set a limit of {}",
                bx * by * bz,
                self.max_threads
            );
        }
        self.device.bind()?;
        let (parameters, none) = (parameters.as_ptr().cast_mut().cast(), std::ptr::null_mut());
        // SAFETY: the caller vouches for the parameters, which the driver copies and does not change.
        let status = unsafe {
            sys::cuLaunchKernel(
                self.function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                dynamic as u32,
                self.device.stream,
                parameters,
                none,
            )
        };
        check(status, "launch the kernel")
    }

    fn global(&self, name: &str) -> Result<(u64, usize)> {
        let missing = || {
            make_error!(
                Argument,
                "the source has no `__device__` or `__constant__` variable `{name}`"
            )
        };
        let symbol = CString::new(name).map_err(|_| missing())?;
        let (mut address, mut bytes) = (0, 0);
        self.device.bind()?;
        // SAFETY: the module is loaded, and the pointers are valid.
        match unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, self.module, symbol.as_ptr())
        } {
            sys::CUresult::CUDA_ERROR_NOT_FOUND => Err(missing()),
            status => check(status, "find a variable").map(|()| (address, bytes)),
        }
    }
}
