//! Inputs that the device makes from a hash, so that the host knows any element without a copy.

use half::{bf16, f16};
use kernelsmith::prelude::*;
use kernelsmith::{ArrayRef, Result, Shape};
use rayon::prelude::*;

use crate::harness::Outcome;

/// An element type of the benchmark.
pub trait Sample: Number {
    /// Inputs take this many values, which the type holds exactly, as it does their sums in pairs.
    const LEVELS: u32;
    /// The step between those values.
    const STEP: f32;
    /// The relative error that a result may have.
    const TOLERANCE: f64;
    /// No result has this value.
    const UNWRITTEN: Self;

    fn widen(self) -> f64;
}

macro_rules! samples {
    (integers: $($integer:ty = $bits:literal),+; floats: $($float:ty = $digits:literal, $error:literal),+) => {
        $(impl Sample for $integer {
            const LEVELS: u32 = 1 << $bits;
            const STEP: f32 = 1.0;
            const TOLERANCE: f64 = 0.0;
            const UNWRITTEN: Self = Self::MAX;
            fn widen(self) -> f64 {
                self as f64
            }
        })+
        $(impl Sample for $float {
            const LEVELS: u32 = 1 << $digits;
            const STEP: f32 = 1.0 / Self::LEVELS as f32;
            const TOLERANCE: f64 = $error;
            const UNWRITTEN: Self = Self::MIN;
            fn widen(self) -> f64 {
                self.into()
            }
        })+
    };
}

samples! {
    integers: u8 = 7, i16 = 14, i32 = 14, i64 = 14;
    floats: f16 = 10, 1e-3, bf16 = 7, 8e-3, f32 = 23, 5e-5, f64 = 23, 1e-12
}

elementwise! {
    fn generate<T: Number>(seed: u64, levels: u32, step: f32, x: &mut T) {
        r#"
        unsigned long long hash = (seed + i) * 0x9E3779B97F4A7C15ull;
        hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9ull;
        hash = (hash ^ hash >> 27) * 0x94D049BB133111EBull;
        x = T(float(unsigned((hash >> 40) * levels >> 24)) * step);
        "#
    }
}

/// The SplitMix64 mixer.
#[inline]
pub fn hash(value: u64) -> u64 {
    let mut hash = value.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    hash = (hash ^ hash >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    (hash ^ hash >> 27).wrapping_mul(0x94D0_49BB_1331_11EB)
}

/// A sequence of uniform values: `step` times a whole number below `levels`.
#[derive(Clone, Copy)]
pub struct Pattern {
    seed: u64,
    levels: u32,
    step: f32,
}

impl Pattern {
    /// Floats in `0..1`, or small integers. Each `stream` gives another sequence.
    pub fn of<T: Sample>(stream: u64) -> Self {
        Self { step: T::STEP, ..Self::codes(stream, T::LEVELS) }
    }

    /// Whole numbers below `levels`, which is at most 2²⁴.
    pub fn codes(stream: u64, levels: u32) -> Self {
        Self { seed: stream << 40, levels, step: 1.0 }
    }

    #[inline]
    pub fn code(self, at: usize) -> usize {
        let bits = hash(self.seed + at as u64) >> 40;
        ((bits * u64::from(self.levels)) >> 24) as usize
    }

    #[inline]
    pub fn at(self, at: usize) -> f64 {
        f64::from(self.code(at) as u32) * f64::from(self.step)
    }

    pub fn array<T: Number>(self, device: &Device, shape: impl Shape) -> Result<Array<T>> {
        let mut array = Array::zeros(device, shape)?;
        generate(self.seed, self.levels, self.step, &mut array)?;
        Ok(array)
    }
}

/// Fails unless `found` is `expected`, within the type's tolerance. NaN never passes.
pub fn compare<T: Sample>(found: T, expected: f64) -> Outcome {
    match (found.widen() - expected).abs() <= T::TOLERANCE * expected.abs() {
        true => Ok(()),
        false => Err(format!("found {found}, expected {expected}").into()),
    }
}

/// Compares runs of elements at both ends of a contiguous array and in between.
///
/// `cost` is the number of inputs behind each element. The higher it is, the fewer are compared.
pub fn compare_windows<T: Sample>(
    found: &ArrayRef<T>,
    cost: usize,
    expected: impl Fn(usize) -> f64 + Sync,
) -> Outcome {
    let (len, affordable) = (found.len(), (1 << 24) / cost);
    let windows = affordable.clamp(2, 32).min(len);
    let width = (affordable / windows).clamp(1, 1024).min(len);
    let flat = found.view().reshape([len])?;
    let mut elements = Vec::new();
    for window in 0..windows {
        let start = match window {
            0 => 0,
            1 => len - width,
            _ => hash(window as u64) as usize % (len - width + 1),
        };
        elements.extend((start..).zip(flat.slice(s![start..start + width])?.to_vec()?));
    }
    let check = |&(at, element): &(usize, T)| {
        compare(element, expected(at)).map_err(|error| format!("element {at}: {error}"))
    };
    Ok(elements.par_iter().try_for_each(check)?)
}

/// The sum of `term(0..count)`, on all cores.
pub fn host_sum(count: usize, term: impl Fn(usize) -> f64 + Sync + Send) -> f64 {
    (0..count).into_par_iter().with_min_len(1 << 16).map(term).sum()
}
