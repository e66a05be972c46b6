//! The target's class sizes, from which kernels make its shuffles.

use super::Strata;
use super::score::Scale;
use super::tally::{BAD_TARGET, count_pairs};
use crate::{Array, ArrayRef, Bins, Integer, Result};

/// What `ShuffledTarget` in `columns.cuh` and the scores need to know.
pub(super) struct TargetClasses {
    /// For each stratum its size, then where each further class starts, in `2 * half` entries.
    pub starts: Array<u32>,
    pub half: u32,
    /// The size of each class.
    pub totals: Array<u32>,
    /// The part of every table's information that the target and the strata fix, as a score.
    pub offset: u64,
}

impl TargetClasses {
    /// Waits for the device, and so reports a code that is out of range.
    pub fn count<Y: Integer>(
        target: &ArrayRef<Y>,
        classes: usize,
        strata: Option<&Strata>,
        scale: Scale,
    ) -> Result<Self> {
        let device = target.device();
        let counts = match strata {
            Some(strata) => {
                count_pairs(&strata.codes, strata.classes, target, classes, [BAD_TARGET; 2])?
            }
            None => Bins::codes(classes, BAD_TARGET)?.count(target)?,
        };
        let counts: Vec<u32> = counts.to_vec()?.into_iter().map(|count| count as u32).collect();
        let width = classes.next_power_of_two().max(2);
        let (mut starts, mut totals, mut offset) = (Vec::new(), vec![0; classes], 0u64);
        for stratum in counts.chunks(classes) {
            let first = starts.len();
            let mut size = 0;
            for (&count, total) in stratum.iter().zip(&mut totals) {
                starts.push(size);
                size += count;
                *total += count;
            }
            starts.resize(first + width, size);
            starts[first] = size;
            let parts: u64 = stratum.iter().map(|&count| scale.term(count)).sum();
            offset += scale.term(size).saturating_sub(parts);
        }
        let upload = |values: &[u32]| Array::from_slice(device, values);
        Ok(Self {
            starts: upload(&starts)?,
            half: width as u32 / 2,
            totals: upload(&totals)?,
            offset,
        })
    }
}
