//! Rows on the chip, `top_k`, `unique` and selection, against the standard library's stable sort.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Ordered, Result, f16};
use kernelsmith::{argsort, argsort_descending, sort, sort_by_key, sort_descending};
use kernelsmith::{quantile, top_k, unique};

use super::sort::{compare, stable_order};
use crate::draws::Draws;

/// Many ties, zeros and NaNs of several kinds, and both infinities.
fn awkward(count: usize, seed: u64) -> Vec<f32> {
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::from_bits(0x7F80_0001), f32::INFINITY];
    let special = [&special[..], &[f32::NEG_INFINITY, f32::MAX, f32::MIN, 1e-45, -1e-45]].concat();
    let mut draws = Draws(seed);
    let draw = |_| match draws.below(60) {
        at if at < special.len() => special[at],
        _ => draws.below(count + 1) as f32 - count as f32 / 2.0,
    };
    (0..count).map(draw).collect()
}

fn descending_order<T: PartialOrd>(row: &[T]) -> Vec<u64> {
    let mut order: Vec<u64> = (0..row.len() as u64).collect();
    order.sort_by(|&a, &b| compare(&row[b as usize], &row[a as usize]));
    order
}

/// Checks the indices, and the elements bit for bit.
fn check_rows<T: Ordered>(
    device: &Device,
    values: &[T],
    length: usize,
    descending: bool,
    bits: impl Fn(T) -> u64,
) -> Result<()> {
    let x = Array::from_slice(device, values)?.reshape([values.len() / length, length])?;
    let (found, sorted) = match descending {
        true => (argsort_descending(&x)?, sort_descending(&x)?),
        false => (argsort(&x)?, sort(&x)?),
    };
    let order =
        values.chunks(length).flat_map(if descending { descending_order } else { stable_order });
    let (order, case) =
        (Vec::from_iter(order), format!("{:?}, descending: {descending}", x.shape()));
    assert!(found.to_vec()? == order, "indices of {case}");
    let expected =
        order.iter().enumerate().map(|(at, &column)| values[at - at % length + column as usize]);
    assert!(sorted.to_vec()?.into_iter().map(&bits).eq(expected.map(&bits)), "elements of {case}");
    Ok(())
}

fn check_top(device: &Device, values: &[f32], length: usize, k: usize) -> Result<()> {
    let x = Array::from_slice(device, values)?.reshape([values.len() / length, length])?;
    let (found, indices) = top_k(&x, k)?;
    assert_eq!([found.shape(), indices.shape()], [[values.len() / length, k]; 2]);
    let best = |row: &[f32]| {
        Vec::from_iter(
            descending_order(row)[..k].iter().map(|&at| (row[at as usize].to_bits(), at)),
        )
    };
    let found = found.to_vec()?.into_iter().map(f32::to_bits).zip(indices.to_vec()?);
    assert!(found.eq(values.chunks(length).flat_map(best)), "top {k} of {:?}", x.shape());
    Ok(())
}

/// NumPy's default, from a sorted copy.
fn check_quantiles<T: Number<Mean: Float>>(
    x: &kernelsmith::ArrayRef<T>,
    fractions: &[f64],
    widen: impl Fn(T) -> f64,
) -> Result<()> {
    let mut sorted = Vec::from_iter(x.to_vec()?.into_iter().map(widen));
    sorted.sort_by(f64::total_cmp);
    let found = quantile(x, fractions)?.to_vec()?;
    assert_eq!(found.len(), fractions.len());
    for (found, fraction) in found.into_iter().zip(fractions) {
        let place = fraction * (sorted.len() - 1) as f64;
        let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        let (found, expected): (f64, _) = (found.into(), low + (high - low) * place.fract());
        assert!(
            (found - expected).abs() <= 1e-7 * expected.abs(),
            "{found} at {fraction}, not {expected}"
        );
    }
    Ok(())
}

on_every_device! {
    fn rows_of_any_length_sort_stably_both_ways(device: &Device) -> Result<()> {
        let mut shapes = vec![(9, 1), (300, 3), (70, 32), (23, 100), (3, 1025), (1, 4097)];
        if device.is_gpu() {
            shapes.extend([(5, 4096), (3, 8191), (2, 16_384), (2, 16_385)]);
        }
        for (number, (rows, length)) in (0..).zip(shapes) {
            let values = awkward(rows * length, number);
            for descending in [false, true] {
                check_rows(device, &values, length, descending, |it| it.to_bits().into())?;
            }
        }
        Ok(())
    }

    fn rows_of_other_types_sort(device: &Device) -> Result<()> {
        let (values, length) = (awkward(3 * 600, 20), 600);
        let doubles = Vec::from_iter(values.iter().map(|&it| f64::from(it)));
        check_rows(device, &doubles, length, true, f64::to_bits)?;
        let halves = Vec::from_iter(values.iter().map(|&it| f16::from_f32(it)));
        check_rows(device, &halves, length, false, |it| it.to_bits().into())?;
        let integers = Vec::from_iter(values.iter().map(|&it| it as i32));
        check_rows(device, &integers, length, true, |it| it as u64)
    }

    fn values_follow_their_keys(device: &Device) -> Result<()> {
        let keys = Array::from_slice(device, &[2.0f32, f32::NAN, 2.0, 9.0, 1.0, 3.0])?.reshape([3, 2])?;
        let values = Array::from_slice(device, b"abcdef")?.reshape([2, 3])?;
        let (sorted, moved) = sort_by_key(keys.t(), &values)?;
        assert_eq!(format!("{:?}", sorted.to_vec()?), "[1.0, 2.0, 2.0, 3.0, 9.0, NaN]");
        assert_eq!(moved.to_vec()?, b"cabfed");
        assert_eq!(sort_by_key(&keys, &values).expect_err("two shapes").kind(), ErrorKind::Shape);
        Ok(())
    }

    fn top_k_is_the_start_of_a_descending_sort(device: &Device) -> Result<()> {
        let mut cases = vec![(4, 1, 1), (5, 30, 30), (5, 30, 0), (0, 9, 2), (2, 5003, 7), (1, 4100, 400)];
        if crate::is_fast(device) {
            cases.extend([(40, 50_257, 50), (1, 3_000_001, 1), (3, 70_000, 2000), (9000, 300, 4)]);
        }
        for (number, (rows, length, k)) in (0..).zip(cases) {
            let values = awkward(rows * length, number);
            check_top(device, &values, length, k)?;
            let numbers = values.iter().map(|it| if it.abs() < 1e9 { *it } else { -0.0 });
            check_top(device, &Vec::from_iter(numbers), length, k)?;
        }
        let length = 4200;
        check_top(device, &vec![f32::NEG_INFINITY; length], length, 5)?;
        check_top(device, &Vec::from_iter((0..length).map(|at| (at / 2) as f32)), length, 5)?;

        let error = top_k(Array::<f32>::zeros(device, [2, 3])?, 4).expect_err("too many");
        assert_eq!(error.to_string(), "top_k: k is 4, but the rows of [2, 3] have 3 elements");
        assert_eq!(top_k(Array::<f32>::zeros(device, [2, 0])?, 0)?.1.shape(), [2, 0]);
        Ok(())
    }

    fn unique_keeps_one_of_each(device: &Device) -> Result<()> {
        let mut expected = awkward(600, 30);
        let x = Array::from_slice(device, &expected)?.reshape([20, 30])?;
        expected.sort_by(compare);
        expected.dedup_by(|a, b| compare(a, b).is_eq());
        let found = unique(x.t())?.to_vec()?;
        assert!(found.len() == expected.len() && found.iter().zip(&expected).all(|(a, b)| compare(a, b).is_eq()));
        assert_eq!(unique(x.slice(s![..0])?)?.shape(), [0]);
        assert_eq!(unique(x.slice(s![0, 0])?)?.shape(), [1]);
        Ok(())
    }

    fn selection_finds_what_a_sort_would(device: &Device) -> Result<()> {
        let (count, mut draws) = (if crate::is_fast(device) { 3_000_001 } else { 20_003 }, Draws(40));
        let spread = Vec::from_iter((0..count).map(|_| (draws.fraction() - 0.3).powi(5) as f32));
        let spread = Array::from_slice(device, &spread)?;
        let evenly = |count: u8| Vec::from_iter((0..count).map(|at| f64::from(count - at) / f64::from(count)));
        for fractions in [vec![0.5], vec![0.9, 0.0, 0.9, 1.0], evenly(16), evenly(40), vec![]] {
            check_quantiles(&*spread.slice(s![1..])?, &fractions, f64::from)?;
        }
        check_quantiles(&*spread.slice(s![1..3])?, &[0.25], f64::from)?;
        let crowded = Vec::from_iter((0..count / 4).map(|_| (draws.skewed(9) as i64 - 2) << 37));
        check_quantiles(&*Array::from_slice(device, &crowded)?, &[0.0, 0.5, 0.8, 0.99], |it| it as f64)?;
        let with_nan = Array::from_slice(device, &awkward(500, 41))?;
        assert!(quantile(&with_nan, &[0.0])?.to_vec()?[0].is_nan());
        Ok(())
    }

    fn a_graph_ranks_new_input(device: &Device) -> Result<()> {
        let length = 4200;
        let mut x = Array::<f32>::zeros(device, length)?;
        let (graph, ((_, best), median)) = Graph::record(device, || Ok((top_k(&x, 2)?, quantile(&x, &[0.5])?)))?;
        for step in [1.0, -2.0] {
            x.copy_from_slice(&Vec::from_iter((0..length).map(|at| at as f32 * step)))?;
            graph.replay()?;
            assert_eq!(best.to_vec()?, if step > 0.0 { [4199, 4198] } else { [0, 1] });
            assert_eq!(median.to_vec()?, [2099.5 * step]);
        }
        Ok(())
    }
}
