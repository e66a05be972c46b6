//! Arrays whose elements follow from their index.

use std::any::Any;

use half::{bf16, f16};

use crate::array::Array;
use crate::device::Device;
use crate::element::{Float, Number, Summable};
use crate::error::{Result, bail};

crate::elementwise! {
    fn count_up<T: Number>(start: u64, step: u64, x: &mut T) { "x = start + i * step;" }

    // The product is rounded before the sum, as in NumPy, on every device.
    fn step_up<T: Number>(start: f64, step: f64, last: f64, x: &mut T) {
        "x = i == n - 1 ? last : __dadd_rn(start, __dmul_rn(double(i), step));"
    }

    fn diagonal<T: Summable>(size: i64, x: &mut T) { "x = T(i % (size + 1) == 0);" }
}

/// The value, if it has one of the listed types.
macro_rules! widened {
    ($value:expr, $($from:ty),+) => {
        None$(.or((&$value as &dyn Any).downcast_ref::<$from>().map(|&value| value.into())))+
    };
}

/// The value as a `T` holds it, if that is a float narrower than `f64`.
fn narrowed<T: Number>(value: f64) -> Option<f64> {
    match &T::default() as &dyn Any {
        zero if zero.is::<f32>() => Some(f32::nearest(value).into()),
        zero if zero.is::<f16>() => Some(f16::nearest(value).into()),
        zero if zero.is::<bf16>() => Some(bf16::nearest(value).into()),
        _ => None,
    }
}

impl<T: Number> Array<T> {
    /// The numbers from `start` up to but not including `stop`, `step` apart.
    ///
    /// Floats are computed in `f64`. With a fractional step, rounding may decide whether a number
    /// near `stop` is included, so prefer [`linspace`](Self::linspace).
    pub fn arange(device: &Device, start: T, stop: T, step: T) -> Result<Self> {
        let bounds = [start, stop, step];
        let integers = bounds.map(|it| widened!(it, i8, i16, i32, i64, u8, u16, u32, u64));
        let floats = bounds.map(|it| widened!(it, f16, bf16, f32, f64).unwrap_or(0.0f64));
        if step == T::default() || !floats.iter().all(|bound| bound.is_finite()) {
            bail!(
                Argument,
                "arange: cannot go from {start} to {stop} by {step}; all must be finite, and the step not 0"
            );
        }
        if let [Some::<i128>(start), Some(stop), Some(step)] = integers {
            let count = ((stop - start) * step.signum()).max(0).unsigned_abs();
            let count = usize::try_from(count.div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX);
            // SAFETY: the kernel writes every element and reads none.
            let mut array = unsafe { Self::uninit(device, count) }?;
            count_up::<T>(start as u64, step as u64, &mut array)?;
            return Ok(array);
        }
        let [start, stop, step] = floats;
        let last = |count: usize| start + (count as f64 - 1.0) * step;
        let mut count = ((stop - start) / step).ceil() as usize;
        // 0.01f32 is a little short, so a hundred such steps end just before 1, and round to it.
        let is_stop = |value: f64| {
            (stop - value).abs() < step.abs() / 2.0 && narrowed::<T>(value) == Some(stop)
        };
        if count > 1 && is_stop(last(count)) {
            count -= 1;
        }
        Self::stepped(device, count, start, step, last(count))
    }

    fn stepped(device: &Device, count: usize, start: f64, step: f64, last: f64) -> Result<Self> {
        // SAFETY: the kernel writes every element and reads none.
        let mut array = unsafe { Self::uninit(device, count) }?;
        step_up::<T>(start, step, last, &mut array)?;
        Ok(array)
    }
}

impl<T: Float> Array<T> {
    /// `count` evenly spaced numbers, of which the first is `start` and the last `stop`.
    pub fn linspace(device: &Device, start: T, stop: T, count: usize) -> Result<Self> {
        let (start, stop): (f64, f64) = (start.into(), stop.into());
        if !(stop - start).is_finite() {
            bail!(Argument, "linspace: the distance from {start:?} to {stop:?} is not finite");
        }
        let step = (stop - start) / (count as f64 - 1.0);
        Self::stepped(device, count, start, step, if count > 1 { stop } else { start })
    }
}

impl<T: Summable> Array<T> {
    /// The identity matrix with `size` rows and columns.
    pub fn eye(device: &Device, size: usize) -> Result<Self> {
        // SAFETY: the kernel writes every element and reads none.
        let mut array = unsafe { Self::uninit(device, [size, size]) }?;
        diagonal::<T>(size as i64, &mut array)?;
        Ok(array)
    }
}
