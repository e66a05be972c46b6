//! Seeded random arrays.

use std::ops::{Bound, Range, RangeBounds};

use crate::algorithms::spread::Machine;
use crate::{
    Array, Device, Element, Error, ErrorKind, Float, Integer, Launch, Result, Shape, raw_kernel,
};

raw_kernel! {
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("fill.cuh")]
    unsafe fn uniform<T: Float>(out: &mut [T], len: u64, seed: u64, stream: u64, low: T, high: T) {
        r#"
        fill<16 / sizeof(Real)>(out, len, seed, stream, [&](ks::Random& random, T* next) {
            T value = T(fma(random.uniform<Real>(), Real(high) - Real(low), Real(low)));
            // Rounding gives each bound half the chance of a number between them.
            *next = value < high ? value : low;
            return 1;
        });
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("fill.cuh")]
    unsafe fn normal<T: Float>(out: &mut [T], len: u64, seed: u64, stream: u64, mean: T, deviation: T) {
        r#"
        fill<16 / sizeof(Real)>(out, len, seed, stream, [&](ks::Random& random, T* next) {
            auto pair = random.normal_pair<Real>();
            for (int k = 0; k < 2; ++k) next[k] = T(fma(pair.items[k], Real(deviation), Real(mean)));
            return 2;
        });
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("fill.cuh")]
    unsafe fn integers<T: Integer>(out: &mut [T], len: u64, seed: u64, stream: u64, low: u64, last: u64) {
        r#"
        typedef ks::Choose<sizeof(T) == 8, spread::u64, spread::u32>::type Offset;
        fill<8 / sizeof(Offset)>(out, len, seed, stream, [&](ks::Random& random, T* next) {
            *next = T(low + random.up_to(Offset(last)));
            return 1;
        });
        "#
    }
}

/// Makes random arrays from a seed, with the counter-based generator Philox4x32-10.
///
/// The bits of an array depend only on the seed, on how many arrays came before it, and on the
/// arguments: they are the same on every device and in every version of this library. They are fit
/// for statistics, and not for secrets. Kernels draw from the same generator with `ks::Random`.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let mut random = kernelsmith::Random::new(&Device::auto()?, 42);
/// let weights: Array<f32> = random.normal([100, 100], 0.0, 0.1)?;
/// let dice: Array<u8> = random.integers(1000, 1..=6)?;
/// assert!(weights.mean()?.abs() < 0.01);
/// assert_eq!((dice.min()?, dice.max()?), (1, 6));
/// # kernelsmith::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Random {
    device: Device,
    seed: u64,
    /// The stream of the next array.
    stream: u64,
}

impl Random {
    /// A generator whose arrays are on `device`.
    pub fn new(device: &Device, seed: u64) -> Self {
        Self { device: device.clone(), seed, stream: 0 }
    }

    /// Floats spread evenly over `range`, whose bounds are first rounded to `T`.
    pub fn uniform<T: Float>(&mut self, shape: impl Shape, range: Range<f64>) -> Result<Array<T>> {
        let (low, high) = (T::nearest(range.start), T::nearest(range.end));
        if !(low < high && is_finite(T::nearest(high.into() - low.into()))) {
            return refuse(format!(
                "uniform: the range {range:?} is empty or not finite in this type of float"
            ));
        }
        // SAFETY: `draw` passes a new array and its length.
        self.draw(shape, |launch, out, len, seed, stream| unsafe {
            uniform(launch, out, len, seed, stream, low, high)
        })
    }

    /// Floats from the normal distribution with this mean and standard deviation.
    pub fn normal<T: Float>(
        &mut self,
        shape: impl Shape,
        mean: f64,
        deviation: f64,
    ) -> Result<Array<T>> {
        let (centre, spread) = (T::nearest(mean), T::nearest(deviation));
        if !(is_finite(centre) && is_finite(spread) && deviation >= 0.0) {
            return refuse(format!(
                "normal: the mean {mean:?} must be finite, and the deviation {deviation:?} finite and not negative"
            ));
        }
        // SAFETY: `draw` passes a new array and its length.
        self.draw(shape, |launch, out, len, seed, stream| unsafe {
            normal(launch, out, len, seed, stream, centre, spread)
        })
    }

    /// Integers spread evenly over `range`, such as `0..10`, `1..=6`, or `..` for all of `T`.
    pub fn integers<T: Integer>(
        &mut self,
        shape: impl Shape,
        range: impl RangeBounds<T>,
    ) -> Result<Array<T>> {
        let values = 1i128 << (8 * size_of::<T>());
        let lowest = if T::try_from(-1).is_ok() { -values / 2 } else { 0 };
        let included = |bound: Bound<&T>, inward: i128, extreme: i128| match bound {
            Bound::Included(&value) => value.into(),
            Bound::Excluded(&value) => value.into() + inward,
            Bound::Unbounded => extreme,
        };
        let low = included(range.start_bound(), 1, lowest);
        let high = included(range.end_bound(), -1, lowest + values - 1);
        if low > high {
            let end = match range.end_bound() {
                Bound::Excluded(_) => format!("..{}", high + 1),
                _ => format!("..={high}"),
            };
            return refuse(format!("integers: the range {low}{end} is empty"));
        }
        // SAFETY: `draw` passes a new array and its length.
        self.draw(shape, |launch, out, len, seed, stream| unsafe {
            integers(launch, out, len, seed, stream, low as u64, (high - low) as u64)
        })
    }

    /// Has `fill` write every element of a new array from the next stream.
    fn draw<T: Element>(
        &mut self,
        shape: impl Shape,
        fill: impl FnOnce(Launch, &mut Array<T>, u64, u64, u64) -> Result<()>,
    ) -> Result<Array<T>> {
        // SAFETY: `fill` writes every element.
        let mut out = unsafe { Array::uninit(&self.device, shape) }?;
        let len = out.len();
        if len > 0 {
            let launch = Machine::of(&self.device).spread(len, 8, 1);
            fill(launch, &mut out, len as u64, self.seed, self.stream)?;
        }
        self.stream += 1;
        Ok(out)
    }
}

fn is_finite(value: impl Float) -> bool {
    value.into().is_finite()
}

fn refuse<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::Argument, message))
}
