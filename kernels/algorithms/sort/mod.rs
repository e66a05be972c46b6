//! Sorting, and what the order of data answers.

mod bitonic;
mod quantile;
mod radix;
mod rows;
mod search;
mod select;
mod tile;
mod top_k;
mod unique;

pub use quantile::quantile;
pub use search::{Side, searchsorted};
pub use top_k::top_k;
pub use unique::unique;

use crate::{Array, ArrayRef, Element, Error, ErrorKind, Ordered, Result, Source};

/// A copy of `x` that is sorted along its last axis, smallest first.
///
/// As in NumPy's stable sort, equal elements keep their order, `-0.0` equals `0.0`, and NaNs come
/// last. Every element keeps its bits.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[3.0f32, f32::NAN, -1.0, 2.0])?;
/// assert_eq!(kernelsmith::sort(&x)?.to_string(), "[-1, 2, 3, NaN]");
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn sort<T: Ordered>(x: impl Source<T>) -> Result<Array<T>> {
    let x = x.as_array_ref();
    rows::sorted::<T, false>(x, row_length("sort", x)?)?.reshape(x.shape())
}

/// As [`sort`], but largest first. Equal elements still keep their order, and NaNs come first.
pub fn sort_descending<T: Ordered>(x: impl Source<T>) -> Result<Array<T>> {
    let x = x.as_array_ref();
    rows::sorted::<T, true>(x, row_length("sort_descending", x)?)?.reshape(x.shape())
}

/// The indices along the last axis that [`sort`] would take the elements of `x` from.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[30u8, 10, 30, 20])?;
/// assert_eq!(kernelsmith::argsort(&x)?.to_vec()?, [1, 3, 0, 2]);
/// assert_eq!(kernelsmith::argsort_descending(&x)?.to_vec()?, [0, 2, 3, 1]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn argsort<T: Ordered>(x: impl Source<T>) -> Result<Array<u64>> {
    order::<T, false>("argsort", x.as_array_ref())
}

/// The indices along the last axis that [`sort_descending`] would take the elements of `x` from.
pub fn argsort_descending<T: Ordered>(x: impl Source<T>) -> Result<Array<u64>> {
    order::<T, true>("argsort_descending", x.as_array_ref())
}

/// [Sorts](sort()) `keys` along their last axis, and moves `values`, of the same shape, with them.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let (ages, names) = (Array::from_slice(&device, &[9, 4, 7])?, Array::from_slice(&device, b"abc")?);
/// let (ages, names) = kernelsmith::sort_by_key(&ages, &names)?;
/// assert_eq!((ages.to_vec()?, names.to_vec()?), (vec![4, 7, 9], b"bca".to_vec()));
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn sort_by_key<K: Ordered, V: Element>(
    keys: impl Source<K>,
    values: impl Source<V>,
) -> Result<(Array<K>, Array<V>)> {
    let (keys, values) = (keys.as_array_ref(), values.as_array_ref());
    if keys.shape() != values.shape() {
        let (keys, values) = (keys.shape(), values.shape());
        let message =
            format!("sort_by_key: `keys` {keys:?} and `values` {values:?} must have one shape");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if keys.device() != values.device() {
        let (keys, values) = (keys.device(), values.device());
        let message = format!(
            "sort_by_key: `keys` is on {keys} and `values` is on {values}; they must be on one device"
        );
        return Err(Error::new(ErrorKind::DeviceMismatch, message));
    }
    let order = order::<K, false>("sort_by_key", keys)?;
    let axis = keys.ndim() - 1;
    Ok((keys.take_along_axis(&order, axis)?, values.take_along_axis(&order, axis)?))
}

fn order<T: Ordered, const DESCENDING: bool>(
    operation: &str,
    x: &ArrayRef<T>,
) -> Result<Array<u64>> {
    let length = row_length(operation, x)?;
    rows::order::<T, DESCENDING>(x, length, length)?.reshape(x.shape())
}

fn row_length<T>(operation: &str, x: &ArrayRef<T>) -> Result<usize> {
    x.shape().last().copied().ok_or_else(|| {
        let message = format!("{operation}: the array has no axis; reshape it to [1]");
        Error::new(ErrorKind::Shape, message)
    })
}
