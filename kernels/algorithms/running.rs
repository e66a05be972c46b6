//! Running sums, and selection by a mask, which is a running count.

use crate::{
    Array, ArrayRef, Element, Error, ErrorKind, Result, Source, Summable, elementwise, s, scan,
};

scan! {
    // Adding `-0.0` changes nothing, whereas adding `0.0` changes a `-0.0`.
    fn running_sum<T: Summable>(x: T) -> T::Sum { map: "x", reduce: "a + b", identity: "-0.0f" }

    fn running_count<Count: Element>(mask: bool) -> Count { map: "mask", reduce: "a + b", identity: "0" }
}

elementwise! {
    fn pack_kept<T: Element, Count: Element>(x: T, mask: bool, count: Count, kept: &mut [T]) {
        "if (mask) kept[count - 1] = x;"
    }

    fn is_nonzero<T: Summable>(x: T) -> (mask: bool) { "mask = x != T(0);" }

    /// `mask` has the shape in which the coordinates count.
    fn pack_coordinates(is_kept: bool, count: u64, mask: &[bool], total: u64, coordinates: &mut [u64]) {
        r#"
        long long rest = i;
        for (int axis = mask.ndim() - 1; is_kept && axis >= 0; --axis) {
            const long long extent = mask.shape()[axis];
            coordinates[axis * total + count - 1] = rest % extent;
            rest /= extent;
        }
        "#
    }
}

/// The running sums of all the elements of `x` in row-major order, with one axis.
///
/// As in NumPy, `bool` and the integers are summed in 64 bits.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[200u8, 100, 1])?;
/// assert_eq!(kernelsmith::cumsum(&x)?.to_vec()?, [200u64, 300, 301]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn cumsum<T: Summable>(x: impl Source<T>) -> Result<Array<T::Sum>> {
    running_sum::<T>(x)
}

/// The running sums along one axis of `x`, in the shape of `x`. See [`cumsum`].
pub fn cumsum_axis<T: Summable>(x: impl Source<T>, axis: usize) -> Result<Array<T::Sum>> {
    if axis >= x.as_array_ref().ndim() {
        let shape = x.as_array_ref().shape();
        let message = format!("cumsum_axis: axis {axis} is out of range for the shape {shape:?}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    running_sum::along::<T>(axis, x)
}

/// The elements of `x` at which `mask` is true, in row-major order: NumPy's `x[mask]`.
///
/// The two must have one shape. This waits for the device, to learn the length of the result.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let x = Array::from_slice(&device, &[1, 2, 3])?;
/// let mask = Array::from_slice(&device, &[true, false, true])?;
/// assert_eq!(kernelsmith::extract(&x, &mask)?.to_vec()?, [1, 3]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn extract<T: Element>(x: impl Source<T>, mask: impl Source<bool>) -> Result<Array<T>> {
    let (x, mask) = (x.as_array_ref(), mask.as_array_ref());
    if x.shape() != mask.shape() {
        let message = format!(
            "extract: `x` {:?} and `mask` {:?} must have one shape",
            x.shape(),
            mask.shape()
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if x.device() != mask.device() {
        let message = format!(
            "extract: `x` is on {} and `mask` is on {}; they must be on one device",
            x.device(),
            mask.device()
        );
        return Err(Error::new(ErrorKind::DeviceMismatch, message));
    }
    // For a bundle that meets more elements than the run that made it.
    running_count::kernel::<u64>().add_to_bundle()?;
    pack_kept::kernel::<T, u64>().add_to_bundle()?;
    match x.len() {
        0 => Array::zeros(x.device(), 0),
        length if u32::try_from(length).is_ok() => extract_counting_in::<T, u32>(x, mask),
        _ => extract_counting_in::<T, u64>(x, mask),
    }
}

/// The coordinates of the elements of `x` that are not zero or `false`, in row-major order.
///
/// The result has a row for each axis, as NumPy's tuple has an array. A NaN is not zero. This waits
/// for the device, to learn how many there are.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[0, 5, 0, 7, 0, 9])?.reshape([2, 3])?;
/// let places = kernelsmith::nonzero(&x)?;
/// assert_eq!(places.slice(s![0])?.to_vec()?, [0, 1, 1]);
/// assert_eq!(places.slice(s![1])?.to_vec()?, [1, 0, 2]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn nonzero<T: Summable>(x: impl Source<T>) -> Result<Array<u64>> {
    let x = x.as_array_ref();
    if x.ndim() == 0 {
        let message = "nonzero: the array has no axis; reshape it to [1]";
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if x.is_empty() {
        return Array::zeros(x.device(), [x.ndim(), 0]);
    }
    let mask = is_nonzero::<T>(x)?;
    let counts = running_count::<u64>(&mask)?;
    let total = counts.slice(s![-1..])?.to_vec()?[0];
    // SAFETY: each count from 1 to `total` belongs to one true element, which writes that column.
    let mut coordinates = unsafe { Array::uninit(x.device(), [x.ndim(), total as usize]) }?;
    pack_coordinates(&mask, counts.reshape(x.shape())?, &mask, total, &mut coordinates)?;
    Ok(coordinates)
}

fn extract_counting_in<T: Element, Count: Element + Into<u64>>(
    x: &ArrayRef<T>,
    mask: &ArrayRef<bool>,
) -> Result<Array<T>> {
    if mask.may_change() {
        return extract_counting_in::<T, Count>(x, &*mask.to_owned()?);
    }
    let counts = running_count::<Count>(mask)?;
    let total: u64 = counts.slice(s![-1..])?.to_vec()?[0].into();
    // SAFETY: each count from 1 to `total` belongs to one true element, which writes that place.
    let mut kept = unsafe { Array::uninit(x.device(), total as usize) }?;
    pack_kept::<T, Count>(x, mask, counts.reshape(x.shape())?, &mut kept)?;
    Ok(kept)
}
