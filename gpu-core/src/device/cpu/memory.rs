//! Host memory for arrays.

use std::alloc::Layout;

use once_cell::sync::Lazy;

use crate::device::memory::host;
use crate::error::{Error, Result, make_error};

const ALIGNMENT: usize = 256;
const HUGE_PAGE: usize = 2 << 20;

fn layout(bytes: usize) -> Option<Layout> {
    let alignment = if bytes >= 2 * HUGE_PAGE { HUGE_PAGE } else { ALIGNMENT };
    Layout::from_size_align(bytes.max(1), alignment).ok()
}

pub(super) fn refusal(bytes: usize) -> Error {
    make_error!(OutOfMemory, "the host is out of memory for {bytes} more bytes")
}

pub(super) fn allocate(bytes: usize) -> Result<*mut u8> {
    // A system that overcommits grants any size, and kills the process when it is used.
    let layout = layout(bytes).filter(|_| bytes <= capacity()).ok_or_else(|| refusal(bytes))?;
    // SAFETY: the layout's size is not zero.
    let pointer = unsafe { std::alloc::alloc(layout) };
    if pointer.is_null() {
        return Err(refusal(bytes));
    }
    #[cfg(target_os = "linux")]
    if layout.align() == HUGE_PAGE {
        // SAFETY: the range is ours, and the advice changes no content.
        unsafe { libc::madvise(pointer.cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    Ok(pointer)
}

/// An empty vector with room for `count` items.
pub(super) fn reserve<T>(count: usize) -> Result<Vec<T>> {
    let (mut items, bytes) = (Vec::new(), count.saturating_mul(size_of::<T>()));
    let has_room = bytes <= capacity() && items.try_reserve_exact(count).is_ok();
    has_room.then_some(items).ok_or_else(|| refusal(bytes))
}

/// # Safety
/// `pointer` must come from `allocate(bytes)`, and is not used again.
pub(super) unsafe fn free(pointer: *mut u8, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: `allocate` used the same layout.
        unsafe { std::alloc::dealloc(pointer, layout) };
    }
}

/// The host's physical memory.
pub(super) fn capacity() -> usize {
    static BYTES: Lazy<usize> = Lazy::new(|| host::capacity().map_or(usize::MAX, |(_, all)| all));
    *BYTES
}
