//! Chooses where a histogram gathers its totals, and how blocks share the values.

use crate::Launch;
use crate::algorithms::spread::Machine;

/// The tables of `tables.cuh`, in the order of `Method` there.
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
    /// Sums of weights with copies of the crowded bins alone, for one slice of the bins a block.
    Sums,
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

/// What a block keeps in shared memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Table {
    pub method: Method,
    /// The bins of a slice, or the rows of a block for [`Method::Rows`].
    pub span: usize,
    /// The copies or the slots.
    pub size: usize,
    pub bytes: usize,
}

impl Table {
    pub fn copies(method: Method, bins: usize, copies: usize, counter_bytes: usize) -> Self {
        Self { method, span: bins, size: copies, bytes: (bins + 1) * copies * counter_bytes }
    }

    pub fn halves(span: usize) -> Self {
        Self { method: Method::Halves, span, size: 0, bytes: span.div_ceil(2) * 4 }
    }

    /// It has as many slots for crowded bins as `room` bytes allow, within reason.
    pub fn sums(span: usize, room: usize) -> Self {
        const PAIR_BYTES: usize = 2 * 32 * 8 + 4;
        let sums = 8 * span;
        let pairs = (room.saturating_sub(sums) / PAIR_BYTES).clamp(32, 128);
        Self { method: Method::Sums, span, size: 2 * pairs, bytes: sums + PAIR_BYTES * pairs }
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    pub table: Table,
    /// How many times each value is read.
    pub slices: usize,
    pub launch: Launch,
}

const SHORT_ROW: usize = 128;
/// About as many values, or as many bins, as a block takes of rows that it has to itself.
const ROWS_SHARE: usize = 4096;
/// Copies beyond this would take the memory that caches loads.
const COPIES_BYTES: usize = 64 << 10;
/// Sums of weights need copies more than counts do. With fewer, crowded bins need their own.
const FEWEST_WEIGHTED_COPIES: usize = 8;
/// Each slice reads all the values, so that more of them lose to atomics on the result.
const MAX_SLICES: usize = 6;
/// The slice with the crowded bins does most of the slow adds, with only its share of a GPU.
const MAX_WEIGHTED_SLICES: usize = 2;
/// Keeps a block's 32-bit counters from wrapping.
const MAX_PART: usize = 1 << 31;
/// The threads that a plan counts on in each multiprocessor, and the blocks that any one holds.
const RESIDENT_THREADS: usize = 1024;
const RESIDENT_BLOCKS: usize = 16;

/// At least `wanted` threads, and enough to fill a multiprocessor that holds few tables of `bytes`.
fn block_size(machine: &Machine, wanted: usize, bytes: usize) -> usize {
    let least = RESIDENT_THREADS.div_ceil(machine.resident(32, bytes));
    machine.threads(wanted.max(least).next_power_of_two().min(RESIDENT_THREADS))
}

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
        if let Some(plan) = self.whole_rows(machine) {
            return plan;
        }
        if len <= SHORT_ROW {
            let table = Table { method: Method::Direct, span: bins, size: 0, bytes: 0 };
            return Plan { table, slices: 1, launch: machine.spread(rows * len, 4, 1) };
        }
        let share = len.min((rows * len).div_ceil(machine.multiprocessors)).max(SHORT_ROW);
        let table @ Table { method, span, bytes, .. } = self.table(machine, share);
        let slices = if method == Method::Bytes { 1 } else { bins.div_ceil(span) };

        let loads = (len * self.value_bytes / 64).max(bytes / 128);
        let threads = block_size(machine, loads.max(32), bytes);
        let resident = machine.multiprocessors * (RESIDENT_THREADS / threads).min(RESIDENT_BLOCKS);
        let worth_a_block = if machine.serial { 1 << 16 } else { threads * 16 }.max(bytes / 8);
        let wanted = if machine.serial { machine.multiprocessors } else { resident };
        // Several waves of blocks even out rows that do not divide among the multiprocessors.
        let waves = if rows > 1 { 4 } else { 1 };
        let parts = (waves * wanted / slices / rows).min(len / worth_a_block);
        let grid = [parts.max(len.div_ceil(MAX_PART)), rows.min(65_535), slices];
        let launch = Launch::new(grid.map(|size| size as u32), threads as u32).shared_bytes(bytes);
        Plan { table, slices, launch }
    }

    /// The plan that gives each block whole rows, if they are short and fill the machine.
    fn whole_rows(&self, machine: &Machine) -> Option<Plan> {
        let Self { rows, len, bins, .. } = *self;
        let are_small = rows > 1 && len.max(bins) <= ROWS_SHARE;
        // In longer rows the totals cost little, and copies of the bins are worth more.
        let are_many = rows >= 4 * machine.multiprocessors && len <= ROWS_SHARE.max(16 * bins);
        if machine.serial || !(are_small || are_many) {
            return None;
        }
        let span = (ROWS_SHARE / len.max(bins)).clamp(1, rows);
        let copies = if self.is_weighted() { (len / bins / 2).clamp(1, 32) } else { 1 };
        let table =
            Table::copies(Method::Rows, span * bins, 1 << copies.ilog2(), self.counter_bytes());
        let threads = block_size(machine, (table.bytes / 160).max(256), table.bytes);
        let launch = Launch::new(rows.div_ceil(span).min(i32::MAX as usize) as u32, threads as u32);
        let plan = Plan {
            table: Table { span, ..table },
            slices: 1,
            launch: launch.shared_bytes(table.bytes),
        };
        (table.bytes <= machine.shared_bytes).then_some(plan)
    }

    /// The table for blocks that see about `share` values each.
    fn table(&self, machine: &Machine, share: usize) -> Table {
        let (bins, counter, room) = (self.bins, self.counter_bytes(), machine.shared_bytes);
        let copies = |method, bins: usize| {
            let (room, uses) = match self.is_weighted() && !machine.serial {
                true => (room / 8 * 7, 2),
                false => (room.min(COPIES_BYTES), 16),
            };
            let most = (room / ((bins + 1) * counter)).min(share / uses / bins);
            Table::copies(method, bins, 1 << most.clamp(1, machine.threads(32)).ilog2(), counter)
        };
        if self.value_bytes == 1 && !self.is_weighted() {
            return copies(Method::Bytes, 256);
        }
        let slots = (share / 4).min(2048);
        let cache =
            Table { method: Method::Cache, span: bins, size: slots, bytes: (counter + 4) * slots };
        // Clearing and flushing a table costs as much as counting a few values for each bin.
        if bins > 8 * share {
            return cache;
        }
        let plain = copies(Method::Copies, bins);
        let crowds = self.is_weighted() && !machine.serial && plain.size < FEWEST_WEIGHTED_COPIES;
        if plain.bytes <= room && !(crowds && share > ROWS_SHARE) {
            return plain;
        }
        let sliced = |slices| match self.is_weighted() {
            true => Table::sums(bins.div_ceil(slices), room.min(8 * bins + share)),
            false => Table::halves(bins.div_ceil(slices)),
        };
        let most =
            if self.is_weighted() && !machine.serial { MAX_WEIGHTED_SLICES } else { MAX_SLICES };
        (1..=most).map(sliced).find(|table| table.bytes <= room).unwrap_or(cache)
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
            (Problem { bins: 1000, weight_bytes: 4, ..problem }, Method::Copies),
            (Problem { bins: 10_000, weight_bytes: 4, ..problem }, Method::Sums),
            (Problem { bins: 50_000, weight_bytes: 4, ..problem }, Method::Sums),
            (Problem { bins: 1 << 20, weight_bytes: 4, ..problem }, Method::Cache),
            (Problem { rows: 1 << 24, len: 16, bins: 16, ..problem }, Method::Rows),
            (Problem { rows: 1000, len: 50_000, bins: 50_000, ..problem }, Method::Rows),
            (Problem { rows: 1000, len: 16, bins: 60_000, ..problem }, Method::Direct),
            (Problem { bins: 50_000, len: 1000, ..problem }, Method::Cache),
            (Problem { bins: 1 << 24, ..problem }, Method::Cache),
        ] {
            let Table { method, bytes, .. } = problem.plan(&Machine::H100).table;
            assert_eq!(method, expected, "{problem:?}");
            assert!(bytes <= Machine::H100.shared_bytes, "{problem:?}");
        }
    }

    #[test]
    fn the_tables_leave_room_for_the_threads_on_every_card() {
        for machine in Machine::every_gpu() {
            for bytes in (0..=machine.shared_bytes).step_by(500) {
                let blocks = RESIDENT_THREADS / block_size(&machine, 32, bytes);
                assert_eq!(machine.resident(blocks, bytes), blocks, "{bytes} on {machine:?}");
            }
        }
        let t4 = Machine { shared_bytes: 64 << 10, ..Machine::H100 };
        assert_eq!([t4, Machine::H100].map(|it| block_size(&it, 256, 30_000)), [512, 256]);
    }
}
