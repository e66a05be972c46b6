//! The smallest and largest elements, and where they are.

use crate::array::{Array, ArrayRef};
use crate::element::{Integer, Ordered};
use crate::error::{Result, bail};
use crate::layout::extent;

crate::reduction! {
    #[preamble = include_str!("extremes.cuh")]
    pub(super) fn extreme<T: Ordered, const LARGEST: bool>(x: T) -> T {
        state: "Wide", map: "x", reduce: "stronger(a, b)", identity: "weakest()"
    }

    #[preamble = include_str!("extremes.cuh")]
    pub(super) fn extreme_index<T: Ordered, I: Integer, const LARGEST: bool>(x: T) -> u64 {
        state: "Found<I>",
        map: "Found<I>::of(x, i)",
        reduce: "winner(a, b)",
        identity: "Found<I>::of(weakest(), -1)",
        finish: "a.at"
    }
}

impl<T: Ordered> ArrayRef<T> {
    /// The smallest element, or NaN if there is one. Waits for the device; no elements is an error.
    pub fn min(&self) -> Result<T> {
        self.candidates("min", None).and_then(|_| extreme::<T, false>(self))
    }

    /// The largest element, or NaN if there is one. Waits for the device; no elements is an error.
    pub fn max(&self) -> Result<T> {
        self.candidates("max", None).and_then(|_| extreme::<T, true>(self))
    }

    /// The row-major index of the first element that is the [`min`](Self::min).
    pub fn argmin(&self) -> Result<usize> {
        self.index::<false>("argmin")
    }

    /// The row-major index of the first element that is the [`max`](Self::max).
    pub fn argmax(&self) -> Result<usize> {
        self.index::<true>("argmax")
    }

    /// The [`min`](Self::min) along one axis, which the result lacks.
    pub fn min_axis(&self, axis: usize) -> Result<Array<T>> {
        self.candidates("min_axis", Some(axis))
            .and_then(|_| extreme::along::<T, false>(&[axis], self))
    }

    /// The [`max`](Self::max) along one axis, which the result lacks.
    pub fn max_axis(&self, axis: usize) -> Result<Array<T>> {
        self.candidates("max_axis", Some(axis))
            .and_then(|_| extreme::along::<T, true>(&[axis], self))
    }

    /// The [`argmin`](Self::argmin) along one axis, which the result lacks.
    pub fn argmin_axis(&self, axis: usize) -> Result<Array<u64>> {
        self.indices::<false>("argmin_axis", axis)
    }

    /// The [`argmax`](Self::argmax) along one axis, which the result lacks.
    pub fn argmax_axis(&self, axis: usize) -> Result<Array<u64>> {
        self.indices::<true>("argmax_axis", axis)
    }

    fn index<const LARGEST: bool>(&self, operation: &str) -> Result<usize> {
        extreme_index::kernel::<T, u64, LARGEST>().add_to_bundle()?;
        let index = match u32::try_from(self.candidates(operation, None)?) {
            Ok(_) => extreme_index::<T, u32, LARGEST>(self),
            Err(_) => extreme_index::<T, u64, LARGEST>(self),
        };
        index.map(|index| index as usize)
    }

    fn indices<const LARGEST: bool>(&self, operation: &str, axis: usize) -> Result<Array<u64>> {
        extreme_index::kernel::<T, u64, LARGEST>().add_to_bundle()?;
        match u32::try_from(self.candidates(operation, Some(axis))?) {
            Ok(_) => extreme_index::along::<T, u32, LARGEST>(&[axis], self),
            Err(_) => extreme_index::along::<T, u64, LARGEST>(&[axis], self),
        }
    }

    fn candidates(&self, operation: &str, axis: Option<usize>) -> Result<usize> {
        candidates(operation, self.shape(), axis)
    }
}

/// How many elements each result is chosen from, which must be at least one.
pub(super) fn candidates(operation: &str, shape: &[usize], axis: Option<usize>) -> Result<usize> {
    match axis.map_or(Ok(shape.iter().product()), |axis| extent(operation, shape, axis))? {
        0 => bail!(
            Shape,
            "{operation}: the array {shape:?} is empty, so there is no element to choose"
        ),
        count => Ok(count),
    }
}
