//! What the CUDA device and the CPU device each provide to the layers below.

use std::ffi::c_void;

use super::Launch;
use crate::compile::Program;
use crate::error::Result;

/// Memory, transfers and a compiler. Work is ordered: each call sees the effects of earlier ones.
///
/// An address is a `u64` that only its own device can follow.
pub(crate) trait Backend: Send + Sync {
    /// Allocates `bytes` (never 0) of unspecified content, aligned to 256.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// Frees an allocation once the work that uses it has ended.
    ///
    /// # Safety
    /// `address` and `bytes` must be those of a live allocation, which is not used again.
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

    /// Waits for all earlier work.
    fn synchronize(&self) -> Result<()>;

    /// Compiles a program, or takes it from the disk cache, and loads its kernel.
    fn load(&'static self, program: &Program) -> Result<Box<dyn Function>>;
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

    /// The address and size of an `extern "C"` `__device__` or `__constant__` variable.
    fn global(&self, name: &str) -> Result<(u64, usize)>;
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
