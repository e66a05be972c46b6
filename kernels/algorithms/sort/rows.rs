//! Sorts each row of `length` elements, on the chip if it fits there and otherwise by radix.

use super::{bitonic, radix};
use crate::{Array, ArrayRef, Element, Ordered, Result, elementwise, s};

elementwise! {
    fn row_of(position: u64, length: u64) -> (row: u64) { "row = position / length;" }

    fn columns(by_value: &[u64], by_row: u64, length: u64) -> (column: u64) {
        "column = by_value[by_row] % length;"
    }

    fn values<T: Element>(x: &[T], by_value: &[u64], by_row: u64) -> (value: T) {
        "value = x[by_value[by_row]];"
    }
}

/// The sorted rows, in any shape.
pub(super) fn sorted<T: Ordered, const DESCENDING: bool>(
    x: &ArrayRef<T>,
    length: usize,
) -> Result<Array<T>> {
    if x.may_change() {
        return sorted::<T, DESCENDING>(&*x.to_owned()?, length);
    }
    let has_several = x.len() > length;
    add_to_bundle::<T, DESCENDING>(false, has_several)?;
    if x.is_empty() {
        return Array::zeros(x.device(), 0);
    }
    if let Some(sorted) = bitonic::sorted::<T, DESCENDING>(x, length)? {
        return Ok(sorted);
    }
    if !has_several {
        return radix::sorted::<T, DESCENDING>(x);
    }
    let (by_value, by_row) = by_value_and_row::<T, DESCENDING>(x, length)?;
    values(x, &by_value, &by_row)
}

/// The columns of the first `kept` elements of each sorted row, as a matrix unless it is empty.
pub(super) fn order<T: Ordered, const DESCENDING: bool>(
    x: &ArrayRef<T>,
    length: usize,
    kept: usize,
) -> Result<Array<u64>> {
    let has_several = x.len() > length;
    add_to_bundle::<T, DESCENDING>(true, has_several)?;
    if x.is_empty() {
        return Array::zeros(x.device(), 0);
    }
    if let Some(order) = bitonic::order::<T, DESCENDING>(x, length, kept)? {
        return Ok(order);
    }
    let shape = [x.len() / length, length];
    if !has_several {
        let order = radix::order::<T, DESCENDING>(x, size_of::<T>())?.reshape(shape)?;
        return if kept == length { Ok(order) } else { order.slice(s![.., ..kept])?.to_owned() };
    }
    let (by_value, by_row) = by_value_and_row::<T, DESCENDING>(x, length)?;
    columns(&by_value, by_row.reshape(shape)?.slice(s![.., ..kept])?, length as u64)
}

/// Gives a bundle the kernels for rows of any length.
pub(super) fn add_to_bundle<T: Ordered, const DESCENDING: bool>(
    indexed: bool,
    has_several: bool,
) -> Result<()> {
    bitonic::add_to_bundle::<T, DESCENDING>(indexed)?;
    match indexed {
        true => radix::add_to_bundle::<T, true, DESCENDING>(),
        false => radix::add_to_bundle::<T, false, DESCENDING>(),
    }?;
    if has_several {
        radix::add_to_bundle::<T, true, DESCENDING>()?;
        radix::add_to_bundle::<u64, true, false>()?;
        row_of::kernel().add_to_bundle()?;
        if indexed { columns::kernel() } else { values::kernel::<T>() }.add_to_bundle()?;
    }
    Ok(())
}

/// Orders all elements by value, and those by row. The second sort is stable, so each row stays
/// in order.
fn by_value_and_row<T: Ordered, const DESCENDING: bool>(
    x: &ArrayRef<T>,
    length: usize,
) -> Result<(Array<u64>, Array<u64>)> {
    let by_value = radix::order::<T, DESCENDING>(x, size_of::<T>())?;
    let last_row = x.len() / length - 1;
    let rows = row_of(&by_value, length as u64)?;
    let by_row = radix::order::<u64, false>(&rows, last_row.ilog2() as usize / 8 + 1)?;
    Ok((by_value, by_row))
}
