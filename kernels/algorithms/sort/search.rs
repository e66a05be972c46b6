//! Places in sorted data.

use crate::{Array, Error, ErrorKind, Input, Ordered, Result, Source, elementwise};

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
