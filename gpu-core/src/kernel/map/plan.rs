//! Plans for elementwise kernels.

use super::RUNS;
use super::tiles::Tiling;
use crate::kernel::walk::{Access, GENERAL_UNROLL, Hardware, PACK_BYTES, Space, THREADS};
use crate::kernel::walk::{Track, Usage, Variant, padded_rank};

#[derive(Debug)]
pub(crate) struct MapPlan {
    pub variant: Variant,
    pub blocks: usize,
    pub cut: Cut,
}

/// How the elements are divided among blocks.
#[derive(Debug)]
pub(crate) enum Cut {
    /// `full_blocks` take whole packs, which start `head` elements in.
    Runs {
        full_blocks: usize,
        head: usize,
    },
    Tiles(Tiling),
}

impl MapPlan {
    /// Rearranges `space`, which is not empty, and plans its walk.
    pub fn new(space: &mut Space, hardware: Hardware) -> Self {
        let lead =
            space.largest(Usage::Written).or_else(|| space.largest(Usage::Read)).unwrap_or(0);
        space.arrange(lead);
        let mut variant = Variant {
            walk: RUNS,
            wide: space.is_wide(),
            rank: padded_rank(space.rank) as u8,
            threads: THREADS as u16,
            ..Variant::default()
        };
        match Tiling::new(space, hardware, &mut variant) {
            Some(tiling) => {
                Self { variant, blocks: tiling.tiles().iter().product(), cut: Cut::Tiles(tiling) }
            }
            None => Self::runs(space, hardware, variant, lead),
        }
    }

    /// Changes to a general variant.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        let (count, per_block) = (space.count(), THREADS * GENERAL_UNROLL);
        let full_blocks = count / per_block;
        self.variant = Variant::first_fit(Variant::general(RUNS, false), space, 0);
        self.blocks = full_blocks + (count % per_block).div_ceil(THREADS);
        self.cut = Cut::Runs { full_blocks, head: 0 };
        &self.variant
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

        let (count, per_block) = (space.count(), THREADS * width * unroll);
        let head = (phase.wrapping_neg() & (width - 1)).min(count);
        let full_blocks = (count - head) / per_block;
        let blocks = full_blocks + (count - full_blocks * per_block).div_ceil(THREADS);
        Self { variant, blocks, cut: Cut::Runs { full_blocks, head } }
    }
}
