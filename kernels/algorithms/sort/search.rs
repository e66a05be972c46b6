//! Places and quantiles in sorted data.

use super::radix;
use crate::{Array, Error, ErrorKind, Input, Number, Ordered, Result, Source, elementwise};

/// Where [`searchsorted`] puts a value among the elements that equal it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Side {
    /// Before the first.
    #[default]
    Left,
    /// After the last.
    Right,
}

elementwise! {
    #[preamble = include_str!("order.cuh")]
    fn search_sorted<T: Ordered>(sorted: &[T], values: T, after_equals: bool) -> (place: u64) {
        r#"
        auto key = order::key_of<T>(values);
        for (unsigned long long end = sorted.size(); place < end;) {
            auto middle = place + (end - place) / 2;
            auto found = order::key_of<T>(sorted[middle]);
            if (found < key || (after_equals && found == key)) place = middle + 1;
            else end = middle;
        }
        "#
    }

    fn interpolate<T: Number>(sorted: &[T], fraction: f64) -> (value: T::Mean) {
        r#"
        long long last = sorted.size() - 1;
        double place = __dmul_rn(fraction, double(last));
        double weight = place - floor(place);
        double low = T(sorted[(long long)floor(place)]);
        double high = T(sorted[(long long)ceil(place)]);
        double largest = T(sorted[last]);
        // Starting from the nearer end keeps the result between the two.
        double between = weight < 0.5 ? low + (high - low) * weight : high - (high - low) * (1 - weight);
        value = largest != largest ? largest : low == high ? low : between;
        "#
    }
}

/// For each of `values`, the index at which inserting it keeps `sorted` in order.
///
/// `sorted` has one axis and is in the order that [`sort`](crate::sort()) gives. If it is not, the
/// indices are in range and mean nothing. The result has the shape of `values`.
///
/// ```
/// # use kernelsmith::{prelude::*, Side, searchsorted};
/// let device = Device::auto()?;
/// let sorted = Array::from_slice(&device, &[10, 20, 20, 30])?;
/// let values = Array::from_slice(&device, &[20, 5, 99])?;
/// assert_eq!(searchsorted(&sorted, &values, Side::Left)?.to_vec()?, [1, 0, 4]);
/// assert_eq!(searchsorted(&sorted, &values, Side::Right)?.to_vec()?, [3, 0, 4]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn searchsorted<T: Ordered>(
    sorted: impl Source<T>,
    values: impl Input<T>,
    side: Side,
) -> Result<Array<u64>> {
    let sorted = sorted.as_array_ref();
    if sorted.ndim() != 1 {
        let shape = sorted.shape();
        let message = format!("searchsorted: `sorted` has the shape {shape:?}, and needs one axis");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    search_sorted(sorted, values, side == Side::Right)
}

/// The quantiles of all the elements of `x`, one for each of `fractions`, which lie in `0..=1`.
///
/// A quantile between two elements is interpolated linearly, which is NumPy's default. If `x` holds
/// a NaN, every quantile is NaN. An empty `x` is an error.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[4, 1, 3, 2])?;
/// assert_eq!(kernelsmith::quantile(&x, &[0.0, 0.5, 0.75])?.to_vec()?, [1.0, 2.5, 3.25]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn quantile<T: Number>(x: impl Source<T>, fractions: &[f64]) -> Result<Array<T::Mean>> {
    let x = x.as_array_ref();
    if let Some(fraction) = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        let message = format!("quantile: the fraction {fraction} is not between 0 and 1");
        return Err(Error::new(ErrorKind::Argument, message));
    }
    if x.is_empty() {
        let message = format!("quantile: the array {:?} has no elements", x.shape());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    interpolate::<T>(radix::sorted(x)?, Array::from_slice(x.device(), fractions)?)
}
