//! A kernel that is loaded on a GPU.

use std::ffi::{CStr, CString, c_void};

use super::Cuda;
use super::driver::{check, query};
use super::sys::{self, CUfunction_attribute::*};
use crate::compile::nvrtc::Cubin;
use crate::device::{Function, Launch, Operands, Resources};
use crate::error::{Result, bail, make_error};

const LOAD: &str = "load the kernel";

/// Its module stays loaded for the life of the process, as the `static` that holds it does.
pub(super) struct CudaFunction {
    device: &'static Cuda,
    module: sys::CUmodule,
    function: sys::CUfunction,
    siblings: Vec<CString>,
    static_shared_bytes: usize,
    max_threads: u32,
    /// Whether the kernel itself waits for the one before it, so that the driver need not.
    awaits: bool,
}

// SAFETY: the driver's handles may be used from any thread, and each call binds the context first.
unsafe impl Send for CudaFunction {}
// SAFETY: as above; the fields never change.
unsafe impl Sync for CudaFunction {}

impl CudaFunction {
    pub fn load(device: &'static Cuda, cubin: &Cubin, awaits: bool) -> Result<Self> {
        let _current = device.enter()?;
        let image = cubin.image.as_ptr().cast();
        // SAFETY: the image is NVRTC's output.
        let module = unsafe { query(LOAD, |module| sys::cuModuleLoadData(module, image)) }?;
        let found = Self::find(device, module, &cubin.entry)?;
        // SAFETY: the function is loaded, and the driver fills the answer.
        let compiled_for = unsafe {
            query(LOAD, |value| {
                sys::cuFuncGetAttribute(value, CU_FUNC_ATTRIBUTE_PTX_VERSION, found.function)
            })
        }?;
        // The wait is compiled only from Hopper on, and older drivers cannot capture such launches.
        let awaits = awaits && compiled_for >= 90 && super::driver::start()? >= 12_030;
        Ok(Self { siblings: cubin.siblings.clone(), awaits, ..found })
    }

    fn find(device: &'static Cuda, module: sys::CUmodule, symbol: &CStr) -> Result<Self> {
        let _current = device.enter()?;
        // SAFETY: the module is loaded, and each call gets valid handles.
        unsafe {
            let function = query(LOAD, |function| {
                sys::cuModuleGetFunction(function, module, symbol.as_ptr())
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
            Ok(Self {
                device,
                module,
                function,
                siblings: Vec::new(),
                static_shared_bytes,
                max_threads,
                awaits: false,
            })
        }
    }

    /// # Safety
    /// As for [`Function::launch`].
    #[cold]
    unsafe fn launch_cooperative(
        &self,
        launch: &Launch,
        parameters: *mut *mut c_void,
    ) -> Result<()> {
        let ([gx, gy, gz], [bx, by, bz]) = (launch.grid, launch.block);
        let (function, dynamic) = (self.function, launch.shared_bytes as u32);
        // SAFETY: the caller's promise.
        let status = unsafe {
            sys::cuLaunchCooperativeKernel(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                dynamic,
                self.device.stream(),
                parameters,
            )
        };
        if status == sys::CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE {
            bail!(
                Launch,
                "the grid {:?} is cooperative, and each multiprocessor holds only {} of its blocks \
                 at once; `Kernel::full_launch` gives a size that fits",
                launch.grid,
                self.resident_blocks(bx * by * bz, launch.shared_bytes)?
            );
        }
        check(status, "launch the cooperative kernel")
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
        let [bx, by, bz] = launch.block;
        if bx * by * bz > self.max_threads {
            bail!(
                Launch,
                "the block has {} threads, and this kernel's registers or launch bounds set a limit of {}",
                bx * by * bz,
                self.max_threads
            );
        }
        let _current = self.device.enter()?;
        let (parameters, none) = (parameters.as_ptr().cast_mut().cast(), std::ptr::null_mut());
        if launch.cooperative {
            // SAFETY: the caller's promise.
            return unsafe { self.launch_cooperative(launch, parameters) };
        }
        let stream = self.device.stream();
        let attribute = |id, values: [u32; 3]| {
            let mut attribute = sys::CUlaunchAttribute { id, value: [0; 16] };
            attribute.value[..3].copy_from_slice(&values);
            attribute
        };
        let mut attributes = [
            attribute(sys::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, [launch.cluster.into(), 1, 1]),
            attribute(sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, [1, 0, 0]),
        ];
        // Graphs keep ordinary edges, which cost no more there.
        let overlaps = self.awaits && !self.device.is_capturing(stream);
        let attributes =
            &mut attributes[usize::from(launch.cluster == 1)..1 + usize::from(overlaps)];
        let configuration = sys::CUlaunchConfig {
            gridDim: launch.grid,
            blockDim: launch.block,
            sharedMemBytes: dynamic as u32,
            hStream: stream,
            attrs: attributes.as_mut_ptr(),
            numAttrs: attributes.len() as u32,
        };
        // SAFETY: the caller vouches for the parameters, which the driver copies and does not change.
        let status =
            unsafe { sys::cuLaunchKernelEx(&configuration, self.function, parameters, none) };
        check(status, "launch the kernel")
    }

    fn sibling(&self, index: usize) -> Result<Box<dyn Function>> {
        Ok(Box::new(Self::find(self.device, self.module, &self.siblings[index])?))
    }

    fn resources(&self) -> Result<Resources> {
        let _current = self.device.enter()?;
        // SAFETY: the function is loaded, and the driver fills the answer.
        let attribute = |which| unsafe {
            query("describe the kernel", |value| {
                sys::cuFuncGetAttribute(value, which, self.function)
            })
        };
        Ok(Resources {
            registers: attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)? as u32,
            shared_bytes: self.static_shared_bytes,
            local_bytes: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
            max_threads: self.max_threads,
        })
    }

    fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        let _current = self.device.enter()?;
        // SAFETY: the function is loaded, and the driver fills the answer.
        let blocks = unsafe {
            query("find the kernel's occupancy", |blocks| {
                sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    blocks,
                    self.function,
                    threads as i32,
                    shared_bytes,
                )
            })
        };
        Ok(blocks? as u32)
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
        let _current = self.device.enter()?;
        // SAFETY: the module is loaded, and the pointers are valid.
        match unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, self.module, symbol.as_ptr())
        } {
            sys::CUresult::CUDA_ERROR_NOT_FOUND => Err(missing()),
            status => check(status, "find a variable").map(|()| (address, bytes)),
        }
    }
}
