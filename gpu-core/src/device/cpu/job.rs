//! One launch as the runtime sees it. These types mirror `runtime/job.h`.

use std::cell::UnsafeCell;
use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::device::Launch;

/// The function that a compiled kernel exports. Only the runtime calls it.
pub(super) type Entry = unsafe extern "C" fn(block: *mut c_void, first: u32);

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Party {
    pub role: *const c_char,
    pub instruction: u64,
    pub file: *const c_char,
    pub line: u32,
    pub thread: u32,
    pub block: u64,
}

impl Party {
    pub const UNKNOWN_THREAD: u32 = u32::MAX;
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub what: [u8; 512],
    pub parties: [Party; 2],
    pub address: u64,
}

pub(super) enum Outcome<'a> {
    Sound,
    Faulted(&'a Fault),
    OutOfMemory,
}

#[repr(C)]
pub(super) struct Job {
    entry: Entry,
    parameters: *const *const c_void,
    grid: [u32; 3],
    block: [u32; 3],
    blocks: u64,
    chunk: u64,
    next_block: AtomicU64,
    outcome: AtomicU32,
    is_cooperative: u32,
    grid_barrier: [AtomicU32; 3],
    grid_workspace: [AtomicU32; 2],
    dynamic_shared_bytes: u32,
    pub checker: *mut c_void,
    fault: UnsafeCell<Fault>,
}

// SAFETY: workers only read the parameters, take turns with the checker, and just one of them
// writes the fault.
unsafe impl Sync for Job {}

impl Job {
    const SOUND: u32 = 0;
    const FAULTED: u32 = 1;
    const OUT_OF_MEMORY: u32 = 2;

    pub fn new(
        entry: Entry,
        launch: &Launch,
        parameters: &[*const c_void],
        workers: usize,
    ) -> Self {
        let blocks = launch.grid.iter().map(|&size| u64::from(size)).product();
        let most_in_chunk = if launch.cooperative { 1 } else { 256 };
        let none = std::ptr::null();
        let nobody = Party { role: none, instruction: 0, file: none, line: 0, thread: 0, block: 0 };
        Self {
            entry,
            parameters: parameters.as_ptr(),
            grid: launch.grid,
            block: launch.block,
            blocks,
            // Long runs of memory suit the prefetcher, and many chunks even out the load.
            chunk: (blocks / (32 * workers as u64)).clamp(1, most_in_chunk),
            next_block: AtomicU64::new(0),
            outcome: AtomicU32::new(Self::SOUND),
            is_cooperative: launch.cooperative.into(),
            grid_barrier: Default::default(),
            grid_workspace: Default::default(),
            dynamic_shared_bytes: launch.shared_bytes as u32,
            checker: std::ptr::null_mut(),
            fault: UnsafeCell::new(Fault { what: [0; 512], parties: [nobody; 2], address: 0 }),
        }
    }

    /// The number of threads in the grid, or `u64::MAX` if there are more.
    pub fn threads(&self) -> u64 {
        self.blocks.saturating_mul(self.block.iter().product::<u32>().into())
    }

    pub fn unstarted_blocks(&self) -> u64 {
        self.blocks.saturating_sub(self.next_block.load(Ordering::Relaxed))
    }

    pub fn run_out_of_memory(&self) {
        let order = Ordering::Relaxed;
        let _ = self.outcome.compare_exchange(Self::SOUND, Self::OUT_OF_MEMORY, order, order);
    }

    pub fn outcome(&mut self) -> Outcome<'_> {
        match *self.outcome.get_mut() {
            Self::SOUND => Outcome::Sound,
            Self::FAULTED => Outcome::Faulted(self.fault.get_mut()),
            _ => Outcome::OutOfMemory,
        }
    }
}
