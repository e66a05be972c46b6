//! Chooses where a histogram gathers its totals, and how blocks share the values.

use crate::Launch;
use crate::spread::Machine;

/// The tables of `tables.cuh`, in the order of `Method` in `tally.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Counts the 256 values of a byte, and bins those.
    Bytes,
    /// Several copies of each bin in shared memory.
    Copies,
    /// 16-bit counters in shared memory, for one slice of the bins a block.
    Halves,
    /// Atomics on the result, behind a cache for crowded bins.
    Cache,
    /// Atomics on the result, for short rows with too many bins for a table.
    Direct,
    /// One table for several whole rows. It writes every total, where the others add to it.
    Rows,
}

/// The sizes of one histogram. None is zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Problem {
    pub rows: usize,
    pub len: usize,
    pub bins: usize,
    pub value_bytes: usize,
    /// Zero without weights.
    pub weight_bytes: usize,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub method: Method,
    /// The table's copies, its slots, its rows, or the bins of a slice.
    pub size: u32,
    pub launch: Launch,
}

const SHORT_ROW: usize = 128;
/// About as many values, or as many bins, as a block takes of rows that it has to itself.
const ROWS_SHARE: usize = 4096;
/// Copies beyond this would take the memory that caches loads.
const COPIES_BYTES: usize = 64 << 10;
/// Each slice reads all the values, so that more of them lose to atomics on the result.
const MAX_SLICES: usize = 6;
/// Keeps a block's 32-bit counters from wrapping.
const MAX_PART: usize = 1 << 31;

impl Problem {
    pub fn is_weighted(&self) -> bool {
        self.weight_bytes > 0
    }

    /// The size of a bin's counter in shared memory.
    pub fn counter_bytes(&self) -> usize {
        if self.is_weighted() { 8 } else { 4 }
    }

    pub fn plan(&self, machine: &Machine) -> Plan {
        let Self { rows, len, bins, .. } = *self;
        if !machine.serial && rows > 1 && len <= ROWS_SHARE && bins <= ROWS_SHARE {
            let size = (ROWS_SHARE / len.max(bins)).min(rows);
            let blocks = rows.div_ceil(size).min(i32::MAX as usize);
            let launch = Launch::new(blocks as u32, machine.threads(256) as u32);
            let launch = launch.shared_bytes(size * bins * self.counter_bytes());
            return Plan { method: Method::Rows, size: size as u32, launch };
        }
        if len <= SHORT_ROW {
            let launch = machine.spread(rows * len, 4, 1);
            return Plan { method: Method::Direct, size: 0, launch };
        }
        let share = len.min((rows * len).div_ceil(machine.multiprocessors)).max(SHORT_ROW);
        let (method, size, bytes) = self.table(machine, share);
        let slices = if method == Method::Halves { self.bins.div_ceil(size) } else { 1 };

        let loads = (len * self.value_bytes / 64).max(bytes / 128);
        let threads = machine.threads(loads.next_power_of_two().clamp(32, 1024));
        let resident = machine.multiprocessors * (1024 / threads).min(32);
        let worth_a_block = if machine.serial { 1 << 16 } else { threads * 16 }.max(bytes / 8);
        let wanted = if machine.serial { machine.multiprocessors } else { resident };
        // Several waves of blocks even out rows that do not divide among the multiprocessors.
        let waves = if rows > 1 { 4 } else { 1 };
        let parts = (waves * wanted / slices / rows).min(len / worth_a_block);
        let grid = [parts.max(len.div_ceil(MAX_PART)), rows.min(65_535), slices];
        let launch = Launch::new(grid.map(|size| size as u32), threads as u32).shared_bytes(bytes);
        Plan { method, size: size as u32, launch }
    }

    /// The method, its size and its shared bytes, for blocks that see about `share` values each.
    fn table(&self, machine: &Machine, share: usize) -> (Method, usize, usize) {
        let counter = self.counter_bytes();
        let copies = |method, bins: usize| {
            let one = (bins + 1) * counter;
            let room = (COPIES_BYTES.min(machine.shared_bytes) / one).min(share / 16 / bins);
            let copies = 1 << room.clamp(1, machine.threads(32)).ilog2();
            (method, copies, one * copies)
        };
        if self.value_bytes == 1 && !self.is_weighted() {
            return copies(Method::Bytes, 256);
        }
        // Clearing and flushing a table costs as much as counting a few values for each bin.
        let dense = self.bins <= 8 * share;
        if dense && (self.bins + 1) * counter <= machine.shared_bytes {
            return copies(Method::Copies, self.bins);
        }
        let slices = self.bins.div_ceil(machine.shared_bytes / 4 * 2);
        if dense && !self.is_weighted() && slices <= MAX_SLICES {
            let size = self.bins.div_ceil(slices);
            return (Method::Halves, size, size.div_ceil(2) * 4);
        }
        let slots = (share / 4).min(2048);
        (Method::Cache, slots, (counter + 4) * slots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_suits_the_bins_and_fits_the_device() {
        let problem = Problem { rows: 1, len: 1 << 28, bins: 1, value_bytes: 4, weight_bytes: 0 };
        for (problem, expected) in [
            (Problem { value_bytes: 1, bins: 1 << 20, ..problem }, Method::Bytes),
            (Problem { bins: 58_111, ..problem }, Method::Copies),
            (Problem { bins: 58_112, ..problem }, Method::Halves),
            (Problem { bins: 2 * 116_224, ..problem }, Method::Halves),
            (Problem { bins: 58_112, weight_bytes: 4, ..problem }, Method::Cache),
            (Problem { bins: 50_000, len: 1000, ..problem }, Method::Cache),
            (Problem { bins: 1 << 24, ..problem }, Method::Cache),
        ] {
            let (method, _, bytes) = problem.table(&Machine::H100, problem.len / 132 + SHORT_ROW);
            assert_eq!(method, expected, "{problem:?}");
            assert!(bytes <= Machine::H100.shared_bytes, "{problem:?}");
        }
    }
}
