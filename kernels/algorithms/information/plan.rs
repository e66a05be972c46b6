//! Cuts a permutation test into steps that fit the scratch memory.

use crate::{Error, ErrorKind, Result};

/// The rows in a slab of `planes.cuh`. A step takes whole slabs.
pub(super) const SLAB_ROWS: usize = 512;
/// Features and shuffles each span one axis of a grid.
const MAX_LAYERS: usize = 1 << 15;
/// A group's cells are numbered with 32 bits.
pub(super) const MAX_CELLS: usize = 1 << 31;
/// Tallies gain nothing from larger batches, and lose the cache.
const TALLY_BYTES: usize = 64 << 20;

/// How the tables of shuffles are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// As a product of bit matrices, at a cost that grows with the cells of a table.
    Planes,
    /// Row by row.
    Tally,
}

/// The sizes of a test. Only `shuffles` can be zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Problem<'a> {
    pub rows: usize,
    pub classes: &'a [usize],
    pub strata: usize,
    pub target_classes: usize,
    pub label_bytes: usize,
    pub shuffles: usize,
    /// The most cells in a table for which planes beat a tally on this device.
    pub plane_cells: usize,
    pub scratch_bytes: usize,
}

/// Features that are tested together.
#[derive(Debug)]
pub(super) struct Group {
    pub method: Method,
    pub features: Vec<usize>,
    /// The lines of the features' tables, in all.
    pub lines: usize,
    /// The shuffles in a step.
    pub batch: usize,
    /// The slabs of rows in a step.
    pub slabs: usize,
}

impl Problem<'_> {
    /// The lines in the table of a feature.
    pub fn lines(&self, feature: usize) -> usize {
        self.classes[feature].saturating_mul(self.strata)
    }

    pub fn plan(&self) -> Result<Vec<Group>> {
        let mut groups = Vec::new();
        for method in [Method::Planes, Method::Tally] {
            let empty = || Group { method, features: Vec::new(), lines: 0, batch: 1, slabs: 1 };
            let mut group = empty();
            for feature in (0..self.classes.len()).filter(|&it| self.method(it) == method) {
                let lines = self.lines(feature);
                self.check_alone(method, feature)?;
                if !group.features.is_empty() && !self.has_room(&group, lines) {
                    groups.push(std::mem::replace(&mut group, empty()));
                }
                group.features.push(feature);
                group.lines += lines;
            }
            groups.extend((!group.features.is_empty()).then_some(group));
        }
        groups.iter_mut().for_each(|group| self.size_steps(group));
        Ok(groups)
    }

    fn method(&self, feature: usize) -> Method {
        let (lines, columns) = (self.lines(feature), self.target_classes);
        let fit = [lines, columns].iter().all(|classes| (2..=256).contains(classes));
        if fit && (lines - 1) * (columns - 1) <= self.plane_cells {
            Method::Planes
        } else {
            Method::Tally
        }
    }

    fn check_alone(&self, method: Method, feature: usize) -> Result<()> {
        let (lines, columns) = (self.lines(feature), self.target_classes);
        let reason = if lines.saturating_mul(columns) > MAX_CELLS {
            format!("the limit is {MAX_CELLS} cells")
        } else {
            let (needed, allowed) = (self.bytes(method, 1, lines, 1, 1), self.scratch_bytes);
            if needed <= allowed {
                return Ok(());
            }
            format!("that takes {needed} bytes, and `scratch_bytes` is {allowed}")
        };
        let message = format!("feature {feature} needs a table of {lines} × {columns}; {reason}");
        Err(Error::new(ErrorKind::Argument, message))
    }

    /// Each group shuffles anew, so groups are as large as leaves room for a fair batch.
    fn has_room(&self, group: &Group, more_lines: usize) -> bool {
        let (members, lines) = (group.features.len() + 1, group.lines + more_lines);
        let batch = if group.method == Method::Planes { self.shuffles.clamp(1, 64) } else { 1 };
        members <= MAX_LAYERS
            && lines * self.target_classes <= MAX_CELLS
            && self.bytes(group.method, members, lines, batch, 1) <= self.scratch_bytes / 2
    }

    fn size_steps(&self, group: &mut Group) {
        let Group { method, lines, .. } = *group;
        let bytes = |batch, slabs| self.bytes(method, group.features.len(), lines, batch, slabs);
        let (all_slabs, shuffles) = (self.rows.div_ceil(SLAB_ROWS), self.shuffles.max(1));
        let most = largest(shuffles.min(MAX_LAYERS), |batch| match method {
            Method::Planes => bytes(batch, 1) <= self.scratch_bytes / 2,
            Method::Tally => bytes(batch, all_slabs) <= self.scratch_bytes.min(TALLY_BYTES),
        });
        let batch = evenly(shuffles, most);
        let most = largest(all_slabs, |slabs| bytes(batch, slabs) <= self.scratch_bytes);
        (group.batch, group.slabs) = (batch, evenly(all_slabs, most));
    }

    /// An upper bound on the device memory that a step holds.
    fn bytes(
        &self,
        method: Method,
        members: usize,
        lines: usize,
        batch: usize,
        slabs: usize,
    ) -> usize {
        let columns = self.target_classes;
        // The target's counts take 8 bytes a cell, and its padded starts and totals at most 12 more.
        let target = 20 * self.strata * columns;
        let observed = 36 * members + 4 * lines;
        let shuffle = 4 * lines * columns + 8 * members;
        let slab = match method {
            Method::Planes => SLAB_ROWS / 8 * (lines + batch * (columns - 1)),
            Method::Tally => SLAB_ROWS * self.label_bytes * batch,
        };
        target + observed + batch * shuffle + slabs * slab
    }
}

/// The largest number up to `limit` that fits, or 1.
fn largest(limit: usize, fits: impl Fn(usize) -> bool) -> usize {
    let steps = (0..=limit.ilog2()).rev().map(|bit| 1 << bit);
    steps.fold(
        1,
        |best, step| if best + step <= limit && fits(best + step) { best + step } else { best },
    )
}

/// The size, at most `most`, of the fewest and most equal steps that cover `total`.
fn evenly(total: usize, most: usize) -> usize {
    total.div_ceil(total.div_ceil(most))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_feature_is_planned_once_and_under_the_cap(
            classes in prop::collection::vec(prop_oneof![1..20usize, 1..3000usize], 1..60),
            rows in 1..u32::MAX as usize,
            strata in 1..4usize,
            target_classes in 1..40usize,
            shuffles in prop_oneof![0..2000usize, 0..u32::MAX as usize],
            scratch_bytes in (21..36u32).prop_map(|bits| 1usize << bits),
        ) {
            let problem = Problem {
                rows, classes: &classes, strata, target_classes, shuffles, scratch_bytes,
                label_bytes: 4, plane_cells: 1024,
            };
            let mut planned = Vec::new();
            for Group { method, features, lines, batch, slabs } in problem.plan()? {
                prop_assert!(problem.bytes(method, features.len(), lines, batch, slabs) <= scratch_bytes);
                planned.extend(features);
            }
            planned.sort();
            prop_assert!(planned.into_iter().eq(0..classes.len()));
        }
    }
}
