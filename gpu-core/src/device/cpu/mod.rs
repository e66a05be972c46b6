//! The CPU device: CUDA C compiled for the host, with a launch's blocks spread over the cores.

mod checker;
mod from_cuda;
mod from_ptx;
pub(super) mod host;
mod job;
mod kernel;
mod memory;
mod module;
pub(super) mod product;
pub(super) mod profile;
mod report;
mod route;
mod runtime;
#[cfg(test)]
mod tests;
pub(super) mod texture;
mod workers;

use std::sync::Arc;

use super::backend::{Backend, Function};
use crate::compile::Program;
use crate::error::Result;
use checker::heap::{self, Owner};

/// The most shared memory of one block, static and dynamic together. It is an H100's.
pub(crate) const MAX_SHARED_BYTES: usize = 232_448;

/// The host as a device. Its work is done by the time a call returns.
pub(crate) struct Cpu {
    mode: Mode,
}

/// How closely kernels are watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Plain,
    Checked,
    Strict,
}

impl Cpu {
    /// Looks for no compiler yet: arrays work without one.
    pub fn new(mode: Mode) -> Self {
        Self { mode }
    }

    /// How many blocks run at once.
    pub fn workers() -> u32 {
        workers::count() as u32
    }

    fn note_write(&self, address: u64, bytes: usize) {
        if self.mode != Mode::Plain {
            heap::mark_written(address, bytes);
        }
    }
}

impl Backend for Cpu {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        if self.mode != Mode::Plain {
            return heap::allocate(bytes, Owner::Host);
        }
        memory::allocate(bytes).map(|pointer| pointer as u64)
    }

    // The host writes to this memory unseen, so all of it counts as written.
    fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes).inspect(|&address| self.note_write(address, bytes))
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        // SAFETY: the caller passes an allocation of `allocate`.
        unsafe {
            if self.mode != Mode::Plain {
                heap::free(address, Owner::Host);
            } else {
                memory::free(address as *mut u8, bytes);
            }
        }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<(*mut u8, u64)> {
        let address = self.allocate(bytes)?;
        // SAFETY: the range has just been allocated.
        unsafe { self.zero(address, bytes) }?;
        Ok((address as *mut u8, address))
    }

    unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { std::ptr::copy(from, to as *mut u8, bytes) };
        self.note_write(to, bytes);
        Ok(())
    }

    unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { std::ptr::copy(from as *const u8, to, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { std::ptr::write_bytes(address as *mut u8, 0, bytes) };
        self.note_write(address, bytes);
        Ok(())
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
        if self.mode != Mode::Plain {
            // SAFETY: as above.
            unsafe { heap::mark_copied(from, to, bytes) };
        }
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn load(&'static self, program: &Program) -> Result<Box<dyn Function>> {
        Ok(Box::new(kernel::Kernel::of(Arc::new(module::Module::load(program, self.mode)?), 0)?))
    }
}
