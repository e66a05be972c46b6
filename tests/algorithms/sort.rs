//! Sorting, searching and quantiles, against the standard library's stable sort and NumPy's values.

use std::cmp::Ordering;

use half::{bf16, f16};
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Ordered, Result, Side, argsort, quantile, searchsorted, sort};

use crate::draws::Draws;

/// A single row of this length does not sort on the chip.
const BY_RADIX: usize = 4100;

fn random_words(count: usize, seed: u64) -> impl Iterator<Item = u64> {
    let mut generator = Draws(seed);
    (0..count).map(move |_| generator.bits())
}

/// NumPy's order: NaNs are equal to each other, and follow everything else.
pub fn compare<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

pub fn stable_order<T: PartialOrd>(values: &[T]) -> Vec<u64> {
    let mut order: Vec<u64> = (0..values.len() as u64).collect();
    order.sort_by(|&a, &b| compare(&values[a as usize], &values[b as usize]));
    order
}

/// Checks `sort` bit for bit, and `argsort`.
fn check<T: Ordered>(device: &Device, values: &[T], bits: impl Fn(T) -> u64) -> Result<()> {
    let (x, order) = (Array::from_slice(device, values)?, stable_order(values));
    let case = format!("{} of {}", values.len(), std::any::type_name::<T>());
    assert!(argsort(&x)?.to_vec()? == order, "argsort, {case}");
    let expected = order.iter().map(|&at| bits(values[at as usize]));
    assert!(sort(&x)?.to_vec()?.into_iter().map(&bits).eq(expected), "sort, {case}");
    Ok(())
}

/// Enough for several tiles on each device.
fn several_tiles(device: &Device) -> usize {
    match device.to_string().as_str() {
        "checked" => 25_001,
        _ if crate::is_fast(device) => 3_000_001,
        _ => 140_001,
    }
}

on_every_device! {
    fn floats_sort_as_in_numpy(device: &Device) -> Result<()> {
        let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        macro_rules! floats {
            ($($float:ty, $count:expr, $convert:expr;)+) => {$(
                let values: Vec<$float> = random_words($count, 1)
                    .map(|word| match special.get((word >> 59) as usize) {
                        Some(&value) => $convert(value),
                        None => <$float>::from_bits(word.rotate_left(32) as _),
                    })
                    .collect();
                check(device, &values, |value| value.to_bits().into())?;
            )+};
        }
        floats! {
            f32, several_tiles(device), |value| value as f32;
            f64, BY_RADIX.max(several_tiles(device) / 16), f64::from;
            f16, BY_RADIX, f16::from_f64;
            bf16, BY_RADIX, bf16::from_f64;
        }
        Ok(())
    }

    fn integers_and_bools_sort(device: &Device) -> Result<()> {
        macro_rules! integers {
            ($($integer:ty),+) => {$(
                let random = random_words(BY_RADIX, 2).map(|word| word as $integer);
                let values: Vec<_> = random.chain([<$integer>::MAX, <$integer>::MIN, 0]).collect();
                check(device, &values, |value| value as u64)?;
            )+};
        }
        integers!(i8, u16, i32, u64, i64);
        check(device, &random_words(BY_RADIX, 3).map(|word| word % 3 == 0).collect::<Vec<_>>(), u64::from)
    }

    fn lengths_around_a_tile_and_skewed_keys_sort(device: &Device) -> Result<()> {
        for length in [0, 1, 2, 33, 9216, 9217, 12_287, 12_288, 12_289] {
            let values: Vec<_> = random_words(length, 4).map(|word| word as u8 | 0xFC).collect();
            check(device, &values, u64::from)?;
        }
        check(device, &vec![7u8; several_tiles(device)], u64::from)
    }

    fn each_row_of_a_view_sorts_by_itself(device: &Device) -> Result<()> {
        let values: Vec<_> = random_words(7 * 300, 5).map(|word| word as i8 / 32).collect();
        let x = Array::from_slice(device, &values)?.reshape([7, 100, 3])?;
        let mut rows = x.t().to_vec()?;
        let order: Vec<_> = rows.chunks(7).flat_map(stable_order).collect();
        rows.chunks_mut(7).for_each(<[i8]>::sort);
        let sorted = sort(x.t())?;
        assert_eq!((sorted.shape(), sorted.to_vec()?), (&[3, 100, 7][..], rows));
        assert_eq!(argsort(x.t())?.to_vec()?, order);
        assert_eq!(sort(Array::<i8>::zeros(device, [3, 0])?)?.shape(), [3, 0]);
        let scalar = Array::<i8>::zeros(device, [1])?;
        assert_eq!(sort(scalar.slice(s![0])?).expect_err("no axis").kind(), ErrorKind::Shape);
        Ok(())
    }

    fn searchsorted_finds_both_sides(device: &Device) -> Result<()> {
        let sorted = [f32::NEG_INFINITY, -1.0, 0.0, -0.0, 2.0, 2.0, 2.0, f32::NAN, -f32::NAN];
        let values = [2.0, -0.0, 0.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1.0, -5.0];
        let wanted = Array::from_slice(device, &values)?.reshape([2, 4])?;
        for length in 0..=sorted.len() {
            let (sorted, array) = (&sorted[..length], Array::from_slice(device, &sorted[..length])?);
            for (side, bound) in [(Side::Left, Ordering::Equal), (Side::Right, Ordering::Greater)] {
                let before = |value| sorted.iter().filter(|it| compare(*it, &value) < bound).count();
                let places = searchsorted(&array, &wanted, side)?;
                assert_eq!(places.shape(), [2, 4]);
                assert_eq!(places.to_vec()?, values.map(|value| before(value) as u64), "{side:?}");
            }
        }
        let error = searchsorted(&wanted, 1.0f32, Side::Left).expect_err("two axes");
        assert_eq!(error.kind(), ErrorKind::Shape);
        Ok(())
    }

    fn quantiles_are_numpys(device: &Device) -> Result<()> {
        // np.quantile([[10, 7, 4], [3, 2, -120]], [0, 0.1, 0.5, 0.77, 1])
        let x = Array::from_slice(device, &[10i8, 7, 4, 3, 2, -120])?.reshape([2, 3])?;
        let found = quantile(x.t(), &[0.0, 0.1, 0.5, 0.77, 1.0])?.to_vec()?;
        for (found, expected) in found.iter().zip([-120.0, -59.0, 3.5, 6.55, 10.0]) {
            assert!((found - expected).abs() < 1e-13, "{found} is not {expected}");
        }
        let halves = |values: &[f16]| quantile(Array::from_slice(device, values)?, &[0.25])?.to_vec();
        assert_eq!(halves(&[f16::ONE, f16::ZERO])?, [f16::from_f32(0.25)]);
        assert_eq!(halves(&[f16::INFINITY])?, [f16::INFINITY]);
        assert!(halves(&[f16::ONE, f16::NAN, f16::ONE, f16::ONE])?[0].is_nan());
        assert_eq!(halves(&[]).expect_err("empty").kind(), ErrorKind::Shape);
        for fraction in [-0.1, 1.1, f64::NAN] {
            assert_eq!(quantile(&x, &[fraction]).expect_err("outside").kind(), ErrorKind::Argument);
        }
        Ok(())
    }
}
