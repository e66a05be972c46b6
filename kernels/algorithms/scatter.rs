//! Adds values at indices that may repeat.

use super::histogram::{Bins, add_index_sums_to_bundle};
use crate::__private::{Kind, add_at, add_atomically, array_of, describe};
use crate::{Array, Input, Integer, Number, Result, Source, Target, elementwise};

/// With this many values, and this many for each element, a histogram beats an atomic for each.
const MANY_VALUES: usize = 1 << 16;
const CROWD: usize = 8;

elementwise! {
    fn add_total<T: Number>(total: f64, x: &mut T) {
        r#"
        if constexpr (decltype(+T())(0.5) == 0) x += (long long)total;
        else if (total != 0) x = T(double(x) + total);
        "#
    }
}

/// Adds `values` to the elements of `x` that [`gather`](crate::ArrayRef::gather) would select with
/// `indices`, once for each time that an index occurs: NumPy's `add.at`.
///
/// `values` is broadcast to the selection. A negative index counts from the end, and one that is out
/// of range makes the next read-back fail. Integers wrap. Floats are added in no fixed order, so
/// their last bits can vary; those of 16 bits are rounded only at the end.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let mut totals = Array::<f32>::zeros(&device, 3)?;
/// let (at, values) = (Array::from_slice(&device, &[2, 0, 2])?, Array::from_slice(&device, &[1.0, 2.0, 4.0])?);
/// kernelsmith::scatter_add(&mut totals, &at, &values, 0)?;
/// assert_eq!(totals.to_vec()?, [2.0, 0.0, 5.0]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn scatter_add<T: Number, I: Integer>(
    mut x: impl Target<T>,
    indices: impl Source<I>,
    values: impl Input<T>,
    axis: usize,
) -> Result<()> {
    let (x, indices) = (x.as_view_mut(), indices.as_array_ref());
    // No GPU has atomics for all the narrow types, and an `f64` holds their sums.
    let is_narrow = size_of::<T>() < 4;
    let suits_histogram = (is_narrow || describe::<T>().kind == Kind::Float)
        && (x.ndim(), axis) == (1, 0)
        && x.device() == indices.device();
    let weights = array_of(&values).filter(|weights| {
        suits_histogram && weights.shape() == indices.shape() && weights.device() == x.device()
    });
    if let Some(weights) = weights {
        add_index_sums_to_bundle::<I, T>()?;
        add_total::kernel::<T>().add_to_bundle()?;
        if indices.len() >= MANY_VALUES
            && indices.len() / CROWD >= x.len()
            && let Ok(bins) =
                Bins::indices(x.len(), "scatter_add: index {} is out of range for `x`")
        {
            match is_narrow {
                true => add_atomically::kernel::<T, f64, I>(),
                false => add_atomically::kernel::<T, T, I>(),
            }
            .add_to_bundle()?;
            return add_total::<T>(bins.weigh(indices, weights)?, x);
        }
    }
    if !is_narrow {
        return add_at::<T, T, I>(x, indices, values, axis);
    }
    let mut totals = Array::<f64>::zeros(x.device(), x.shape())?;
    add_at::<T, f64, I>(totals.view_mut(), indices, values, axis)?;
    add_total::<T>(totals, x)
}
