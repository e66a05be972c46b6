//! The checked device's memory. Each allocation lies far from the others, so that an overrun is
//! blamed on the right array, and it has a flag for each byte that says whether it was written.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::super::memory;
use crate::error::Result;

/// Fresh memory holds this, as `state.h` expects.
const UNWRITTEN_BYTE: u8 = 0xa5;

/// The zeros on each side of the data, which a stray read may get. `bounds.h` counts on them.
const MARGIN: usize = 1024;

/// The size of a margin, the data, another margin and the flags.
fn whole_size(bytes: usize) -> usize {
    bytes.saturating_add(MARGIN).saturating_mul(2)
}

/// Who made an allocation, and so may free it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Host,
    Kernel,
}

#[derive(Clone, Copy)]
pub(super) struct Allocation {
    pub address: u64,
    pub bytes: usize,
    /// The reserved and unused addresses that come before it.
    gap: usize,
    owner: Owner,
}

impl Allocation {
    /// The address of the flag of the byte at `address`.
    pub fn flags_of(&self, address: u64) -> u64 {
        address + (self.bytes + MARGIN) as u64
    }
}

fn live() -> MutexGuard<'static, BTreeMap<u64, Allocation>> {
    static LIVE: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn allocate(bytes: usize, owner: Owner) -> Result<u64> {
    let with_flags = whole_size(bytes);
    let (pointer, gap) = match spaced::allocate(with_flags) {
        Some(pointer) => (pointer, spaced::GAP),
        None => {
            let pointer = memory::allocate(with_flags).map_err(|_| memory::refusal(bytes))?;
            // SAFETY: the range has just been allocated.
            unsafe { pointer.write_bytes(0, with_flags) };
            (pointer, 0)
        }
    };
    // SAFETY: the range has just been allocated.
    unsafe { pointer.add(MARGIN).write_bytes(UNWRITTEN_BYTE, bytes) };
    let address = pointer as u64 + MARGIN as u64;
    live().insert(address, Allocation { address, bytes, gap, owner });
    Ok(address)
}

/// Returns false if `owner` has no allocation that starts at `address`.
///
/// # Safety
/// The memory must not be used again.
pub(crate) unsafe fn free(address: u64, owner: Owner) -> bool {
    let mut live = live();
    let Some(&allocation) = live.get(&address).filter(|found| found.owner == owner) else {
        return false;
    };
    live.remove(&address);
    drop(live);
    let (pointer, with_flags) =
        ((address - MARGIN as u64) as *mut u8, whole_size(allocation.bytes));
    // SAFETY: `allocate` got this memory in the same way and with this size.
    unsafe {
        match allocation.gap {
            0 => memory::free(pointer, with_flags),
            _ => spaced::free(pointer, with_flags),
        }
    }
    true
}

/// The allocation that holds `address`.
pub(super) fn find(address: u64) -> Option<Allocation> {
    let before = live().range(..=address).next_back().map(|(_, &allocation)| allocation);
    before.filter(|allocation| address - allocation.address < allocation.bytes as u64)
}

/// Records that the host has written a range. It ignores memory of other origins.
pub(crate) fn mark_written(address: u64, bytes: usize) {
    if let Some(allocation) = find(address) {
        let inside = bytes.min(allocation.bytes - (address - allocation.address) as usize);
        // SAFETY: each byte of a live allocation has a flag.
        unsafe { (allocation.flags_of(address) as *mut u8).write_bytes(1, inside) };
    }
}

/// Records a copy that leaves unwritten what was so.
///
/// # Safety
/// Both ranges must be valid for `bytes`.
pub(crate) unsafe fn mark_copied(from: u64, to: u64, bytes: usize) {
    match (find(from), find(to)) {
        // SAFETY: each byte of a live allocation has a flag.
        (Some(source), Some(target)) => unsafe {
            std::ptr::copy(
                source.flags_of(from) as *const u8,
                target.flags_of(to) as *mut u8,
                bytes,
            );
        },
        _ => mark_written(to, bytes),
    }
}

/// Zeroed memory with a gap of reserved addresses on each side. A process has only so many mappings.
#[cfg(unix)]
mod spaced {
    use std::sync::atomic::{AtomicUsize, Ordering};

    pub const GAP: usize = 128 << 20;
    const MOST: usize = 8192;
    static COUNT: AtomicUsize = AtomicUsize::new(0);

    pub fn allocate(bytes: usize) -> Option<*mut u8> {
        if bytes > super::memory::capacity() || COUNT.load(Ordering::Relaxed) >= MOST {
            return None;
        }
        let (whole, flags) = (bytes.checked_add(2 * GAP)?, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: this maps fresh addresses, and changes or unmaps only those.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), whole, libc::PROT_NONE, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return None;
            }
            let data = start.byte_add(GAP);
            if libc::mprotect(data, bytes, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                libc::munmap(start, whole);
                return None;
            }
            COUNT.fetch_add(1, Ordering::Relaxed);
            Some(data.cast())
        }
    }

    /// # Safety
    /// `pointer` must come from `allocate(bytes)`, and is not used again.
    pub unsafe fn free(pointer: *mut u8, bytes: usize) {
        // SAFETY: this is the mapping that `allocate` made.
        unsafe { libc::munmap(pointer.sub(GAP).cast(), bytes + 2 * GAP) };
        COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(not(unix))]
mod spaced {
    pub const GAP: usize = 1;

    pub fn allocate(_bytes: usize) -> Option<*mut u8> {
        None
    }

    pub unsafe fn free(_pointer: *mut u8, _bytes: usize) {}
}
