//! Device memory, and the pool that hands freed blocks out again.
//!
//! A device runs its work in order, so a block can be reused while its last kernel is still queued.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::alarm::{self, AlarmSlot, Watch};
use super::{Device, select};
use crate::error::{ErrorKind, Result, bail};

/// A share in one allocation. The last share to drop returns it to the pool.
#[derive(Clone)]
pub(crate) struct Buffer(ManuallyDrop<Arc<Block>>);

/// The pool keeps whole `Arc`s, so a reused block costs no host allocation either.
struct Block {
    device: Device,
    address: u64,
    /// What was allocated. A block of 0 bytes owns nothing.
    bytes: usize,
    shelf: Option<usize>,
    watch: Watch,
}

/// Freed blocks, on one shelf for each size.
pub(super) struct Pool {
    limit: usize,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    shelves: Vec<Vec<Arc<Block>>>,
    bytes: usize,
}

/// The shelf of blocks that are all zero whenever no kernel is using them.
const COUNTERS: usize = 0;

/// Rounds up to one of eight sizes for each power of two, and numbers that size from 1.
fn size_class(bytes: usize) -> (usize, usize) {
    let last = bytes.max(512) - 1;
    let shift = last.ilog2() - 3;
    let steps = (last >> shift) + 1;
    ((shift as usize - 5) * 8 + steps - 15, steps << shift)
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        // Exact, unpooled allocations let compute-sanitizer see every overrun.
        let limit = if select::switch("KERNELSMITH_NO_POOL") { 0 } else { limit };
        Self { limit, stock: Mutex::default() }
    }

    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, shelf: usize) -> Option<Buffer> {
        let mut stock = self.stock();
        let block = stock.shelves.get_mut(shelf)?.pop()?;
        stock.bytes -= block.bytes;
        Some(Buffer(ManuallyDrop::new(block)))
    }

    fn put(&self, shelf: usize, block: Arc<Block>) {
        let mut stock = self.stock();
        // A full pool starts afresh, so that sizes no longer in use cannot crowd out those that are.
        let evicted = (stock.bytes + block.bytes > self.limit).then(|| std::mem::take(&mut *stock));
        if stock.shelves.len() <= shelf {
            stock.shelves.resize_with(shelf + 1, Vec::new);
        }
        stock.bytes += block.bytes;
        stock.shelves[shelf].push(block);
        drop(stock);
        drop(evicted);
    }

    /// Gives every unused block back to the system.
    fn trim(&self) {
        let stock = std::mem::take(&mut *self.stock());
        drop(stock);
    }
}

impl Buffer {
    /// The number of `u32` in [`Self::counters`].
    pub const COUNTERS: usize = 16_384;

    /// Room for `count` items of `size` bytes, with unspecified content.
    pub fn new(device: &Device, count: usize, size: usize) -> Result<Self> {
        let Some(bytes) = count.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize)
        else {
            bail!(
                OutOfMemory,
                "out of memory on {device}: the size of {count} elements of {size} bytes overflows"
            );
        };
        if bytes == 0 {
            return Ok(Self::unowned(device, 0));
        }
        let (shelf, rounded) = size_class(bytes);
        let pool = &device.0.pool;
        if rounded > pool.limit {
            return Self::allocate(device, bytes, None);
        }
        match pool.take(shelf).map_or_else(|| Self::allocate(device, rounded, Some(shelf)), Ok) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                Self::allocate(device, bytes, None)
            }
            result => result,
        }
    }

    /// Counters that are all zero. The kernel that uses them must leave them so.
    pub fn counters(device: &Device) -> Result<Self> {
        let pool = &device.0.pool;
        if let Some(buffer) = pool.take(COUNTERS) {
            return Ok(buffer);
        }
        let bytes = Self::COUNTERS * size_of::<u32>();
        let buffer = Self::allocate(device, bytes, (bytes <= pool.limit).then_some(COUNTERS))?;
        // SAFETY: the block was just allocated with this size.
        match unsafe { device.backend().zero(buffer.address(), bytes) } {
            Ok(()) => Ok(buffer),
            Err(error) => {
                buffer.discard();
                Err(error)
            }
        }
    }

    /// Refers to memory that something else keeps alive.
    pub fn unowned(device: &Device, address: u64) -> Self {
        Self::of(device, address, 0, None)
    }

    fn allocate(device: &Device, bytes: usize, shelf: Option<usize>) -> Result<Self> {
        let address = device.backend().allocate(bytes).or_else(|error| {
            if error.kind() != ErrorKind::OutOfMemory {
                return Err(error);
            }
            device.0.pool.trim();
            device.backend().allocate(bytes)
        })?;
        Ok(Self::of(device, address, bytes, shelf))
    }

    fn of(device: &Device, address: u64, bytes: usize, shelf: Option<usize>) -> Self {
        let block =
            Block { device: device.clone(), address, bytes, shelf, watch: Watch::default() };
        Self(ManuallyDrop::new(Arc::new(block)))
    }

    /// Drops the buffer without offering it for reuse.
    pub fn discard(mut self) {
        if let Some(block) = Arc::get_mut(&mut self.0) {
            block.shelf = None;
        }
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// The alarm that says whether the content can be trusted.
    pub fn alarm(&self) -> Option<&'static AlarmSlot> {
        self.0.watch.get()
    }

    pub fn watch(&self, alarm: &'static AlarmSlot) {
        self.0.watch.set(Some(alarm));
    }

    /// Waits for the device and copies to the host, unless a kernel has raised an alarm.
    ///
    /// # Safety
    /// `from` must lie in this buffer, and both ranges must be valid for `bytes`.
    pub unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        let backend = self.device().backend();
        // SAFETY: the caller's promise.
        if bytes == 0 {
            backend.synchronize()
        } else {
            unsafe { backend.download(from, to, bytes) }
        }?;
        let alarm = self.alarm();
        self.0.watch.set(None);
        alarm::report(self.device(), alarm)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut block = unsafe { ManuallyDrop::take(&mut self.0) };
        if let Some(shelf) = block.shelf
            && Arc::strong_count(&block) == 1
            && let Some(only) = Arc::get_mut(&mut block)
        {
            only.watch = Watch::default();
            only.device.0.pool.put(shelf, block);
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: this block owns the allocation, and no share in it is left.
            unsafe { self.device.backend().free(self.address, self.bytes) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_classes_are_tight_and_distinct() {
        let mut previous = size_class(1);
        assert_eq!(previous, (1, 512));
        while previous.1 < 1 << 62 {
            let next = size_class(previous.1 + 1);
            assert_eq!(next.0, previous.0 + 1);
            assert!(next.1 > previous.1 && next.1 - previous.1 <= previous.1 / 8);
            assert_eq!(size_class(next.1), next);
            previous = next;
        }
    }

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
