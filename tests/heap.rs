//! The tests' allocator, which keeps an account of the host's heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

thread_local! {
    /// How often this thread has allocated.
    pub static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    /// The most bytes that this thread has asked for at once.
    pub static LARGEST: Cell<usize> = const { Cell::new(0) };
}

static HELD: AtomicUsize = AtomicUsize::new(0);

/// The bytes that the whole process holds.
pub fn held() -> usize {
    HELD.load(Ordering::Relaxed)
}

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Runs `work` while the whole process can take only `bytes` more.
pub fn with_room_for<R>(bytes: usize, work: impl FnOnce() -> R) -> R {
    LIMIT.store(held() + bytes, Ordering::Relaxed);
    let result = work();
    LIMIT.store(usize::MAX, Ordering::Relaxed);
    result
}

/// Counts a request for a block of `size` that replaces one of `before`, and has `serve` meet it.
fn request(before: usize, size: usize, serve: impl FnOnce() -> *mut u8) -> *mut u8 {
    ALLOCATIONS.set(ALLOCATIONS.get() + 1);
    LARGEST.set(LARGEST.get().max(size));
    let fits = size <= before || held() + (size - before) <= LIMIT.load(Ordering::Relaxed);
    let pointer = if fits { serve() } else { std::ptr::null_mut() };
    if !pointer.is_null() {
        HELD.fetch_add(size.wrapping_sub(before), Ordering::Relaxed);
    }
    pointer
}

struct Counting;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        request(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        request(layout.size(), size, || unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;
