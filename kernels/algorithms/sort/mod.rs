//! Sorting, and what sorted data answers.

mod radix;
mod search;

pub use search::{Side, quantile, searchsorted};

use crate::{Array, ArrayRef, Element, Error, ErrorKind, Ordered, Result, Source, elementwise};

elementwise! {
    fn row_of(position: u64, length: u64) -> (row: u64) { "row = position / length;" }

    fn columns(by_value: &[u64], by_row: u64, length: u64) -> (column: u64) {
        "column = by_value[by_row] % length;"
    }

    fn values<T: Element>(x: &[T], by_value: &[u64], by_row: u64) -> (value: T) {
        "value = x[by_value[by_row]];"
    }
}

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
    if x.may_change() {
        return sort::<T>(x.to_owned()?);
    }
    let sorted = match several_rows("sort", x)? {
        None => radix::sorted(x)?,
        Some(length) => {
            let (by_value, by_row) = order_in_rows(x, length)?;
            values(x, &by_value, &by_row)?
        }
    };
    sorted.reshape(x.shape())
}

/// The indices along the last axis that [`sort`] would take the elements of `x` from.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[30u8, 10, 30, 20])?;
/// assert_eq!(kernelsmith::argsort(&x)?.to_vec()?, [1, 3, 0, 2]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn argsort<T: Ordered>(x: impl Source<T>) -> Result<Array<u64>> {
    let x = x.as_array_ref();
    let order = match several_rows("argsort", x)? {
        None => radix::order(x, size_of::<T>())?,
        Some(length) => {
            let (by_value, by_row) = order_in_rows(x, length)?;
            columns(&by_value, &by_row, length as u64)?
        }
    };
    order.reshape(x.shape())
}

/// The length of a row, unless one row holds all the elements.
fn several_rows<T>(operation: &str, x: &ArrayRef<T>) -> Result<Option<usize>> {
    let Some(&length) = x.shape().last() else {
        let message = format!("{operation}: the array has no axis; reshape it to [1]");
        return Err(Error::new(ErrorKind::Shape, message));
    };
    Ok((x.len() > length).then_some(length))
}

/// Orders all elements by value, and those by row. The second sort is stable, so each row stays
/// in order.
fn order_in_rows<T: Ordered>(x: &ArrayRef<T>, length: usize) -> Result<(Array<u64>, Array<u64>)> {
    let by_value = radix::order(x, size_of::<T>())?;
    let last_row = x.len() / length - 1;
    let rows = row_of(&by_value, length as u64)?;
    let by_row = radix::order(&rows, last_row.ilog2() as usize / 8 + 1)?;
    Ok((by_value, by_row))
}
