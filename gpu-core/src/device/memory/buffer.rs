//! Shares in device memory.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::pool::{COUNTERS, size_class};
use crate::device::alarms::SharedTaint;
use crate::device::streams::history::{Access, History};
use crate::device::streams::scope;
use crate::device::streams::timeline::UPCOMING;
use crate::device::{Device, Mapped};
use crate::element::ElementType;
use crate::error::{ErrorKind, Result, bail};

/// A share in one allocation. The last share to drop returns it to the pool.
#[derive(Clone)]
pub(crate) struct Buffer(ManuallyDrop<Arc<Block>>);

/// The pool keeps whole `Arc`s, so a reused block costs no host allocation either.
pub(in crate::device) struct Block {
    device: Device,
    address: u64,
    /// What the library has allocated, and must free. It may be 0.
    pub bytes: usize,
    origin: Origin,
    /// What the array that it serves has of that, if it serves one.
    array_bytes: AtomicUsize,
    taint: SharedTaint,
    pub history: History,
}

enum Origin {
    /// The pool's free list for this size class.
    Pooled(usize),
    /// An allocation of its own, or no memory at all.
    Single,
    /// The stand-in for an alarm with this message, which no borrow protects.
    Alarm(&'static str),
    Managed,
    /// Something else, which is dropped once all work on the memory has ended.
    Owner(Box<dyn Any + Send + Sync>),
    /// Someone else's for a limited time. The lender sees to it that work ends in time.
    Borrowed,
}

impl Buffer {
    /// The number of `u32` in [`Self::counters`].
    pub const COUNTERS: usize = 16_384;

    /// Room for `count` items of `size` bytes, with unspecified content.
    ///
    /// The work that the caller queues next on its current stream may write it.
    pub fn new(device: &Device, count: usize, size: usize) -> Result<Self> {
        let bytes = total_bytes(device, count, size)?;
        if device.is_recording() && bytes > 0 {
            // Safe code can read such an array before any replay has written it.
            let make = || Self::outside_recording(device, bytes)?.cleared();
            return Self::temporary(device, size_class(bytes).0, make);
        }
        let buffer = Self::outside_recording(device, bytes)?;
        if bytes == 0 {
            // It has no memory to share, but each replay must find it untainted.
            scope::recording(device, |recording| recording.adopt(&buffer));
        }
        Ok(buffer)
    }

    /// As [`Self::new`], for elements that a kernel will write and the host may read.
    #[inline]
    pub fn for_elements(device: &Device, count: usize, element: &ElementType) -> Result<Self> {
        let buffer = Self::new(device, count, element.size)?;
        buffer.0.array_bytes.store(count * element.size, Ordering::Relaxed);
        // Kernels leave padding unwritten, which compute-sanitizer would report at each read-back.
        let is_watched = device.0.pool.capacity == 0 && device.is_gpu();
        if is_watched && count > 0 && element.has_padding() { buffer.cleared() } else { Ok(buffer) }
    }

    /// As [`Self::new`], but no graph that is being recorded hears of it.
    #[inline]
    pub fn outside_recording(device: &Device, bytes: usize) -> Result<Self> {
        device.backend().health()?;
        if bytes == 0 {
            return Ok(Self::of(device, 0, 0, Origin::Single));
        }
        let (class, rounded) = size_class(bytes);
        if rounded > device.0.pool.capacity {
            return Self::allocate(device, bytes, Origin::Single);
        }
        if let Some(buffer) = Self::reuse(device, class) {
            return buffer;
        }
        match Self::allocate(device, rounded, Origin::Pooled(class)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                Self::allocate(device, bytes, Origin::Single)
            }
            result => result,
        }
    }

    /// Counters that are all zero. The kernel that uses them must leave them so.
    pub fn counters(device: &Device) -> Result<Self> {
        device.backend().health()?;
        let make = || {
            Self::reuse(device, COUNTERS).unwrap_or_else(|| {
                let bytes = Self::COUNTERS * size_of::<u32>();
                Self::allocate(device, bytes, Origin::Pooled(COUNTERS))?.cleared()
            })
        };
        if device.is_recording() { Self::temporary(device, COUNTERS, make) } else { make() }
    }

    /// Zeroed memory that the host can reach too.
    pub fn managed(device: &Device, count: usize, size: usize) -> Result<Self> {
        match total_bytes(device, count, size)? {
            0 => Ok(Self::of(device, 0, 0, Origin::Managed)),
            bytes => {
                let buffer = Self::allocate(device, bytes, Origin::Managed)?;
                buffer.0.array_bytes.store(bytes, Ordering::Relaxed);
                buffer.cleared()
            }
        }
    }

    /// The stand-in for an alarm. Its memory lasts as long as the process.
    pub(in crate::device) fn for_alarm(device: &Device, message: &'static str) -> Result<Self> {
        let memory = ManuallyDrop::new(Mapped::new(device)?);
        Ok(Self::of(device, memory.address(), 0, Origin::Alarm(message)))
    }

    /// Refers to memory that `owner` keeps, and that the current stream may still be writing.
    pub fn owned_by(device: &Device, address: u64, owner: impl Any + Send + Sync) -> Result<Self> {
        Self::of(device, address, 0, Origin::Owner(Box::new(owner))).claimed()
    }

    /// Refers to memory that the caller keeps, and that the current stream may still be writing.
    #[inline]
    pub fn borrowed(device: &Device, address: u64) -> Self {
        let history = History::lent_in(scope::timeline(device));
        Self::with_history(device, address, 0, Origin::Borrowed, history)
    }

    /// A buffer that the graph which is being recorded keeps.
    #[cold]
    fn temporary(device: &Device, class: usize, make: impl Fn() -> Result<Self>) -> Result<Self> {
        if let Some(Some(buffer)) = scope::recording(device, |recording| recording.reuse(class)) {
            return Ok(buffer);
        }
        let buffer = make()?;
        scope::recording(device, |recording| recording.adopt(&buffer));
        Ok(buffer)
    }

    #[inline]
    fn reuse(device: &Device, class: usize) -> Option<Result<Self>> {
        let block = device.0.pool.take(class, scope::timeline(device))?;
        Some(Self(ManuallyDrop::new(block)).claimed())
    }

    fn allocate(device: &Device, bytes: usize, origin: Origin) -> Result<Self> {
        let address = device.0.pool.allocate(device, bytes, matches!(origin, Origin::Managed))?;
        Self::of(device, address, bytes, origin).claimed()
    }

    fn of(device: &Device, address: u64, bytes: usize, origin: Origin) -> Self {
        Self::with_history(device, address, bytes, origin, History::default())
    }

    #[inline]
    fn with_history(
        device: &Device,
        address: u64,
        bytes: usize,
        origin: Origin,
        history: History,
    ) -> Self {
        let (device, (array_bytes, taint)) = (device.clone(), Default::default());
        let block = Block { device, address, bytes, origin, array_bytes, taint, history };
        Self(ManuallyDrop::new(Arc::new(block)))
    }

    /// Orders the current stream after the last owner's work, and expects it to write.
    #[inline]
    fn claimed(self) -> Result<Self> {
        let timeline = scope::timeline(self.device());
        self.history().prepare(self.device(), timeline, Access::Write)?;
        self.history().note(timeline, Access::Write, UPCOMING);
        Ok(self)
    }

    /// Zeroes a buffer that was just allocated.
    fn cleared(self) -> Result<Self> {
        // SAFETY: the range is allocated, and nothing else refers to it.
        match unsafe { self.device().backend().zero(self.address(), self.0.bytes) } {
            Ok(()) => Ok(self),
            Err(error) => {
                self.discard();
                Err(error)
            }
        }
    }

    /// Zeroes [counters](Self::counters) again, on a device whose work has all ended.
    pub(in crate::device) fn reset_if_counters(&self) {
        if self.size_class() == Some(COUNTERS) {
            // SAFETY: the block has this size, and no kernel is using it.
            let _ = unsafe { self.device().backend().zero(self.address(), self.0.bytes) };
        }
    }

    /// Drops the buffer without offering it for reuse.
    pub fn discard(mut self) {
        if let Some(block) = Arc::get_mut(&mut self.0) {
            block.origin = Origin::Single;
        }
    }

    /// Drops the buffer and leaves the memory allocated. Returns its owner, if it is not the library's.
    pub(in crate::device) fn disown(mut self) -> Result<Option<Box<dyn Any + Send + Sync>>> {
        let Some(block) = Arc::get_mut(&mut self.0) else {
            bail!(Argument, "a graph or a transfer holds this array; drop that first");
        };
        block.device.0.pool.write_off(std::mem::take(&mut block.bytes));
        match std::mem::replace(&mut block.origin, Origin::Single) {
            Origin::Owner(owner) => Ok(Some(owner)),
            _ => Ok(None),
        }
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    pub fn is_managed(&self) -> bool {
        matches!(self.0.origin, Origin::Managed)
    }

    /// The message of the alarm that it stands for, if it does.
    #[inline]
    pub fn alarm_message(&self) -> Option<&'static str> {
        if let Origin::Alarm(message) = self.0.origin { Some(message) } else { None }
    }

    /// Whether this many distinct bytes of it are all that its array has.
    pub fn is_covered_by(&self, bytes: usize) -> bool {
        bytes > 0 && bytes == self.0.array_bytes.load(Ordering::Relaxed)
    }

    pub(in crate::device) fn is_borrowed(&self) -> bool {
        matches!(self.0.origin, Origin::Borrowed)
    }

    pub(in crate::device) fn size_class(&self) -> Option<usize> {
        if let Origin::Pooled(class) = self.0.origin { Some(class) } else { None }
    }

    pub(in crate::device) fn is_only_share(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// A number that all the shares in one allocation have, and no others.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    #[inline]
    pub(in crate::device) fn history(&self) -> &History {
        &self.0.history
    }

    pub fn is_tainted(&self) -> bool {
        !self.0.taint.is_empty()
    }

    #[inline]
    pub(in crate::device) fn taint(&self) -> &SharedTaint {
        &self.0.taint
    }
}

fn total_bytes(device: &Device, count: usize, size: usize) -> Result<usize> {
    let Some(bytes) = count.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize) else {
        bail!(
            OutOfMemory,
            "out of memory on {device}: the size of {count} elements of {size} bytes overflows"
        );
    };
    Ok(bytes)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let class = self.size_class();
        // SAFETY: the field is not used again.
        let mut block = unsafe { ManuallyDrop::take(&mut self.0) };
        if let Some(class) = class
            && Arc::strong_count(&block) == 1
            && let Some(only) = Arc::get_mut(&mut block)
        {
            only.taint.clear();
            *only.history.is_split.get_mut() = false;
            only.device.0.pool.put(class, block);
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.bytes == 0 && !matches!(self.origin, Origin::Owner(_)) {
            return;
        }
        // This fails only after a fault, which every later call reports too.
        if self.history.finish(&self.device, Access::Write).is_err() {
            std::mem::forget(std::mem::replace(&mut self.origin, Origin::Single));
        } else if self.bytes > 0 {
            // SAFETY: this block owns the allocation, no share in it is left, and its work has ended.
            unsafe { self.device.0.pool.free(&self.device, self.address, self.bytes) };
        } else {
            let _current = self.device.enter();
            self.origin = Origin::Single;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_reused_only_after_its_last_share_drops() -> Result<()> {
        let device = Device::cpu()?;
        let first = Buffer::new(&device, 777_777, 1)?;
        let (address, share) = (first.address(), first.clone());
        drop(first);
        let second = Buffer::new(&device, 777_777, 1)?;
        assert_ne!(second.address(), address);
        drop(share);
        assert_eq!(Buffer::new(&device, 777_700, 1)?.address(), address);
        Ok(())
    }
}
