//! Pinned and managed memory, and copies that the host does not wait for.

use std::ops::Range;

use super::Cuda;
use super::driver::{check, query};
use super::sys::{self, CUdevice_attribute::*};
use crate::device::Backend;
use crate::device::backend::Handle;
use crate::error::{Result, bail};

/// The driver's number for the host, where a device is asked for.
const HOST: sys::CUdevice = -1;

impl Cuda {
    /// Zeroed host memory that every GPU can copy by itself.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        let _current = self.enter()?;
        // SAFETY: the context is bound, and `host` is a new allocation of `bytes`.
        unsafe {
            let host = query("allocate pinned host memory", |host| {
                sys::cuMemHostAlloc(host, bytes, sys::CU_MEMHOSTALLOC_PORTABLE)
            })?;
            host.cast::<u8>().write_bytes(0, bytes);
            Ok(host.cast())
        }
    }

    /// # Safety
    /// `host` must come from [`Self::allocate_pinned`], and nothing may use it any more.
    pub unsafe fn free_pinned(&self, host: *mut u8) {
        if let Ok(_current) = self.enter() {
            // SAFETY: the caller's promise.
            let _ = unsafe { sys::cuMemFreeHost(host.cast()) };
        }
    }

    /// Whether the GPU may copy this host memory by itself.
    pub(super) fn reaches(&self, host: *const u8) -> Result<bool> {
        let _current = self.enter()?;
        let (mut which, mut kind) =
            (sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0u32);
        // SAFETY: the attribute is a `u32`. Unlike its singular twin, this call does not count
        // ordinary memory as an error.
        let status = unsafe {
            sys::cuPointerGetAttributes(1, &mut which, &mut (&raw mut kind).cast(), host as u64)
        };
        Ok(status != sys::CUresult::CUDA_SUCCESS || kind != 0 || self.shares_page_tables)
    }

    /// # Safety
    /// Both ranges must be valid for `bytes` until the stream gets past the copy.
    pub unsafe fn start_upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller's promise.
        let status = unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.stream()) };
        check(status, "copy to the GPU")
    }

    /// # Safety
    /// As for [`Self::start_upload`].
    pub unsafe fn start_download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller's promise.
        let status = unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.stream()) };
        check(status, "copy from the GPU")
    }

    pub(super) fn allocate_unified(&self, bytes: usize) -> Result<u64> {
        const ACTION: &str = "allocate managed memory";
        let (ordinal, (free, total)) = (self.ordinal, self.memory()?);
        let which = CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
        // SAFETY: the device is open, and the driver fills the answer.
        if unsafe { query(ACTION, |it| sys::cuDeviceGetAttribute(it, which, self.device)) }? == 0 {
            bail!(
                Unavailable,
                "cuda:{ordinal} lets the host touch no managed memory while any kernel runs, so it cannot be shared safely; use `Pinned`"
            );
        }
        // The driver would grant any size, and exhaust the host when it is used.
        if bytes > free {
            bail!(
                OutOfMemory,
                "out of memory on cuda:{ordinal}: {bytes} managed bytes were asked for, and {free} of {total} are free"
            );
        }
        let _current = self.enter()?;
        let flags = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the context is bound, and the driver fills the answer.
        unsafe { query(ACTION, |address| sys::cuMemAllocManaged(address, bytes, flags)) }
    }

    pub fn prefetch(&self, range: Range<u64>, to_device: bool) -> Result<()> {
        let _current = self.enter()?;
        let (bytes, to) = (range.end - range.start, if to_device { self.device } else { HOST });
        // SAFETY: the driver checks the range, and changes no content.
        let status = unsafe { sys::cuMemPrefetchAsync(range.start, bytes as _, to, self.stream()) };
        check(status, "prefetch managed memory")
    }

    /// Copies on this GPU's current stream, at this point in the peer's current stream too.
    ///
    /// # Safety
    /// Each range must be valid for `bytes` on its own GPU.
    pub unsafe fn copy_to_peer(&self, from: u64, peer: &Self, to: u64, bytes: usize) -> Result<()> {
        self.follow(peer)?;
        let _current = self.enter()?;
        // SAFETY: the caller's promise; and both contexts last as long as the process.
        let status = unsafe {
            let mut is_linked = 0;
            let _ = sys::cuDeviceCanAccessPeer(&mut is_linked, self.device, peer.device);
            if is_linked != 0 {
                // It may be enabled already. Without it, the driver stages the copy on the host.
                let _ = sys::cuCtxEnablePeerAccess(peer.context, 0);
            }
            sys::cuMemcpyPeerAsync(to, peer.context, from, self.context, bytes, self.stream())
        };
        check(status, "copy between GPUs")?;
        peer.follow(self)
    }

    /// Makes this GPU's current stream wait for the work on another's.
    fn follow(&self, leader: &Self) -> Result<()> {
        self.join(self.stream() as Handle, leader, leader.stream() as Handle)
    }
}
