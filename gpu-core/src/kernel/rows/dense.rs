//! The walk for contiguous rows that the card runs all at once.
//!
//! A thread takes one pack, so the snippet is unrolled a few times and not 32, and the size of a
//! block is not compiled in. One quick compilation serves rows of many lengths.

use super::DENSE;
use super::division::Chip;
use super::plan::{Roles, RowPlan, SMALL_BLOCK, STEADY, WARP, has};
use crate::device::Launch;
use crate::kernel::walk::{Access, Space, Variant};

/// The largest block, as in `dense.cuh`. Larger ones run slower than the walk for short rows.
const MOST_LANES: usize = 8 * WARP;

pub(super) struct DensePlan {
    pub variant: Variant,
    pub launch: Launch,
}

impl DensePlan {
    /// The plan that can stand in for `plan`, which has arranged `space`.
    pub fn new(space: &Space, plan: &RowPlan, roles: Roles, chip: Chip) -> Option<Self> {
        if chip.is_serial || plan.variant.wide || plan.row_rank != 1 || space.rank > 2 {
            return None;
        }
        let steady = plan.variant.constants[STEADY];
        let is_single = |track: usize| has(steady | roles.per_row, track);
        let along = || space.memory().filter(|&track| !is_single(track));
        let is_packed = |&width: &usize| {
            plan.length.is_multiple_of(width)
                && along().all(|track| space.access(track, 0, width, 0) == Access::Packed)
        };
        let width = [space.widest_pack(along()), 1].into_iter().find(is_packed)?;
        let packs = plan.length / width;
        let lanes = match packs {
            ..=WARP => packs.next_power_of_two(),
            _ => packs.next_multiple_of(WARP),
        };
        if lanes > MOST_LANES || plan.rows * lanes > chip.dense_threads {
            return None;
        }

        let mut variant = Variant {
            walk: DENSE,
            rank: 2,
            leading_rank: 1,
            width: width as u8,
            threads: MOST_LANES as u16,
            ..Variant::default()
        };
        for track in (0..space.used).filter(|&track| is_single(track)) {
            variant.access[track] = Access::Broadcast;
        }
        let rows_in_block = if lanes <= WARP { SMALL_BLOCK / lanes } else { 1 };
        let blocks = plan.rows.div_ceil(rows_in_block) as u32;
        Some(Self { variant, launch: Launch::new(blocks, [lanes as u32, rows_in_block as u32]) })
    }
}
