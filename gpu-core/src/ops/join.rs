//! Joins arrays.

use ndarray::SliceInfoElem;

use crate::array::{Array, Source};
use crate::element::Element;
use crate::error::{Result, bail};
use crate::layout::extent;

/// Joins arrays or views along one axis. Their other axes must be equal.
///
/// ```
/// # use kernelsmith_core::{Array, Device, concatenate, s};
/// let x = Array::from_slice(&Device::auto()?, &[1, 2, 3])?;
/// assert_eq!(concatenate(&[x.view(), x.slice(s![..1])?], 0)?.to_vec()?, [1, 2, 3, 1]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub fn concatenate<T: Element>(parts: &[impl Source<T>], axis: usize) -> Result<Array<T>> {
    let Some(first) = parts.first().map(Source::as_array_ref) else {
        bail!(Argument, "concatenate: there are no arrays to join");
    };
    extent("concatenate", first.shape(), axis)?;
    let mut shape = first.shape().to_vec();
    for (number, part) in parts.iter().map(Source::as_array_ref).enumerate().skip(1) {
        let agrees = |other: usize| other == axis || part.shape()[other] == shape[other];
        if part.ndim() != first.ndim() || !(0..part.ndim()).all(agrees) {
            bail!(
                Shape,
                "concatenate: array 0 is {:?} and array {number} is {:?}; they may differ only along axis {axis}",
                first.shape(),
                part.shape()
            );
        }
        if part.device() != first.device() {
            bail!(
                DeviceMismatch,
                "concatenate: array 0 is on {} and array {number} is on {}; all must be on one device",
                first.device(),
                part.device()
            );
        }
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    // SAFETY: the parts cover the array, and each is written below.
    let mut joined = unsafe { Array::uninit(first.device(), &shape) }?;
    let (mut selection, mut start) = (vec![SliceInfoElem::from(..); axis + 1], 0);
    for part in parts.iter().map(Source::as_array_ref) {
        let end = start + part.shape()[axis];
        selection[axis] = (start..end).into();
        joined.slice_mut(&selection)?.assign(part)?;
        start = end;
    }
    Ok(joined)
}
