//! Applies an `s![…]` to a layout.

use ndarray::SliceInfoElem;

use super::{Dimensions, Layout, MAX_RANK};
use crate::error::{Result, bail};

impl Layout {
    /// Selects elements as ndarray does. Axes that `selection` leaves out at the end stay whole.
    pub fn sliced(&self, selection: &[SliceInfoElem]) -> Result<Self> {
        let named = selection.iter().filter(|item| !item.is_new_axis()).count();
        let Some(unnamed) = self.shape.len().checked_sub(named) else {
            bail!(
                Shape,
                "slice: {named} axes are selected, but {:?} has {}",
                self.shape,
                self.shape.len()
            );
        };
        let rank = selection.iter().filter(|item| !item.is_index()).count() + unnamed;
        if rank > MAX_RANK {
            bail!(Shape, "slice: the view would have {rank} axes, and the limit is {MAX_RANK}");
        }

        let whole = std::iter::repeat_n(SliceInfoElem::from(..), unnamed);
        let (mut shape, mut strides, mut offset) = ([1; MAX_RANK], [0; MAX_RANK], self.offset);
        let (mut from, mut to) = (0, 0);
        for item in selection.iter().copied().chain(whole) {
            if !item.is_new_axis() {
                let Some((first, count, step)) = select(item, self.shape[from] as isize) else {
                    let cause = match item {
                        SliceInfoElem::Slice { step: 0, .. } => "has a step of 0 on",
                        _ => "is out of range for",
                    };
                    bail!(Shape, "slice: `{item}` {cause} axis {from} of {:?}", self.shape);
                };
                offset += first * self.strides[from];
                if item.is_slice() {
                    (shape[to], strides[to]) = (count, self.strides[from] * step);
                }
                from += 1;
            }
            to += usize::from(!item.is_index());
        }
        let shape = Dimensions::new(&shape[..rank])?;
        Ok(Self { shape, strides, offset: if shape.count() == 0 { 0 } else { offset } })
    }
}

/// The first index, the count and the step that `item` picks from an axis of `extent`.
fn select(item: SliceInfoElem, extent: isize) -> Option<(isize, usize, isize)> {
    let resolve = |index: isize| {
        let index = if index < 0 { index + extent } else { index };
        (0..=extent).contains(&index).then_some(index)
    };
    match item {
        SliceInfoElem::Index(index) => {
            resolve(index).filter(|&index| index < extent).map(|index| (index, 1, 1))
        }
        SliceInfoElem::Slice { start, end, step } if step != 0 => {
            let (start, end) = (resolve(start)?, resolve(end.unwrap_or(extent))?);
            let count = ((end - start).max(0) as usize).div_ceil(step.unsigned_abs());
            let first = if step < 0 { end - 1 } else { start };
            // A step that is never taken may be large enough to overflow a stride.
            Some((if count == 0 { 0 } else { first }, count, if count > 1 { step } else { 1 }))
        }
        _ => None,
    }
}
