//! Sizes launches for the kernels that divide their work with `spread.cuh`.

use crate::{Device, Launch};

/// What a plan needs to know of a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    /// Whether a block is best one thread with a long run of work, as on a CPU core.
    pub serial: bool,
    pub multiprocessors: usize,
    pub shared_bytes: usize,
}

impl Machine {
    pub const H100: Self = Self { serial: false, multiprocessors: 132, shared_bytes: 227 << 10 };

    pub fn of(device: &Device) -> Self {
        Self {
            serial: device.name() == "CPU",
            multiprocessors: device.multiprocessors() as usize,
            shared_bytes: device.max_shared_bytes(),
        }
    }

    /// GPUs with each amount of shared memory that there is, for a bundle to have kernels for all.
    pub fn every_gpu() -> impl Iterator<Item = Self> {
        let with = |kibibytes: usize| Self { shared_bytes: kibibytes << 10, ..Self::H100 };
        [48, 64, 96, 99, 163, 227].into_iter().map(with)
    }

    /// How many of `wanted` blocks, each with `bytes` of shared memory, a multiprocessor holds.
    ///
    /// It has at least 64 KiB. From Ampere on it has 1 KiB more than a block may ask for, and the
    /// driver keeps 1 KiB for each block.
    pub fn resident(&self, wanted: usize, bytes: usize) -> usize {
        let reserved = if self.shared_bytes > 96 << 10 { 1 << 10 } else { 0 };
        let held = (self.shared_bytes.max(64 << 10) + reserved) / (bytes + reserved).max(1);
        if self.serial { wanted } else { held.clamp(1, wanted) }
    }

    /// The size of a block that would have `wanted` threads on a GPU.
    pub fn threads(&self, wanted: usize) -> usize {
        if self.serial { 1 } else { wanted }
    }

    /// A launch of `layers` rows of blocks. Each row shares `items`, about `each` to a GPU thread.
    pub fn spread(&self, items: usize, each: usize, layers: usize) -> Launch {
        let threads = self.threads(256.min(items.max(1).next_multiple_of(32)));
        let blocks = if self.serial {
            (items / (1024 * each)).min((4 * self.multiprocessors).div_ceil(layers))
        } else {
            items.div_ceil(threads * each).min(i32::MAX as usize)
        };
        Launch::new([blocks.max(1) as u32, layers as u32], threads as u32)
    }
}
