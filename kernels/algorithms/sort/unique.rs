//! The distinct elements of an array.

use super::rows;
use crate::algorithms::packed::Packed;
use crate::{Array, Ordered, Result, Source, elementwise, extract};

elementwise! {
    #[preamble = include_str!("order.cuh")]
    fn starts_a_run<T: Ordered>(x: T, sorted: &[T]) -> (starts: bool) {
        "starts = i == 0 || order::key_of<T>(x) != order::key_of<T>(sorted[i - 1]);"
    }
}

/// The distinct elements of `x` in order, with one axis.
///
/// As in NumPy, all NaNs count as one, and so do `-0.0` and `0.0`. This waits for the device, to
/// learn the length of the result.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[3, 1, 3, 2, 1])?;
/// assert_eq!(kernelsmith::unique(&x)?.to_vec()?, [1, 2, 3]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn unique<T: Ordered>(x: impl Source<T>) -> Result<Array<T>> {
    let x = Packed::new(x.as_array_ref())?;
    let sorted = rows::sorted::<T, false>(&x, x.len())?.reshape(x.len())?;
    extract(&sorted, starts_a_run::<T>(&sorted, &sorted)?)
}
