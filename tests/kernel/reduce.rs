//! `reduction!` and the reductions of arrays: every plan against ndarray, and the edge cases.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, bf16, f16};
use ndarray::{ArrayD, Axis, Dimension};

use crate::random::{Random, Window, cases};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Moments {
    count: u32,
    sums: [f64; 2],
}

reduction! {
    fn weighted<T: Number>(x: T, y: T) -> i64 { map: "(long long)x * (long long)y", reduce: "a + b", identity: "0" }
    fn placed(x: u8) -> i64 { map: "x * i", reduce: "a + b", identity: "0", finish: "a - n" }
    fn moments(x: f32) -> Moments {
        map: "Moments{1, {x, double(x) * x}}",
        reduce: "Moments{a.count + b.count, {a.sums[0] + b.sums[0], a.sums[1] + b.sums[1]}}",
        identity: "Moments{}"
    }
    #[preamble = "struct Range { short low, high; char odd; };"]
    fn spread(x: i16) -> i32 {
        state: "Range",
        map: "Range{x, x}",
        reduce: "Range{a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high}",
        identity: "Range{32767, -32768}",
        finish: "a.high - a.low"
    }
    fn price(prices: &[f64], item: u8, discount: f64) -> f64 { map: "prices[item] - discount", reduce: "a + b", identity: "0" }
}

fn sum_axes(mut values: ArrayD<i64>, axes: &[usize]) -> Vec<i64> {
    for axis in (0..values.ndim()).rev().filter(|axis| axes.contains(axis)) {
        values = values.sum_axis(Axis(axis));
    }
    values.iter().copied().collect()
}

fn check_weighted<T: Number + From<u8> + Into<f64>>(
    device: &Device,
    random: &mut Random,
    [x, y]: [Window; 2],
    axes: &[usize],
) -> Result<()> {
    let label = format!("{x:?} {y:?} along {axes:?}");
    let (x, y) = (x.fill(device, random, T::from)?, y.fill(device, random, T::from)?);
    let whole = |value: T| value.into() as i64;
    let expected = sum_axes(x.host_view().mapv(whole) * y.host_view().mapv(whole), axes);
    assert!(weighted::along(axes, x.view()?, y.view()?)?.to_vec()? == expected, "{label}");
    Ok(())
}

on_every_device! {
    fn each_plan_matches_ndarray(device: &Device) -> Result<()> {
        let both = |shape: &[usize]| [Window::plain(shape), Window::plain(shape)];
        let layouts: [([Window; 2], &[usize]); 13] = [
            (both(&[70_001]), &[0]),
            (both(&[70_001]).map(|window| window.stepped(0, 70_001, 3, 1)), &[0]),
            (both(&[5, 9001]), &[1]),
            (both(&[40, 512]), &[1]),
            (both(&[3000, 16]), &[1]),
            (both(&[5000, 3]), &[1]),
            (both(&[5000, 16]), &[0]),
            (both(&[9000, 3]), &[0]),
            (both(&[5, 4096]), &[0]),
            (both(&[150, 333]), &[0]),
            (both(&[30, 20, 32]), &[0, 2]),
            (both(&[6, 7]), &[]),
            ([Window::plain(&[100, 160]), Window::plain(&[100, 1])], &[1]),
        ];
        let random = &mut Random(2);
        for (windows, axes) in layouts {
            check_weighted::<f32>(device, random, windows.clone(), axes)?;
            check_weighted::<u8>(device, random, windows, axes)?;
        }
        Ok(())
    }

    fn random_views_match_ndarray(device: &Device) -> Result<()> {
        for seed in cases(device, 12) {
            let random = &mut Random(seed);
            let shape = random.shape(5, 40_000);
            let axes: Vec<usize> = (0..shape.len()).filter(|_| random.below(3) > 0).collect();
            let broadcast: Vec<usize> = shape.iter().map(|&extent| random.pick(&[extent, 1])).collect();
            let x = random.window(&shape);
            let y = if random.below(2) == 0 { x.clone() } else { random.window(&broadcast) };
            match seed % 3 {
                0 => check_weighted::<f32>(device, random, [x, y], &axes),
                1 => check_weighted::<u8>(device, random, [x, y], &axes),
                _ => check_weighted::<f64>(device, random, [x, y], &axes),
            }?;
        }
        Ok(())
    }

    fn the_index_counts_along_the_reduced_axes(device: &Device) -> Result<()> {
        for seed in cases(device, 5) {
            let random = &mut Random(200 + seed);
            let shape = random.shape(4, 20_000);
            let axes: Vec<usize> = (0..shape.len()).filter(|_| random.below(3) > 0).collect();
            let x = random.window(&shape).fill(device, random, u8::from)?;
            let index = |at: &[usize]| axes.iter().fold(0, |index, &axis| index * shape[axis] + at[axis]) as i64;
            let host = x.host_view();
            let terms = ArrayD::from_shape_fn(&shape[..], |at| i64::from(host[&at]) * index(at.slice()) - 1);
            assert!(placed::along(&axes, x.view()?)?.to_vec()? == sum_axes(terms, &axes), "seed {seed}");
        }
        Ok(())
    }

    fn states_can_be_structs(device: &Device) -> Result<()> {
        let values: Vec<f32> = (0..40_000).map(|at| (at % 4) as f32).collect();
        let x = Array::from_slice(device, &values)?;
        assert_eq!(moments(&x)?, Moments { count: 40_000, sums: [60_000.0, 140_000.0] });
        let columns = moments::along(&[0], x.reshape([10_000, 4])?)?.to_vec()?;
        assert_eq!(columns[3], Moments { count: 10_000, sums: [30_000.0, 90_000.0] });

        let values: Vec<i16> = (0..90_000).map(|at| (at % 1001 - 300) as i16).collect();
        assert_eq!(spread(Array::from_slice(device, &values)?)?, 1000);
        Ok(())
    }

    fn a_reduction_takes_scalars_and_whole_arrays(device: &Device) -> Result<()> {
        let prices = Array::from_slice(device, &[1.5, 10.0])?;
        assert_eq!(price(&prices, Array::from_slice(device, &[1, 1, 0])?, 0.5)?, 20.0);
        assert_eq!(price(&prices, Array::from_slice(device, &[2])?, 0.0).unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    }

    fn float_sums_are_accurate_and_repeat_bit_for_bit(device: &Device) -> Result<()> {
        let count = if *device == Device::checked()? { 60_000 } else { 3_000_000 };
        let random = &mut Random(3);
        let values: Vec<f32> = (0..count).map(|_| random.below(1 << 24) as f32 / 7.0).collect();
        let exact: f64 = values.iter().map(|&value| f64::from(value)).sum();
        let x = Array::from_slice(device, &values)?.reshape([count / 12, 12])?;
        let (total, columns) = (x.sum()?, x.sum_axis(0)?.to_vec()?);
        assert!((f64::from(total) / exact - 1.0).abs() < 1e-6);
        for _ in 0..5 {
            assert_eq!((x.sum()?.to_bits(), &x.sum_axis(0)?.to_vec()?), (total.to_bits(), &columns));
        }
        Ok(())
    }

    fn narrow_types_are_summed_wide(device: &Device) -> Result<()> {
        assert_eq!(Array::full(device, [3000, 115], f16::ONE)?.sum_axis(0)?.to_vec()?, [f16::from_f32(3000.0); 115]);
        assert_eq!(Array::full(device, 1024, bf16::ONE)?.mean()?, bf16::ONE);
        assert_eq!(Array::full(device, 10_000, 1i8)?.sum()?, 10_000i64);
        assert_eq!(Array::from_slice(device, &[true, false, true])?.sum()?, 2i64);
        assert_eq!(Array::from_slice(device, &[1u8, 2])?.mean()?, 1.5f64);
        Ok(())
    }

    fn nan_and_infinity_follow_numpy(device: &Device) -> Result<()> {
        for place in 0..4 {
            let mut values = vec![-1.0f32, 0.0, 1.0];
            values.insert(place, -f32::NAN);
            values.push(f32::NAN);
            let x = Array::from_slice(device, &values)?;
            assert!(x.slice(s![..4])?.min()?.is_nan() && x.slice(s![..4])?.max()?.is_nan());
            assert_eq!((x.argmin()?, x.argmax()?), (place, place));
        }
        let zeros = Array::from_slice(device, &[-0.0f32, 0.0, -0.0])?;
        assert_eq!((zeros.argmax()?, zeros.slice(s![1..])?.argmin()?), (0, 0));
        let infinite = Array::full(device, 2, f32::INFINITY)?;
        assert_eq!((infinite.min()?, infinite.argmin()?), (f32::INFINITY, 0));
        Ok(())
    }

    fn extremes_reach_the_ends_of_each_type(device: &Device) -> Result<()> {
        fn check<T: kernelsmith::Ordered>(device: &Device, low: T, high: T) -> Result<()> {
            let (lows, highs) = (Array::from_slice(device, &[low; 3])?, Array::from_slice(device, &[high; 3])?);
            assert_eq!((lows.max()?, highs.min()?), (low, high));
            Ok(())
        }
        check(device, false, true)?;
        check(device, i8::MIN, i8::MAX)?;
        check(device, i64::MIN, i64::MAX)?;
        check(device, 0, u64::MAX)?;
        check(device, f16::NEG_INFINITY, f16::INFINITY)
    }

    fn the_first_of_equal_extremes_wins(device: &Device) -> Result<()> {
        let random = &mut Random(4);
        let x = Window::plain(&[300, 200]).permuted(&[1, 0]).stepped(0, 300, 0, -1).fill(device, random, f32::from)?;
        let first_largest = |values: &mut dyn Iterator<Item = &f32>| {
            values.enumerate().fold((0, f32::MIN), |best, (at, &value)| if value > best.1 { (at, value) } else { best }).0
        };
        assert_eq!(x.view()?.argmax()?, first_largest(&mut x.host_view().iter()));
        let rows: Vec<u64> = x.host_view().outer_iter().map(|row| first_largest(&mut row.iter()) as u64).collect();
        assert_eq!(x.view()?.argmax_axis(1)?.to_vec()?, rows);
        Ok(())
    }

    fn empty_arrays_follow_numpy(device: &Device) -> Result<()> {
        let empty = Array::<f32>::zeros(device, [0])?;
        assert_eq!(empty.sum()?, 0.0);
        assert!(empty.mean()?.is_nan());
        assert_eq!(empty.max().unwrap_err().to_string(), "max: the array [0] is empty, so there is no element to choose");
        assert!(empty.argmin().is_err());

        let rows = Array::<f32>::zeros(device, [3, 0])?;
        assert_eq!((rows.sum_axis(0)?.to_vec()?, rows.sum_axis(1)?.to_vec()?), (vec![], vec![0.0; 3]));
        assert_eq!(rows.t().sum_axis(0)?.to_vec()?, [0.0; 3]);
        assert_eq!(Array::<f32>::zeros(device, [0, 8])?.sum_axis(0)?.to_vec()?, [0.0; 8]);
        assert!(rows.max_axis(1).is_err() && rows.max_axis(0)?.is_empty());
        Ok(())
    }
}
