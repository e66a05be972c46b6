//! The driver's functions, as cuda.h declares them.
//!
//! They are not called through cudarc, whose linking mode and CUDA version the application chooses,
//! and whose statuses are enums that a newer driver's codes would make undefined. Its types serve
//! only as arguments, and only those that all its versions have.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_void};
use std::sync::{LazyLock, OnceLock};

#[cfg(feature = "opengl")]
pub(super) use cudarc::driver::sys::CUgraphicsResource;
pub(super) use cudarc::driver::sys::{
    CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CU_TRSF_NORMALIZED_COORDINATES,
    CU_TRSF_READ_AS_INTEGER, CUDA_ARRAY3D_DESCRIPTOR, CUDA_MEMCPY3D, CUDA_RESOURCE_DESC,
    CUDA_TEXTURE_DESC, CUaddress_mode, CUarray, CUarray_format, CUcontext, CUdevice,
    CUdevice_attribute, CUevent, CUevent_flags, CUfilter_mode, CUfunction, CUfunction_attribute,
    CUgraph, CUgraphExec, CUmemAttach_flags, CUmemorytype, CUmodule, CUpointer_attribute,
    CUresourcetype, CUstream, CUstream_flags, CUstreamCaptureMode,
};
use libloading::Library;

/// The names of the driver's library, in the order in which they are tried.
pub(super) const NAMES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

pub(super) static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading NVIDIA's driver runs only its own initialisers.
    NAMES.iter().find_map(|name| unsafe { Library::new(*name) }.ok())
});

/// A status, which may be one that is newer than this library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct CUresult(pub u32);

impl CUresult {
    pub const CUDA_SUCCESS: Self = Self(0);
    pub const CUDA_ERROR_INVALID_VALUE: Self = Self(1);
    pub const CUDA_ERROR_OUT_OF_MEMORY: Self = Self(2);
    pub const CUDA_ERROR_STUB_LIBRARY: Self = Self(34);
    /// Also the status of a function that the driver lacks.
    pub const CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER: Self = Self(36);
    #[cfg(feature = "opengl")]
    pub const CUDA_ERROR_INVALID_GRAPHICS_CONTEXT: Self = Self(219);
    #[cfg(feature = "opengl")]
    pub const CUDA_ERROR_OPERATING_SYSTEM: Self = Self(304);
    #[cfg(feature = "opengl")]
    pub const CUDA_ERROR_INVALID_HANDLE: Self = Self(400);
    pub const CUDA_ERROR_NOT_FOUND: Self = Self(500);
    pub const CUDA_ERROR_NOT_READY: Self = Self(600);
    pub const CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
}

pub(super) const CU_STREAM_CAPTURE_STATUS_NONE: u32 = 0;
pub(super) const CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: u64 = 4;
pub(super) const CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: u64 = 6;

pub(super) type CUstreamCallback = unsafe extern "system" fn(CUstream, CUresult, *mut c_void);

/// Its `id` is 32 bits and as many of padding, and its value a union of 64 bytes.
#[repr(C)]
pub(super) struct CUlaunchAttribute {
    pub id: u64,
    pub value: [u32; 16],
}

#[repr(C)]
pub(super) struct CUlaunchConfig {
    pub gridDim: [u32; 3],
    pub blockDim: [u32; 3],
    pub sharedMemBytes: u32,
    pub hStream: CUstream,
    pub attrs: *mut CUlaunchAttribute,
    pub numAttrs: u32,
}

type AnyFunction = unsafe extern "system" fn();

/// Looks a symbol up once. One copy serves every type of function, which shortens the build.
#[inline]
fn look_up(found: &OnceLock<Option<AnyFunction>>, name: &str) -> Option<AnyFunction> {
    // SAFETY: the symbol is a function, and the library stays loaded.
    *found.get_or_init(|| unsafe { crate::symbol::function(LIBRARY.as_ref()?, name) })
}

/// Makes a function of each declaration, which looks its symbol up at the first call.
macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)+) => {$(
        #[inline]
        pub(super) unsafe fn $name($($parameter: $type),*) -> CUresult {
            type Function = unsafe extern "system" fn($($type),*) -> CUresult;
            static FOUND: OnceLock<Option<AnyFunction>> = OnceLock::new();
            let Some(function) = look_up(&FOUND, stringify!($name)) else {
                return CUresult::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
            };
            // SAFETY: that is the function's type, and the caller keeps the driver's rules.
            unsafe { std::mem::transmute::<AnyFunction, Function>(function)($($parameter),*) }
        }
    )+};
}

// Each is in every driver from CUDA 12.0 on.
functions! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuGetErrorString(status: CUresult, text: *mut *const c_char);

    cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGetName(name: *mut c_char, room: i32, device: CUdevice);
    cuDeviceGetAttribute(value: *mut i32, which: CUdevice_attribute, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDeviceCanAccessPeer(answer: *mut i32, device: CUdevice, peer: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxSynchronize();
    cuCtxEnablePeerAccess(peer: CUcontext, flags: u32);

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemAllocManaged(address: *mut u64, bytes: usize, flags: u32);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(host: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemHostGetDevicePointer_v2(address: *mut u64, host: *mut c_void, flags: u32);
    cuMemFreeHost(host: *mut c_void);
    cuMemPrefetchAsync(address: u64, bytes: usize, to: CUdevice, stream: CUstream);
    cuPointerGetAttributes(
        count: u32, which: *mut CUpointer_attribute, values: *mut *mut c_void, address: u64
    );

    cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: CUstream);
    cuMemcpyPeerAsync(
        to: u64, peer: CUcontext, from: u64, context: CUcontext, bytes: usize, stream: CUstream
    );
    cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream);

    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);
    cuStreamAddCallback(stream: CUstream, callback: CUstreamCallback, data: *mut c_void, flags: u32);
    cuEventCreate(event: *mut CUevent, flags: u32);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventQuery(event: CUevent);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    cuStreamIsCapturing(stream: CUstream, status: *mut u32);
    cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
    cuStreamEndCapture(stream: CUstream, template: *mut CUgraph);
    cuGraphInstantiateWithFlags(graph: *mut CUgraphExec, template: CUgraph, flags: u64);
    cuGraphLaunch(graph: CUgraphExec, stream: CUstream);
    cuGraphDestroy(template: CUgraph);
    cuGraphExecDestroy(graph: CUgraphExec);

    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleGetGlobal_v2(
        address: *mut u64, bytes: *mut usize, module: CUmodule, name: *const c_char
    );
    cuFuncGetAttribute(value: *mut i32, which: CUfunction_attribute, function: CUfunction);
    cuFuncSetAttribute(function: CUfunction, which: CUfunction_attribute, value: i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32, function: CUfunction, threads: i32, shared_bytes: usize
    );
    cuLaunchKernelEx(
        configuration: *const CUlaunchConfig, function: CUfunction, parameters: *mut *mut c_void,
        extra: *mut *mut c_void
    );
    cuLaunchCooperativeKernel(
        function: CUfunction, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: CUstream, parameters: *mut *mut c_void
    );

    cuArray3DCreate_v2(array: *mut CUarray, layout: *const CUDA_ARRAY3D_DESCRIPTOR);
    cuArrayDestroy(array: CUarray);
    cuTexObjectCreate(
        texture: *mut u64, resource: *const CUDA_RESOURCE_DESC, sampling: *const CUDA_TEXTURE_DESC,
        view: *const c_void
    );
    cuTexObjectDestroy(texture: u64);
}

// These are in drivers from CUDA 12.5 on.
functions! {
    cuCtxRecordEvent(context: CUcontext, event: CUevent);
    cuCtxWaitEvent(context: CUcontext, event: CUevent);
}

#[cfg(feature = "opengl")]
functions! {
    cuGraphicsGLRegisterBuffer(resource: *mut CUgraphicsResource, name: u32, flags: u32);
    cuGraphicsUnregisterResource(resource: CUgraphicsResource);
    cuGraphicsMapResources(count: u32, resources: *mut CUgraphicsResource, stream: CUstream);
    cuGraphicsUnmapResources(count: u32, resources: *mut CUgraphicsResource, stream: CUstream);
    cuGraphicsResourceGetMappedPointer_v2(
        address: *mut u64, bytes: *mut usize, resource: CUgraphicsResource
    );
}
