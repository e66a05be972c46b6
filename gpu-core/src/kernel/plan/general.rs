//! Plans that suit any layout. They stand in where a bundle lacks the variant that a call wants and
//! there is no compiler, so a bundle holds all of them, and they are few.

use super::{
    Access, Cut, MAX_TRACKS, MapPlan, ReducePlan, ScanPlan, Space, THREADS, Variant, Walk,
};
use crate::layout::MAX_RANK;

const UNROLL: usize = 4;

impl Variant {
    /// The general variants of a walk: one for most calls, and a slower one for all the rest.
    pub fn all_general(walk: Walk) -> [Self; 2] {
        let few = if walk == Walk::Runs { 3 } else { 2 };
        [(false, few), (true, MAX_RANK as u8)].map(|(wide, axes)| {
            let kept = if walk == Walk::Runs { 0 } else { axes };
            Self {
                walk,
                wide,
                rank: kept + axes,
                kept,
                width: 1,
                unroll: UNROLL as u8,
                threads: THREADS as u16,
                reach: u16::from(walk == Walk::Columns),
                access: [Access::Strided; MAX_TRACKS],
            }
        })
    }

    /// The first that has room for `space`, of whose axes the `leading` are reduced or scanned.
    fn general(walk: Walk, space: &Space, leading: usize) -> Self {
        let [small, large] = Self::all_general(walk);
        let (kept, rank) = (usize::from(small.kept), usize::from(small.rank));
        let fits = !space.is_wide() && leading <= kept && space.rank - leading <= rank - kept;
        if fits { small } else { large }
    }
}

impl MapPlan {
    /// Changes to a general variant.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        let (count, per_block) = (space.count(), THREADS * UNROLL);
        let full_blocks = count / per_block;
        self.variant = Variant::general(Walk::Runs, space, 0);
        self.blocks = full_blocks + (count % per_block).div_ceil(THREADS);
        self.cut = Cut::Runs { full_blocks, head: 0 };
        &self.variant
    }
}

impl ReducePlan {
    /// Changes to a general variant, before the work is divided.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        let walk = if self.variant.walk == Walk::Columns { Walk::Columns } else { Walk::Rows };
        self.variant = Variant::general(walk, space, self.reduced_rank);
        self.peeled = None;
        &self.variant
    }
}

impl ScanPlan {
    /// Changes to a general variant.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        let is_chain = matches!(self.variant.walk, Walk::Chain | Walk::Braid);
        let walk = if is_chain { Walk::Chain } else { Walk::Lines };
        self.variant = Variant::general(walk, space, self.scanned_rank);
        self.span = if is_chain { self.length.div_ceil(THREADS * UNROLL) } else { 1 };
        self.blocks = if is_chain { self.lines * self.span } else { self.lines.div_ceil(THREADS) };
        &self.variant
    }
}
