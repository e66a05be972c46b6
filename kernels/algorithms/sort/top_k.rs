//! The largest elements of each row.
//!
//! A long row is cut into groups. Its `k` largest elements lie in the `k` groups with the largest
//! maxima, so one reduction leaves two short problems of the same kind, whatever the data.

use super::{row_length, rows};
use crate::algorithms::packed::Packed;
use crate::{Array, ArrayRef, Error, ErrorKind, Ordered, Result, Source};
use crate::{elementwise, reduction, s};

/// With fewer elements for each of the `k`, groups save less than they cost.
const LEAST_SURPLUS: usize = 16;
/// A row this short sorts as fast as it is read.
const SHORT_ROW: usize = 64;
/// With so few elements, in rows that fit on the chip, launches cost more than the sort.
const FEW_ELEMENTS: usize = 1 << 21;
const ROW_ON_THE_CHIP: usize = 4096;

reduction! {
    #[preamble = include_str!("order.cuh")]
    fn group_maximum<T: Ordered>(x: T) -> T {
        state: "decltype(order::Bits<T>() + 0u)",
        map: "order::key_of<T>(x)",
        reduce: "max(a, b)",
        identity: "0",
        finish: "ks::bit_cast<T>(order::Of<T>::bits(a))",
    }
}

elementwise! {
    /// A row's candidates are its `chosen` groups, and then the elements that fill no group.
    fn take_candidates<T: Ordered>(
        x: &[T], chosen: &[u64], length: u64, count: u64, k: u64, width_bits: u32,
        candidate: &mut T, column: &mut u64,
    ) {
        r#"
        unsigned long long row = i / count;
        unsigned long long place = i % count;
        unsigned long long rank = place >> width_bits;
        unsigned long long group = rank < k ? chosen[row * k + rank] : length >> width_bits;
        column = (group << width_bits) + place - (rank << width_bits);
        candidate = x[row * length + column];
        "#
    }

    fn chosen_columns(columns: &[u64], place: u64, count: u64, k: u64) -> (column: u64) {
        "column = columns[i / k * count + place];"
    }
}

/// The `k` largest elements along the last axis of `x`, largest first, and their indices.
///
/// Of equal elements the one with the lower index comes first, and NaN is the largest. A `k` that
/// is more than the length of a row is an error.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[2.0f32, 7.0, 1.0, 7.0, 5.0])?;
/// let (values, indices) = kernelsmith::top_k(&x, 3)?;
/// assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![7.0, 7.0, 5.0], vec![1, 3, 4]));
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn top_k<T: Ordered>(x: impl Source<T>, k: usize) -> Result<(Array<T>, Array<u64>)> {
    let x = x.as_array_ref();
    let (length, shape) = (row_length("top_k", x)?, x.shape());
    if k > length {
        let message = format!("top_k: k is {k}, but the rows of {shape:?} have {length} elements");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let has_several = x.len() > length;
    group_maximum::kernel::<T>().add_to_bundle()?;
    take_candidates::kernel::<T>().add_to_bundle()?;
    chosen_columns::kernel().add_to_bundle()?;
    rows::add_to_bundle::<u64, false>(false, has_several)?;

    let axis = x.ndim() - 1;
    let shape = [&shape[..axis], &[k]].concat();
    let indices = match k == 0 || x.is_empty() {
        true => Array::zeros(x.device(), shape)?,
        false => {
            let packed = Packed::new(x)?;
            best(&*packed.view().reshape([x.len() / length, length])?, k)?.reshape(shape)?
        }
    };
    Ok((x.take_along_axis(&indices, axis)?, indices))
}

/// The columns of the `k` largest elements in each row of a matrix.
fn best<T: Ordered>(x: &ArrayRef<T>, k: usize) -> Result<Array<u64>> {
    let (rows, length) = (x.shape()[0], x.shape()[1]);
    let is_small = length <= ROW_ON_THE_CHIP && x.len() <= FEW_ELEMENTS;
    if is_small || length <= SHORT_ROW || length / k < LEAST_SURPLUS {
        return rows::order::<T, true>(x, length, k);
    }
    // This width makes the two problems about equally long.
    let width_bits = (length / k).ilog2().div_ceil(2);
    let width = 1 << width_bits;
    let groups = length / width;
    let grouped = x.slice(s![.., ..groups * width])?.reshape([rows, groups, width])?;
    let chosen = best(&*group_maximum::along::<T>(&[2], grouped)?, k)?;
    // In the order of the row, so that ties go to the lower column.
    let chosen = rows::sorted::<u64, false>(&chosen, k)?;

    let (device, count) = (x.device(), k * width + length % width);
    // SAFETY: the next call writes every element of both.
    let (mut candidates, mut columns) =
        unsafe { (Array::uninit(device, [rows, count])?, Array::uninit(device, [rows, count])?) };
    take_candidates::<T>(
        x,
        &chosen,
        length as u64,
        count as u64,
        k as u64,
        width_bits,
        &mut candidates,
        &mut columns,
    )?;
    chosen_columns(&columns, best(&candidates, k)?, count as u64, k as u64)
}
