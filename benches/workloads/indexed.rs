//! The `index/` and `order/` workloads: gathers, sums by key, and the order within rows.

use kernelsmith::prelude::*;
use kernelsmith::{Result, Shape, cumsum_axis, quantile, scatter_add, sort, top_k};
use rayon::prelude::*;

use crate::data::{Pattern, compare, compare_windows};
use crate::harness::{Harness, Outcome, compare_all};

reduction! {
    fn total(x: f32) -> f32 { map: "x", reduce: "a + b", identity: "0" }
}

/// Normal numbers, as the peers get, and a copy of them on the host.
fn normal(harness: &Harness, shape: impl Shape) -> Result<(Array<f32>, Vec<f32>)> {
    let x = kernelsmith::Random::new(&harness.device, 1).normal::<f32>(shape, 0.0, 1.0)?;
    let host = x.to_vec()?;
    Ok((x, host))
}

pub fn index(harness: &Harness) -> Outcome {
    gather_rows(harness)?;
    sums_by_key(harness)
}

pub fn order(harness: &Harness) -> Outcome {
    sort_rows(harness)?;
    top_50(harness)?;
    median(harness)?;
    tall_cumsum(harness)
}

fn gather_rows(harness: &Harness) -> Outcome {
    let (picked, width) = (harness.scaled(131_072), 1024);
    let (values, rows) = (Pattern::of::<f32>(1), Pattern::codes(2, 2 * picked as u32));
    let table = values.array::<f32>(&harness.device, [2 * picked, width])?;
    let at = rows.array::<i32>(&harness.device, picked)?;
    let expected = |k: usize| values.at(rows.code(k / width) * width + k % width);
    let check = |found: Array<f32>| compare_windows(&found, 1, expected);
    harness.time("index/gather_rows_f32_131072x1024", 8 << 27, || table.gather(&at, 0), check);
    Ok(())
}

fn sums_by_key(harness: &Harness) -> Outcome {
    let (device, n, count) = (&harness.device, harness.scaled(1 << 26), harness.scaled(1_000_000));
    let (values, codes) = (Pattern::of::<f32>(1), Pattern::codes(2, count as u32));
    let x = values.array::<f32>(device, n)?;
    let check = |keys: &Array<i32>, found: Array<f32>| {
        let mut sums = vec![0.0; count];
        (0..).zip(keys.to_vec()?).for_each(|(at, key)| sums[key as usize] += values.at(at));
        let found = found.reshape(count)?.to_vec()?;
        found.into_iter().zip(sums).try_for_each(|(found, sum)| compare(found, sum))
    };

    let keys = codes.array::<i32>(device, n)?;
    let add = || {
        let mut sums = Array::zeros(device, count)?;
        scatter_add(&mut sums, &keys, &x, 0).map(|()| sums)
    };
    harness.time("index/scatter_add_f32_into_1000000", 8 << 26, add, |found| check(&keys, found));

    let keys = sort(keys)?;
    let fold = || total::by_key(&keys, count, &x);
    harness.time("index/sum_by_sorted_key_f32_1000000", 8 << 26, fold, |found| check(&keys, found));
    Ok(())
}

fn sort_rows(harness: &Harness) -> Outcome {
    for (rows, length) in [(1_048_576, 32), (32_768, 1024)] {
        let (x, mut host) = normal(harness, [harness.scaled(rows), length])?;
        let check = |found: Array<f32>| {
            host.par_chunks_mut(length).for_each(|row| row.sort_by(f32::total_cmp));
            compare_all(&found, &host)
        };
        let name = format!("order/sort_rows_f32_{rows}x{length}");
        harness.time(&name, 8 * rows * length, || sort(&x), check);
    }
    Ok(())
}

fn top_50(harness: &Harness) -> Outcome {
    let length = 131_072;
    let (x, host) = normal(harness, [harness.scaled(256).max(2), length])?;
    let check = |(values, indices): (Array<f32>, Array<u64>)| {
        let best = |row: &[f32]| {
            let mut ranked = Vec::from_iter(row.iter().copied().zip(0..));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            ranked[..50].to_vec()
        };
        let (largest, places): (Vec<f32>, Vec<u64>) =
            host.par_chunks(length).flat_map_iter(best).unzip();
        compare_all(&values, &largest).and(compare_all(&indices, &places))
    };
    harness.time("order/top_50_f32_256x131072", 4 << 25, || top_k(&x, 50), check);
    Ok(())
}

fn median(harness: &Harness) -> Outcome {
    let n = harness.scaled(1 << 26);
    let (x, mut host) = normal(harness, n)?;
    let check = |found: Array<f32>| {
        let (below, &mut high, _) = host.select_nth_unstable_by(n / 2, f32::total_cmp);
        let low = below.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        compare_all(&found, &[((f64::from(low) + f64::from(high)) / 2.0) as f32])
    };
    harness.time("order/median_f32_67108864", 4 << 26, || quantile(&x, &[0.5]), check);
    Ok(())
}

fn tall_cumsum(harness: &Harness) -> Outcome {
    // Whole numbers this small have exact sums in any order.
    let (rows, columns, codes) = (harness.scaled(1 << 20), 128, Pattern::codes(1, 8));
    let x = codes.array::<f32>(&harness.device, [rows, columns])?;
    let check = |found: Array<f32>| {
        let mut sums =
            Vec::from_par_iter((0..rows * columns).into_par_iter().map(|at| codes.at(at) as f32));
        (columns..sums.len()).for_each(|at| sums[at] += sums[at - columns]);
        compare_all(&found, &sums)
    };
    harness.time("order/cumsum_f32_1048576x128_axis0", 8 << 27, || cumsum_axis(&x, 0), check);
    Ok(())
}
