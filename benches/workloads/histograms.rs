//! Histograms, whose every count is checked.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use kernelsmith::{Array, Bins, bincount, elementwise, histogram};
use rayon::prelude::*;

use crate::data::Pattern;
use crate::harness::{Harness, Outcome, compare_all};

/// How often each bin is `bin(0..n)`.
fn host_counts(n: usize, bins: usize, bin: impl Fn(usize) -> usize + Sync) -> Vec<u64> {
    let count = |mut counts: Vec<u64>, at| {
        counts[bin(at)] += 1;
        counts
    };
    let empty = || vec![0; bins];
    let parts = (0..n).into_par_iter().with_min_len(1 << 22).fold(empty, count);
    parts.reduce(empty, |one, other| one.iter().zip(other).map(|(a, b)| a + b).collect())
}

/// The sums of `amount(0..n)` in each `bin(0..n)`, for too many bins to copy for each core.
fn host_sums(
    n: usize,
    bins: usize,
    bin: impl Fn(usize) -> usize + Sync,
    amount: impl Fn(usize) -> usize + Sync,
) -> Vec<u64> {
    // The first bins may be crowded, so each run of values has its own copy of those.
    const OWN: usize = 1 << 12;
    let sums: Vec<_> = (0..bins).map(|_| AtomicU64::new(0)).collect();
    let add = |mut own: Vec<u64>, at| {
        match (bin(at), amount(at) as u64) {
            (bin @ ..OWN, amount) => own[bin] += amount,
            (bin, amount) => _ = sums[bin].fetch_add(amount, Relaxed),
        }
        own
    };
    (0..n).into_par_iter().with_min_len(1 << 20).fold(|| vec![0; OWN], add).for_each(|own| {
        sums.iter().zip(own).for_each(|(sum, amount)| _ = sum.fetch_add(amount, Relaxed));
    });
    sums.into_iter().map(AtomicU64::into_inner).collect()
}

elementwise! {
    fn shift_down(bits: i32, x: &mut i32) { "x >>= bits;" }
}

pub fn run(harness: &Harness) -> Outcome {
    few_bins(harness)?;
    many_bins_and_weights(harness)?;
    short_rows(harness)
}

fn many_bins_and_weights(harness: &Harness) -> Outcome {
    let (device, n) = (&harness.device, harness.size.elements());
    // Whole weights add up exactly in any order.
    let amounts = Pattern::codes(3, 1 << 10);
    // A skewed code is shifted down by fewer than `shifts` bits, which comes close to Zipf's law.
    for (name, bins, shifts) in [
        ("hist/i32_1048576", 1 << 20, 1),
        ("hist/i32_1048576_skewed", 1 << 20, 20),
        ("hist/i32_16777216", 1 << 24, 1),
        ("hist/weighted_1024", 1 << 10, 1),
        ("hist/weighted_1024_skewed", 1 << 10, 10),
        ("hist/weighted_1048576", 1 << 20, 1),
    ] {
        if !harness.wants(name) {
            continue;
        }
        let (codes, shifts) = (Pattern::codes(1, bins as u32), Pattern::codes(2, shifts));
        let bin = |at| codes.code(at) >> shifts.code(at);
        let mut x = codes.array::<i32>(device, n)?;
        shift_down(&shifts.array(device, n)?, &mut x)?;
        let rule = Bins::integers(bins)?;
        if name.contains("weighted") {
            let weights = amounts.array::<f32>(device, n)?;
            let sums = host_sums(n, bins, bin, |at| amounts.code(at));
            let sums: Vec<f64> = sums.into_iter().map(|sum| sum as f64).collect();
            let check = |found| compare_all(&found, &sums);
            harness.time(name, 8 * (n + bins), || rule.weigh(&x, &weights), check);
        } else {
            let check = |found| compare_all(&found, &host_sums(n, bins, bin, |_| 1));
            harness.time(name, 4 * n + 8 * bins, || rule.count(&x), check);
        }
    }
    Ok(())
}

fn short_rows(harness: &Harness) -> Outcome {
    let (n, codes, rule) = (harness.size.elements(), Pattern::codes(1, 16), Bins::integers(16)?);
    let x = codes.array::<i32>(&harness.device, [n / 16, 16])?;
    let check = |found| {
        let mut counts = vec![0; n];
        counts.par_chunks_mut(16).enumerate().for_each(|(row, counts)| {
            (0..16).for_each(|k| counts[codes.code(16 * row + k)] += 1);
        });
        compare_all(&found, &counts)
    };
    harness.time("hist/rows_of_16_in_16", 12 * n, || rule.count_rows(&x), check);
    Ok(())
}

fn few_bins(harness: &Harness) -> Outcome {
    let (device, n) = (&harness.device, harness.size.elements());
    let check = |counts, bins, codes: Pattern| {
        compare_all(&counts, &host_counts(n, bins, |at| codes.code(at)))
    };

    let codes = Pattern::codes(1, 256);
    let x = codes.array::<u8>(device, n)?;
    harness.time(
        "hist/u8_256_uniform",
        n,
        || bincount(&x, 256),
        |counts| check(counts, 256, codes),
    );

    let x = Array::full(device, n, 7u8)?;
    let all_sevens: Vec<_> = (0..256).map(|bin| if bin == 7 { n as u64 } else { 0 }).collect();
    let count = || bincount(&x, 256);
    harness.time("hist/u8_256_one_bin", n, count, |counts| compare_all(&counts, &all_sevens));

    let codes = Pattern::codes(1, 65536);
    let x = codes.array::<i32>(device, n)?;
    let count = || bincount(&x, 65536);
    harness.time("hist/i32_65536", 4 * n, count, |counts| check(counts, 65536, codes));

    let values = Pattern::of::<f32>(1);
    let x = values.array::<f32>(device, n)?;
    // NumPy rounds the edges to the type of the values.
    let edges: Vec<_> = (0..=1000).map(|k| f64::from((f64::from(k) * 0.001) as f32)).collect();
    let bin = |at| {
        let (value, guess) = (values.at(at), (values.at(at) * 1000.0) as usize);
        guess + usize::from(value >= edges[guess + 1]) - usize::from(value < edges[guess])
    };
    harness.time(
        "hist/f32_1000_even",
        4 * n,
        || histogram(&x, 1000, 0.0..=1.0),
        |counts| compare_all(&counts, &host_counts(n, 1000, bin)),
    );
    Ok(())
}
