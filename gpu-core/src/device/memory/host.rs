//! Host memory that a device copies by itself, or shares with the host.

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::device::streams::history::Access;
use crate::device::{Buffer, Device, Event, Flow, Taint};
use crate::error::{Result, bail, make_error};

/// Zeroed host memory, which is locked in place if it was made for a GPU.
pub(crate) struct HostMemory {
    device: Device,
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain bytes, and the driver frees them from any thread.
unsafe impl Send for HostMemory {}
// SAFETY: its fields never change.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn new<T>(device: &Device, count: usize) -> Result<Self> {
        let refused = || {
            let size = size_of::<T>();
            make_error!(OutOfMemory, "the host has no room for {count} elements of {size} bytes")
        };
        let total = capacity().map_or(usize::MAX, |(_, total)| total);
        let layout = Layout::array::<T>(count).ok().filter(|layout| layout.size() <= total);
        let layout = layout.ok_or_else(refused)?;
        let layout = Layout::from_size_align(layout.size().max(1), layout.align());
        let layout = layout.map_err(|_| refused())?;
        let start = match device.gpu() {
            Some(gpu) => gpu.allocate_pinned(layout.size())?,
            // SAFETY: the size is not zero.
            None => unsafe { std::alloc::alloc_zeroed(layout) },
        };
        Ok(Self { device: device.clone(), start: NonNull::new(start).ok_or_else(refused)?, layout })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it in the same way, and a copy in flight would own `self`.
        unsafe {
            match self.device.gpu() {
                Some(gpu) => gpu.free_pinned(self.start()),
                None => std::alloc::dealloc(self.start(), self.layout),
            }
        }
    }
}

impl Device {
    /// Has the backend queue a copy to pinned or mapped memory.
    ///
    /// # Safety
    /// Both ranges must be valid for `bytes` until the stream gets past the copy.
    pub(in crate::device) unsafe fn start_download(
        &self,
        from: u64,
        to: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.gpu() {
                Some(gpu) => gpu.start_download(from, to, bytes),
                None => self.backend().download(from, to, bytes),
            }
        }
    }
}

impl Buffer {
    /// Queues a copy from the host for [`Access::Write`], or to it for [`Access::Read`]. Returns its
    /// end and its taint.
    ///
    /// # Safety
    /// Both ranges must be valid for `bytes`, and `address` must lie in this buffer and be the
    /// caller's to access so. Nothing else may touch the host's range until the event.
    pub unsafe fn start_copy(
        &self,
        access: Access,
        address: u64,
        host: *mut u8,
        bytes: usize,
    ) -> Result<(Event, Taint)> {
        let (device, backend) = (self.device(), self.device().backend());
        device.refuse_in_recording("start a transfer")?;
        let _span = match access {
            Access::Write => tracing::debug_span!("upload", %device, bytes).entered(),
            Access::Read => tracing::debug_span!("download", %device, bytes).entered(),
        };
        let flow = Flow::plain(self.is_covered_by(bytes));
        // SAFETY: the caller's promise.
        let taint = device.submit_with([(self, access)], flow, || unsafe {
            match (access, device.gpu()) {
                _ if bytes == 0 => Ok(()),
                (Access::Write, Some(gpu)) => gpu.start_upload(host, address, bytes),
                (Access::Write, None) => backend.upload(host, address, bytes),
                (Access::Read, _) => device.start_download(address, host, bytes),
            }
        })?;
        // With no event, the caller is about to free the host's range.
        let end = Event::record(device).inspect_err(|_| drop(backend.synchronize()))?;
        Ok((end, taint))
    }

    /// Waits until the host may access managed memory, for as long as the caller's borrow lasts.
    pub fn hand_to_host(&self, access: Access) -> Result<()> {
        self.device().refuse_in_recording("reach an array from the host")?;
        if self.history().is_contested(access) {
            bail!(
                Argument,
                "a graph holds this array, and could use it while the host does; use `to_vec` and `copy_from_slice`, or drop the graph"
            );
        }
        self.finish(access)
    }

    /// Waits for the uses that conflict with `access`, and counts as a read-back.
    pub fn finish(&self, access: Access) -> Result<()> {
        let look = || Ok(Taint::of(self));
        let is_contested = self.history().is_contested(Access::Read);
        let taint =
            if is_contested { self.device().submit([(self, Access::Read)], look) } else { look() }?;
        self.history().finish(self.device(), access)?;
        taint.report([self].into_iter())
    }

    /// Queues a move of managed memory to the device, or else to the host.
    pub fn prefetch(&self, range: std::ops::Range<u64>, to_device: bool) -> Result<()> {
        self.device().refuse_in_recording("prefetch")?;
        match self.device().gpu().filter(|_| !range.is_empty()) {
            Some(gpu) => {
                self.device().submit([(self, Access::Read)], || gpu.prefetch(range, to_device))
            }
            None => Ok(()),
        }
    }
}

/// The host's free and total physical memory.
#[cfg(unix)]
pub(in crate::device) fn capacity() -> Option<(usize, usize)> {
    // SAFETY: `sysconf` only reads.
    let ask = |name| usize::try_from(unsafe { libc::sysconf(name) }).ok();
    let total = ask(libc::_SC_PHYS_PAGES)?.saturating_mul(ask(libc::_SC_PAGESIZE)?);
    // Linux counts the caches that it would drop. Other systems have no such figure.
    let available = std::fs::read_to_string("/proc/meminfo").ok().and_then(|table| {
        let line = table.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        line.trim().strip_suffix(" kB")?.parse::<usize>().ok()
    });
    Some((available.map_or(total, |kibibytes| kibibytes.saturating_mul(1024).min(total)), total))
}

/// The host's free and total physical memory.
#[cfg(windows)]
pub(in crate::device) fn capacity() -> Option<(usize, usize)> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GlobalMemoryStatusEx(status: *mut [u64; 8]) -> i32;
    }
    // A `MEMORYSTATUSEX`: its own size and the load, then the total and the free physical memory.
    let mut status = [64, 0, 0, 0, 0, 0, 0, 0];
    // SAFETY: the pointer is to as many bytes as the first field says.
    let is_known = unsafe { GlobalMemoryStatusEx(&mut status) } != 0;
    is_known.then_some((status[2] as usize, status[1] as usize))
}
