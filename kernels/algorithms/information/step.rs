//! What the kernels of one step of a test work on.

use super::Strata;
use super::target::TargetClasses;
use crate::{Array, ArrayRef, Device, Element, Integer, Result};

/// Contiguous features of `rows` codes each, and the classes that they are counted against.
pub(super) struct Table<'a, X: Integer> {
    pub features: &'a ArrayRef<X>,
    pub rows: usize,
    pub strata: Option<&'a Strata>,
    pub target_classes: usize,
}

impl<X: Integer> Table<'_, X> {
    pub fn device(&self) -> &Device {
        self.features.device()
    }

    pub fn strata_count(&self) -> usize {
        self.strata.map_or(1, |strata| strata.classes)
    }

    /// The codes and ranks of the strata. With none, `unread` fills those kernel parameters.
    pub fn strata_or<'a>(&'a self, unread: &'a Array<u32>) -> (&'a Array<u32>, &'a Array<u32>) {
        self.strata.map_or((unread, unread), |strata| (&strata.codes, &strata.ranks))
    }
}

/// The features of a group, whose tables are stacked with a line for each class in each stratum.
pub(super) struct Members {
    /// A `Member` of `columns.cuh` for each.
    pub records: Array<u32>,
    pub each_lines: Vec<usize>,
    pub lines: usize,
}

impl Members {
    pub fn upload<X: Integer>(
        table: &Table<'_, X>,
        classes: &[usize],
        features: &[usize],
    ) -> Result<Self> {
        let (mut records, mut each_lines, mut lines) = (Vec::new(), Vec::new(), 0);
        for &feature in features {
            records.extend([feature, classes[feature], lines].map(|field| field as u32));
            let own = classes[feature] * table.strata_count();
            each_lines.push(own);
            lines += own;
        }
        Ok(Self { records: Array::from_slice(table.device(), &records)?, each_lines, lines })
    }

    pub fn len(&self) -> usize {
        self.each_lines.len()
    }
}

/// Which shuffles the kernels of `shuffled_target.cuh` make.
#[derive(Clone, Copy, Element)]
#[repr(C)]
pub(super) struct ShuffleBatch {
    pub seed: u64,
    pub first_shuffle: u64,
    /// See [`TargetClasses::half`].
    pub half: u32,
}

/// One batch of shuffles for one group.
pub(super) struct Step<'a, X: Integer> {
    pub table: &'a Table<'a, X>,
    pub members: &'a Members,
    pub target: &'a TargetClasses,
    pub batch: ShuffleBatch,
    pub shuffles: usize,
    /// How many rows are in scratch memory at a time: a whole number of slabs.
    pub chunk_rows: usize,
}

impl<X: Integer> Step<'_, X> {
    /// The first row and the length of each chunk.
    pub fn chunks(&self) -> impl Iterator<Item = (usize, usize)> {
        let (rows, size) = (self.table.rows, self.chunk_rows);
        (0..rows).step_by(size).map(move |first| (first, size.min(rows - first)))
    }
}
