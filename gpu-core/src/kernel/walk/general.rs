//! Variants that suit any layout. They stand in where a bundle lacks the variant that a call wants
//! and there is no compiler, so a bundle holds all of them, and they are few.

use super::{Access, MAX_TRACKS, Space, THREADS, Variant, Walk};
use crate::layout::MAX_RANK;

pub(crate) const GENERAL_UNROLL: usize = 4;

impl Variant {
    /// The general variants of a walk: one for most calls, and a slower one for all the rest.
    /// `is_grouped` says that it has leading axes.
    pub fn general(walk: Walk, is_grouped: bool) -> [Self; 2] {
        let few = if is_grouped { 2 } else { 3 };
        [(false, few), (true, MAX_RANK as u8)].map(|(wide, axes)| {
            let leading_rank = if is_grouped { axes } else { 0 };
            Self {
                walk,
                wide,
                rank: leading_rank + axes,
                leading_rank,
                width: 1,
                unroll: GENERAL_UNROLL as u8,
                threads: THREADS as u16,
                access: [Access::Strided; MAX_TRACKS],
                ..Self::default()
            }
        })
    }

    /// The first of two general variants that has room for `space`, which has `leading` such axes.
    pub fn first_fit([small, large]: [Self; 2], space: &Space, leading: usize) -> Self {
        let (room, rank) = (usize::from(small.leading_rank), usize::from(small.rank));
        let fits = !space.is_wide() && leading <= room && space.rank - leading <= rank - room;
        if fits { small } else { large }
    }
}
