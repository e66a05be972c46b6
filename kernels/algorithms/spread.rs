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
    pub fn of(device: &Device) -> Self {
        Self {
            serial: device.name() == "CPU",
            multiprocessors: device.multiprocessors() as usize,
            shared_bytes: device.max_shared_bytes(),
        }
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

#[cfg(test)]
impl Machine {
    pub const H100: Self = Self { serial: false, multiprocessors: 132, shared_bytes: 227 << 10 };
}
