//! The pool that hands freed blocks out again, and the account of a device's memory.
//!
//! A block can be reused while its last kernel is still queued, as its history orders the next one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::buffer::Block;
use crate::device::streams::timeline::Timeline;
use crate::device::{Device, select};
use crate::error::{ErrorKind, Result, bail};

/// The state of a device's memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// All that the device has.
    pub total: usize,
    /// What no program has taken. The pool's blocks count as taken.
    pub free: usize,
    /// What arrays and graphs hold, with each size rounded up by at most an eighth, and to 512.
    pub used: usize,
    /// What the pool keeps for reuse.
    pub pooled: usize,
    /// The most that `used` and `pooled` have been together.
    pub peak: usize,
    /// What [`Device::set_memory_limit`] has set.
    pub limit: Option<usize>,
}

impl Device {
    /// How much memory the device has, and how much of it this library holds.
    pub fn memory(&self) -> Result<Memory> {
        let (pool, (free, total)) = (&self.0.pool, self.backend().memory()?);
        let pooled = pool.lists().bytes;
        Ok(Memory {
            total,
            free,
            used: pool.held.load(Relaxed).saturating_sub(pooled),
            pooled,
            peak: pool.peak.load(Relaxed),
            limit: Some(pool.limit.load(Relaxed)).filter(|&limit| limit != usize::MAX),
        })
    }

    /// Caps the bytes that this library holds on the device, or lifts the cap.
    ///
    /// An allocation past the cap empties the pool first, and is an `Err` if that is not enough.
    pub fn set_memory_limit(&self, bytes: Option<usize>) {
        let (pool, limit) = (&self.0.pool, bytes.unwrap_or(usize::MAX));
        pool.limit.store(limit, Relaxed);
        if pool.held.load(Relaxed) > limit {
            self.trim_memory();
        }
    }

    /// Gives the pool's unused blocks back to the system, once the work on them has ended.
    pub fn trim_memory(&self) {
        let lists = std::mem::take(&mut *self.0.pool.lists());
        drop(lists);
    }
}

/// Freed blocks, on one free list for each size class.
pub(in crate::device) struct Pool {
    /// How much freed memory it may keep.
    pub capacity: usize,
    lists: Mutex<FreeLists>,
    held: AtomicUsize,
    peak: AtomicUsize,
    limit: AtomicUsize,
    /// What has been asked of the system since the last look at its free memory.
    unwatched: AtomicUsize,
}

/// A look at the free memory costs as much as an allocation, so small ones share it.
const BYTES_BETWEEN_LOOKS: usize = 4 << 20;
/// Little is free when less than one part in this many is.
const SCARCE_PARTS: usize = 16;

#[derive(Default)]
struct FreeLists {
    by_class: Vec<Vec<Arc<Block>>>,
    bytes: usize,
}

/// The class of blocks that are all zero whenever no kernel is using them.
pub(in crate::device) const COUNTERS: usize = 0;

/// Rounds up to one of eight sizes for each power of two, and numbers that size from 1.
pub(in crate::device) fn size_class(bytes: usize) -> (usize, usize) {
    let last = bytes.max(512) - 1;
    let shift = last.ilog2() - 3;
    let steps = (last >> shift) + 1;
    ((shift as usize - 5) * 8 + steps - 15, steps << shift)
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        // Exact, unpooled allocations let compute-sanitizer see every overrun.
        let capacity = if select::switch("KERNELSMITH_NO_POOL") { 0 } else { capacity };
        let (lists, held, peak, unwatched) = Default::default();
        Self { capacity, lists, held, peak, unwatched, limit: AtomicUsize::new(usize::MAX) }
    }

    fn lists(&self) -> MutexGuard<'_, FreeLists> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Prefers a block that `timeline` can use without waiting for another, and else takes the oldest.
    #[inline]
    pub fn take(&self, class: usize, timeline: &Timeline) -> Option<Arc<Block>> {
        let mut lists = self.lists();
        let blocks = lists.by_class.get_mut(class).filter(|blocks| !blocks.is_empty())?;
        let place = blocks.iter().rposition(|block| block.history.is_only_on(timeline));
        let block = blocks.remove(place.unwrap_or(0));
        lists.bytes -= block.bytes;
        Some(block)
    }

    pub fn put(&self, class: usize, block: Arc<Block>) {
        if block.bytes > self.capacity || self.held.load(Relaxed) > self.limit.load(Relaxed) {
            return;
        }
        let mut lists = self.lists();
        // A full pool starts afresh, so that sizes no longer in use cannot crowd out those that are.
        let is_full = lists.bytes + block.bytes > self.capacity;
        let evicted = is_full.then(|| std::mem::take(&mut *lists));
        if lists.by_class.len() <= class {
            lists.by_class.resize_with(class + 1, Vec::new);
        }
        lists.bytes += block.bytes;
        lists.by_class[class].push(block);
        drop(lists);
        drop(evicted);
    }

    /// Asks the system for memory.
    pub fn allocate(&self, device: &Device, bytes: usize, is_managed: bool) -> Result<u64> {
        if self.would_leave_little(device, bytes) {
            device.trim_memory();
        }
        device.with_room(|| {
            let limit = self.limit.load(Relaxed);
            let grow = |held: usize| held.checked_add(bytes).filter(|&total| total <= limit);
            let before = match self.held.fetch_update(Relaxed, Relaxed, grow) {
                Ok(before) => before,
                Err(held) => bail!(
                    OutOfMemory,
                    "out of memory on {device}: {bytes} bytes were asked for, {held} are in use, and `set_memory_limit` allows {limit}"
                ),
            };
            let backend = device.backend();
            let address =
                if is_managed { backend.allocate_managed(bytes) } else { backend.allocate(bytes) };
            match address {
                Ok(_) => self.peak.fetch_max(before + bytes, Relaxed),
                Err(_) => self.held.fetch_sub(bytes, Relaxed),
            };
            address
        })
    }

    /// Whether the pool should make way for an allocation. Windows, WSL and Jetson refuse none, and
    /// spill into the host's memory instead.
    fn would_leave_little(&self, device: &Device, bytes: usize) -> bool {
        let counted = bytes.min(BYTES_BETWEEN_LOOKS);
        if self.unwatched.fetch_add(counted, Relaxed) + counted < BYTES_BETWEEN_LOOKS {
            return false;
        }
        self.unwatched.store(0, Relaxed);
        let is_scarce =
            |(free, total): (usize, usize)| free.saturating_sub(bytes) < total / SCARCE_PARTS;
        let has_blocks = self.lists().bytes > 0;
        has_blocks && device.backend().memory().is_ok_and(is_scarce)
    }

    /// # Safety
    /// As for [`Backend::free`](crate::device::Backend::free).
    pub unsafe fn free(&self, device: &Device, address: u64, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { device.backend().free(address, bytes) };
        self.write_off(bytes);
    }

    /// Stops counting an allocation.
    pub fn write_off(&self, bytes: usize) {
        self.held.fetch_sub(bytes, Relaxed);
    }
}

impl Device {
    /// Tries again with an empty pool if `allocate` runs out of memory.
    #[inline]
    pub(crate) fn with_room<R>(&self, allocate: impl Fn() -> Result<R>) -> Result<R> {
        match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.trim_memory();
                allocate()
            }
            result => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::Program;
    use crate::device::{Backend, Buffer, Class, Function, Properties};

    const MEBIBYTE: usize = 1 << 20;
    const CARD_BYTES: usize = 1024 * MEBIBYTE;

    /// A card that grants every allocation, and counts their bytes.
    struct Spilling(Arc<AtomicUsize>);

    impl Backend for Spilling {
        fn allocate(&self, bytes: usize) -> Result<u64> {
            Ok(256 + self.0.fetch_add(bytes, Relaxed) as u64)
        }

        unsafe fn free(&self, _: u64, bytes: usize) {
            self.0.fetch_sub(bytes, Relaxed);
        }

        fn memory(&self) -> Result<(usize, usize)> {
            Ok((CARD_BYTES.saturating_sub(self.0.load(Relaxed)), CARD_BYTES))
        }

        fn synchronize(&self) -> Result<()> {
            Ok(())
        }

        fn allocate_mapped(&self, _: usize) -> Result<(*mut u8, u64)> {
            unreachable!("nothing runs")
        }

        unsafe fn upload(&self, _: *const u8, _: u64, _: usize) -> Result<()> {
            unreachable!("nothing runs")
        }

        unsafe fn download(&self, _: u64, _: *mut u8, _: usize) -> Result<()> {
            unreachable!("nothing runs")
        }

        unsafe fn zero(&self, _: u64, _: usize) -> Result<()> {
            unreachable!("nothing runs")
        }

        fn load(&'static self, _: &Program) -> Result<Box<dyn Function>> {
            unreachable!("nothing runs")
        }
    }

    #[test]
    fn the_pool_yields_before_a_card_spills() -> Result<()> {
        for (count, each) in [(1, 768 * MEBIBYTE), (3, 256 * MEBIBYTE), (3000, MEBIBYTE / 4)] {
            let taken = Arc::new(AtomicUsize::new(0));
            let properties = Properties {
                class: Class::Cpu,
                name: "spilling".into(),
                multiprocessors: 1,
                threads_per_multiprocessor: 1,
                max_shared_bytes: 0,
                pool_bytes: CARD_BYTES / 2,
            };
            let device = Device::open(properties, Box::new(Spilling(taken.clone())));
            drop(Buffer::new(&device, 448, MEBIBYTE)?);
            let _roomy = Buffer::new(&device, 64, MEBIBYTE)?;
            assert_eq!(device.memory()?.pooled, device.0.pool.capacity.min(448 * MEBIBYTE));

            let mut arrays = Vec::new();
            for _ in 0..count {
                arrays.push(Buffer::new(&device, each, 1)?);
                assert!(taken.load(Relaxed) <= CARD_BYTES, "{} of {each} bytes", arrays.len());
            }
        }
        Ok(())
    }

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
}
