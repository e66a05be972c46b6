//! Sums and means.

use crate::array::{Array, ArrayRef};
use crate::element::Summable;
use crate::error::Result;

crate::reduction! {
    pub(super) fn sum<T: Summable>(x: T) -> T::Sum { map: "x", reduce: "a + b", identity: "0" }

    pub(super) fn mean<T: Summable>(x: T) -> T::Mean { map: "x", reduce: "a + b", identity: "0", finish: "a / n" }
}

impl<T: Summable> ArrayRef<T> {
    /// The sum of all elements, and 0 if there are none. Waits for the device.
    ///
    /// Integers and `bool` are summed in 64 bits, which wrap, and 16-bit floats in 32.
    pub fn sum(&self) -> Result<T::Sum> {
        sum(self)
    }

    /// The mean of all elements, and NaN if there are none. Waits for the device.
    pub fn mean(&self) -> Result<T::Mean> {
        mean(self)
    }

    /// The sums along one axis, which the result lacks.
    pub fn sum_axis(&self, axis: usize) -> Result<Array<T::Sum>> {
        sum::along(&[axis], self)
    }

    /// The means along one axis, which the result lacks.
    pub fn mean_axis(&self, axis: usize) -> Result<Array<T::Mean>> {
        mean::along(&[axis], self)
    }
}
