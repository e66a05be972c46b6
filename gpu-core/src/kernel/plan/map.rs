//! Plans for elementwise kernels.

use super::{
    Access, Hardware, PACK_BYTES, Space, THREADS, Track, Usage, Variant, Walk, padded_rank, tune,
};

/// Below this many elements a launch costs more than any order of access.
const SMALL: usize = 1 << 12;
/// The static shared memory that a kernel may declare.
const SHARED_BYTES: usize = 48 << 10;

#[derive(Debug)]
pub(crate) struct MapPlan {
    pub variant: Variant,
    pub blocks: usize,
    /// For [`Walk::Runs`], the blocks that take whole packs.
    pub full_blocks: usize,
    /// For [`Walk::Runs`], the elements before the first pack.
    pub head: usize,
}

impl MapPlan {
    /// Rearranges `space`, which is not empty, and plans its walk.
    pub fn new(space: &mut Space, hardware: Hardware) -> Self {
        let lead =
            space.largest(Usage::Written).or_else(|| space.largest(Usage::Read)).unwrap_or(0);
        space.arrange(lead);
        let variant = Variant {
            wide: space.is_wide(),
            rank: padded_rank(space.rank) as u8,
            threads: THREADS as u16,
            ..Variant::default()
        };
        Self::tiles(space, hardware, variant)
            .unwrap_or_else(|| Self::runs(space, hardware, variant, lead))
    }

    /// Walks along the fastest axis, in packs if every operand allows them.
    fn runs(space: &Space, hardware: Hardware, mut variant: Variant, lead: usize) -> Self {
        let mut width = space.widest_pack(space.memory());
        // A single run that starts off a pack boundary leaves its first few elements loose.
        let phase = if space.rank == 1 && space.tracks[lead].is_memory() {
            space.tracks[lead].phase(width)
        } else {
            0
        };
        let mut scattered = space.rank > 1 && !space.axes[0].extent.is_multiple_of(width);
        let (mut smallest, mut largest) = (PACK_BYTES, 1);
        for track in space.memory() {
            let Track { usage, size, .. } = space.tracks[track];
            (smallest, largest) = (smallest.min(size), largest.max(size));
            variant.access[track] = space.access(track, 0, width, phase);
            // An input that is misaligned or reversed is read one element at a time, from lines
            // that the cache already holds. That is cheaper than giving up the others' packs.
            scattered |= !variant.access[track].is_one_access()
                && (usage == Usage::Written || space.axes[0].strides[track].abs() > 1);
        }
        if scattered {
            width = 1;
            space.memory().for_each(|track| variant.access[track] = Access::Strided);
        }

        let unroll = match hardware {
            Hardware::Serial => 1,
            _ if scattered => (PACK_BYTES / largest).clamp(2, 8),
            _ => (PACK_BYTES / (width * smallest)).clamp(1, 4),
        };
        (variant.width, variant.unroll) = (width as u8, unroll as u8);
        let threads = tune("threads", THREADS);
        variant.threads = threads as u16;

        let (count, per_block) = (space.count(), threads * width * unroll);
        let head = (phase.wrapping_neg() & (width - 1)).min(count);
        let full_blocks = (count - head) / per_block;
        let blocks = full_blocks + (count - full_blocks * per_block).div_ceil(threads);
        Self { variant, blocks, full_blocks, head }
    }

    /// Walks square tiles, if an input's fastest axis is not the output's. That axis becomes axis 1.
    fn tiles(space: &mut Space, hardware: Hardware, mut variant: Variant) -> Option<Self> {
        let fastest = |track: usize| {
            let moving =
                space.axes().iter().enumerate().filter(|(_, axis)| axis.strides[track] != 0);
            moving
                .min_by_key(|(_, axis)| axis.strides[track].unsigned_abs())
                .map(|(number, _)| number)
        };
        let turned = |track: usize| {
            fastest(track).filter(|&axis| axis != 0 && space.axes[0].strides[track] != 0)
        };
        if space.rank < 2 || space.count() < SMALL {
            return None;
        }
        let across = space.having(Usage::Read).find_map(turned)?;

        let mut staged_bytes = 0;
        for track in space.memory() {
            let staged = !hardware.is_serial()
                && space.tracks[track].usage == Usage::Read
                && turned(track) == Some(across);
            variant.access[track] = if staged { Access::Staged } else { Access::Strided };
            staged_bytes += if staged { space.tracks[track].size } else { 0 };
        }
        let extents = [space.axes[0].extent, space.axes[across].extent];
        let filled = |side: usize| {
            extents
                .iter()
                .map(|&extent| extent as f64 / extent.next_multiple_of(side) as f64)
                .product::<f64>()
        };
        // A thread holds its share of a tile of every operand in registers.
        let register_bytes: usize =
            space.memory().map(|track| space.tracks[track].size.max(4)).sum();
        let roomy = match hardware {
            Hardware::Parallel { threads } => {
                register_bytes <= 16
                    && filled(64) >= 0.8 * filled(32)
                    && space.count() >= 8 * threads
            }
            Hardware::Serial => false,
        };
        let side = if roomy { 64 } else { 32 };
        if filled(side) < 0.3 || staged_bytes * side * (side + 4) > SHARED_BYTES {
            return None;
        }

        space.axes[1..=across].rotate_right(1);
        let blocks = space
            .axes()
            .iter()
            .enumerate()
            .map(|(number, axis)| axis.extent.div_ceil(if number < 2 { side } else { 1 }))
            .product();

        let variant = Variant {
            walk: Walk::Tiles,
            width: 1,
            unroll: (side * side / THREADS) as u8,
            reach: side as u16,
            ..variant
        };
        Some(Self { variant, blocks, full_blocks: 0, head: 0 })
    }
}
