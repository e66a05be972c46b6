//! What each kind of device provides to the layers below.

use std::any::Any;
use std::ffi::c_void;
use std::time::Duration;

use super::Launch;
use crate::compile::Program;
use crate::error::{Result, make_error};

/// Memory, transfers and a compiler. Work goes to the calling thread's current stream, in order.
///
/// Work on a buffer must pass through [`Device::queue`](super::Device::queue), which orders the
/// streams and records graphs.
///
/// An address is a `u64` that only its own device can follow.
pub(crate) trait Backend: Any + Send + Sync {
    /// Allocates `bytes` (never 0) of unspecified content, aligned to 256.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// As [`Self::allocate`], and the host can follow the address too.
    fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes)
    }

    /// The free and the total memory.
    fn memory(&self) -> Result<(usize, usize)> {
        let unknown =
            || make_error!(Unavailable, "the system does not tell the size of its memory");
        super::memory::host::capacity().ok_or_else(unknown)
    }

    /// Frees an allocation.
    ///
    /// # Safety
    /// `address` and `bytes` must be those of a live allocation, on which all work has ended.
    unsafe fn free(&self, address: u64, bytes: usize);

    /// Allocates zeroed host memory that kernels can also reach, for the life of the process.
    /// Returns its host pointer and its device address.
    fn allocate_mapped(&self, bytes: usize) -> Result<(*mut u8, u64)>;

    /// Copies from the host, which may reuse `from` as soon as this returns.
    ///
    /// # Safety
    /// Both ranges must be valid for `bytes`.
    unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<()>;

    /// Waits for earlier work and copies to the host.
    ///
    /// # Safety
    /// Both ranges must be valid for `bytes`.
    unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()>;

    /// Sets bytes to zero.
    ///
    /// # Safety
    /// The range must be valid for `bytes`.
    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()>;

    /// Copies within the device.
    ///
    /// # Safety
    /// Both ranges must be valid for `bytes`.
    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise; and a backend that keeps this default has host addresses.
        unsafe { self.upload(from as *const u8, to, bytes) }
    }

    /// Waits for the earlier work on the current stream.
    fn synchronize(&self) -> Result<()>;

    /// Tells of a fault that has left the device unusable. It asks no driver.
    fn health(&self) -> Result<()> {
        Ok(())
    }

    /// A backend that has none has done its work by the time a call returns.
    fn streams(&self) -> Option<&dyn Streams> {
        None
    }

    /// Compiles a program, or takes it from the disk cache, and loads its kernel.
    fn load(&'static self, program: &Program) -> Result<Box<dyn Function>>;
}

/// A driver's stream or event.
pub(crate) type Handle = usize;

/// Queues that run independently, and events to order them. Every handle passed must be live.
pub(crate) trait Streams: Send + Sync {
    /// The default stream.
    fn home(&self) -> Handle;

    /// A stream that lasts as long as the process.
    fn new_stream(&self) -> Result<Handle>;

    /// Makes the host wait for a stream.
    fn finish_stream(&self, stream: Handle) -> Result<()>;

    fn new_event(&self, is_timed: bool) -> Result<Handle>;

    fn free_event(&self, event: Handle);

    /// Makes `event` stand for the work now in `stream`. Earlier waits for it are unaffected.
    fn record(&self, event: Handle, stream: Handle) -> Result<()>;

    /// Holds the later work of `stream` back until `event`.
    fn wait(&self, stream: Handle, event: Handle) -> Result<()>;

    fn is_done(&self, event: Handle) -> Result<bool>;

    /// Makes the host wait for an event.
    fn finish_event(&self, event: Handle) -> Result<()>;

    /// The time between two timed events that are done.
    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration>;
}

/// A loaded kernel.
pub(crate) trait Function: Send + Sync {
    /// Queues the kernel. `launch` has passed [`Launch::validate`]; shared memory is checked here.
    ///
    /// # Safety
    /// `parameters` must point to one value for each C parameter, and the kernel must stay within
    /// the memory that they refer to.
    unsafe fn launch(
        &self,
        launch: &Launch,
        parameters: &[*const c_void],
        operands: &Operands<'_>,
    ) -> Result<()>;

    /// The address and size of the `__device__` or `__constant__` variable with this symbol.
    fn global(&self, name: &str) -> Result<(u64, usize)>;

    /// Whether the variable with this symbol lies in memory that nothing can write.
    fn is_read_only(&self, _name: &str) -> bool {
        false
    }

    /// The kernel that `Program::siblings[index]` names, which has the same variables as this one.
    fn sibling(&self, index: usize) -> Result<Box<dyn Function>> {
        Err(make_error!(Unavailable, "this device has no kernel {index} here"))
    }

    /// How it was compiled, and what is therefore not checked in it.
    fn route(&self) -> (Route, Vec<&'static str>) {
        (Route::Gpu, Vec::new())
    }

    /// What the compiled kernel needs.
    fn resources(&self) -> Result<Resources>;

    /// How many blocks one multiprocessor holds at once. It bounds a cooperative launch.
    fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32>;
}

/// The way by which a kernel's source becomes code for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// NVRTC compiles it for a GPU.
    Gpu,
    /// The host's C++ compiler reads it, with a shim that stands in for CUDA.
    Shim,
    /// NVRTC compiles it to PTX, which is translated for the host.
    Ptx,
}

/// What a compiled kernel needs of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// Registers for each thread. 0 on the CPU.
    pub registers: u32,
    /// Static shared memory for each block, in bytes.
    pub shared_bytes: usize,
    /// Local memory for each thread, in bytes, spilled registers included. 0 on the CPU.
    pub local_bytes: usize,
    /// The most threads that a block can have.
    pub max_threads: u32,
}

/// Lists the memory that a launch may touch. Only a device that checks accesses calls it.
pub(crate) type Operands<'a> = dyn Fn() -> Vec<Operand> + 'a;

/// Memory that one parameter of a launch refers to.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    /// The Rust name of the parameter.
    pub name: &'static str,
    /// Its place in the Rust signature, from 0. The library's own scratch memory has none.
    pub position: Option<usize>,
    /// The addresses from its lowest element to the end of its highest.
    pub bytes: std::ops::Range<u64>,
    /// The size of one element.
    pub element_size: usize,
    /// Whether the kernel may write to it.
    pub writable: bool,
}
