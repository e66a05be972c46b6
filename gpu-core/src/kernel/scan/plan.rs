//! Plans for scans.

use super::{COLUMN_LOOKBACK, LINES, LOGICAL_WARPS, LOOKBACK};
use crate::kernel::walk::{Access, GENERAL_UNROLL, Hardware, Space, THREADS};
use crate::kernel::walk::{Usage, Variant, Walk, padded_rank};

/// The bytes of states that a thread of a look-back keeps in registers. A tile waits for those before
/// it, so the memory stays busy only if much is in flight.
const BYTES_HELD: usize = 128;
const LOOKBACK_THREADS: usize = 256;
/// How far ahead of its loads a look-back fills the cache.
const PREFETCHED_BYTES: usize = 4 << 20;
/// A shorter line leaves most of a tile empty.
const SHORTEST_LOOKBACK: usize = 256;
/// Fewer lines side by side leave most of a block of columns idle.
const FEWEST_COLUMNS: usize = 6;
/// The most lines that share a look-back.
const WIDEST_COLUMN: usize = 4;
/// The blocks of a column look-back that wait in one multiprocessor.
const COLUMN_BLOCKS: u8 = 5;
/// `Lines::MOST_LINES` in `scan.cuh`.
const SERIAL_LINES: usize = 256;

/// See `scan.cuh` for the meaning of each size.
#[derive(Debug)]
pub(crate) struct ScanPlan {
    pub variant: Variant,
    /// How many of the space's axes are scanned. They come first.
    pub scanned_rank: usize,
    pub lines: usize,
    pub length: usize,
    pub span: usize,
    pub prefetch_distance: usize,
    pub blocks: usize,
}

impl ScanPlan {
    /// Plans the walk of a space that is not empty, and whose last track is the row-major result.
    pub fn new(space: &mut Space, state_bytes: usize, hardware: Hardware) -> Self {
        // The result's order is the logical one, so the scanned axes keep theirs.
        let result = space.used - 1;
        space.arrange(result);
        let scanned_rank = space.axes().iter().filter(|axis| axis.reduced).count();
        let length = space.axes()[..scanned_rank].iter().map(|axis| axis.extent).product();
        let first_kept = padded_rank(scanned_rank);
        let mut variant = Variant {
            wide: space.is_wide(),
            leading_rank: first_kept as u8,
            rank: (first_kept + padded_rank(space.rank - scanned_rank)) as u8,
            ..Variant::default()
        };
        space.memory().for_each(|track| variant.access[track] = Access::Strided);
        let lines = space.count() / length;
        let mut plan =
            Self { variant, scanned_rank, lines, length, span: 1, prefetch_distance: 0, blocks: 0 };

        let is_last_axis = space.axes[0].strides[result] == 1;
        let inputs: usize = space.having(Usage::Read).map(|track| space.tracks[track].size).sum();
        let items = (BYTES_HELD / inputs.max(state_bytes).max(4)).max(1);
        let items = 1 << items.ilog2();
        match hardware {
            Hardware::Serial if is_last_axis && length >= SHORTEST_LOOKBACK => plan.lines(1, 1, 1),
            Hardware::Serial => plan.lines(1, SERIAL_LINES, 1),
            // With more lines than this, a thread for each keeps the memory as busy, and never waits.
            Hardware::Parallel { threads }
                if !is_last_axis
                    && length >= SHORTEST_LOOKBACK
                    && (FEWEST_COLUMNS..threads / 20).contains(&lines) =>
            {
                plan.column_lookback(space, items, inputs)
            }
            // Threads on neighbouring lines touch neighbouring memory, if there are enough of them.
            Hardware::Parallel { threads } if !is_last_axis && lines >= threads / 64 => {
                plan.lines(64, 1, items.min(16))
            }
            Hardware::Parallel { .. } if length >= SHORTEST_LOOKBACK => {
                plan.lookback(space, items, inputs)
            }
            Hardware::Parallel { .. } if scanned_rank > 0 => plan.logical_warps(space, items),
            Hardware::Parallel { .. } => plan.lines(64, 1, 1),
        }
        plan
    }

    /// Changes to a general variant.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        let looks_back = self.looks_back();
        let variants = Variant::general(if looks_back { LOOKBACK } else { LINES }, true);
        self.variant = Variant::first_fit(variants, space, self.scanned_rank);
        self.span = if looks_back { self.length.div_ceil(THREADS * GENERAL_UNROLL) } else { 1 };
        self.blocks =
            if looks_back { self.lines * self.span } else { self.lines.div_ceil(THREADS) };
        &self.variant
    }

    /// Enough words for `lookback.cuh`'s `TileStatus`, for all lines.
    pub fn status_words(&self, state_bytes: usize) -> usize {
        let is_shared = self.looks_back() && self.span > 1;
        let entries = if is_shared { self.lines * (self.span + self.span / 32) } else { 0 };
        entries * state_bytes.div_ceil(4)
    }

    fn looks_back(&self) -> bool {
        [LOOKBACK, COLUMN_LOOKBACK].contains(&self.variant.walk)
    }

    fn lines(&mut self, threads: usize, lines_each: usize, unroll: usize) {
        self.set_walk(LINES, threads, 1, unroll);
        self.span = lines_each;
        self.blocks = self.lines.div_ceil(threads * lines_each);
    }

    fn logical_warps(&mut self, space: &Space, items: usize) {
        const BLOCK: usize = 128;
        let width = self.choose_packs(space, items, true);
        let unroll = (items / width).min(4);
        self.set_walk(LOGICAL_WARPS, BLOCK, width, unroll);
        self.span = (self.length / width).next_power_of_two().min(32);
        self.blocks = self.lines.div_ceil(BLOCK / self.span * unroll);
    }

    fn lookback(&mut self, space: &Space, items: usize, input_bytes: usize) {
        let width = self.choose_packs(space, items, self.scanned_rank > 1);
        let unroll = (items / width).min(16);
        // Each of many lines takes a warp or a few, if it would leave much of a block idle.
        let is_short = self.lines > 1 && self.length < 2 * LOOKBACK_THREADS * unroll * width;
        let threads = if is_short { 32 } else { LOOKBACK_THREADS };
        self.set_walk(LOOKBACK, threads, width, unroll);
        let tile = threads * unroll * width;
        self.span = self.length.div_ceil(tile);
        self.blocks = self.lines * self.span;
        self.prefetch_distance = PREFETCHED_BYTES / (tile * input_bytes.max(4));
    }

    fn column_lookback(&mut self, space: &Space, items: usize, input_bytes: usize) {
        let along = self.scanned_rank;
        let mut width = space.widest_pack(space.memory()).min(items).min(WIDEST_COLUMN);
        let access = |track, width| space.access(track, along, width, 0);
        while width > 1
            && !(self.lines >= FEWEST_COLUMNS * width
                && space.axes[along].extent.is_multiple_of(width)
                && access(space.used - 1, width) == Access::Packed)
        {
            width /= 2;
        }
        if width > 1 {
            space.memory().for_each(|track| self.variant.access[track] = access(track, width));
            self.variant.pack_axis = self.variant.leading_rank;
        }
        let rows = 32 * items / width;
        self.set_walk(COLUMN_LOOKBACK, LOOKBACK_THREADS, width, items / width);
        // Wider states need more registers than this leaves.
        if items == BYTES_HELD / 4 {
            self.variant.resident_blocks = COLUMN_BLOCKS;
        }
        self.span = self.length.div_ceil(rows);
        self.blocks = (self.lines / width).div_ceil(LOOKBACK_THREADS / 32) * self.span;
        let ahead = PREFETCHED_BYTES / (rows * self.lines * input_bytes.max(4));
        self.prefetch_distance = ahead.min(self.span);
    }

    /// The elements in a pack. With `whole_runs`, packs must fill the fastest axis exactly.
    fn choose_packs(&mut self, space: &Space, items: usize, whole_runs: bool) -> usize {
        let width = space.widest_pack(space.memory()).min(items);
        let splits_packs = whole_runs && !space.axes[0].extent.is_multiple_of(width);
        if splits_packs || space.access(space.used - 1, 0, width, 0) != Access::Packed {
            return 1;
        }
        space
            .memory()
            .for_each(|track| self.variant.access[track] = space.access(track, 0, width, 0));
        width
    }

    fn set_walk(&mut self, walk: Walk, threads: usize, width: usize, unroll: usize) {
        let variant = &mut self.variant;
        (variant.walk, variant.threads, variant.width, variant.unroll) =
            (walk, threads as u16, width as u8, unroll as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::walk::Track;

    /// The plan for 4-byte elements of a row-major matrix, whose input starts at `address`.
    fn plan([rows, columns]: [usize; 2], axes: &[usize], address: u64) -> ScanPlan {
        let mut space = Space::new(2);
        space.rank = 2;
        space.tracks[0] = Track { usage: Usage::Read, size: 4, start: address };
        space.tracks[1] = Track { usage: Usage::Written, size: 4, start: 0 };
        for (axis, (number, extent, stride)) in
            space.axes.iter_mut().zip([(1, columns, 1), (0, rows, columns)])
        {
            (axis.extent, axis.reduced) = (extent, axes.contains(&number));
            axis.strides[..2].fill(stride as isize);
        }
        ScanPlan::new(&mut space, 4, Hardware::TYPICAL)
    }

    #[test]
    fn a_contiguous_array_is_one_packed_lookback() {
        let plan = plan([1001, 1003], &[0, 1], 0);
        assert_eq!((plan.variant.walk, plan.scanned_rank, plan.lines), (LOOKBACK, 1, 1));
        assert_eq!((plan.variant.width, plan.variant.access[0]), (4, Access::Packed));
        assert!(!plan.variant.wide);
    }

    #[test]
    fn a_misaligned_input_leaves_the_result_packed() {
        assert_eq!(
            plan([1, 1 << 20], &[1], 4).variant.access[..2],
            [Access::Shifted, Access::Packed]
        );
    }

    #[test]
    fn the_walk_suits_the_lines() {
        assert_eq!(plan([1 << 20, 8], &[1], 0).variant.walk, LOGICAL_WARPS);
        assert_eq!(plan([1 << 14, 1 << 14], &[0], 0).variant.walk, LINES);
        assert_eq!(plan([1 << 14, 1 << 14], &[1], 0).variant.walk, LOOKBACK);
        assert_eq!(plan([1 << 20, 8], &[0], 0).variant.walk, COLUMN_LOOKBACK);
        assert_eq!(
            [8, 14, 127, 128].map(|lines| plan([1 << 20, lines], &[0], 0).variant.width),
            [1, 2, 1, 4]
        );
        assert_eq!(plan([1 << 20, 2], &[0], 0).variant.walk, LOOKBACK);
    }

    #[test]
    fn huge_arrays_get_wide_indices() {
        assert!(plan([2, 1 << 30], &[0, 1], 0).variant.wide);
    }
}
