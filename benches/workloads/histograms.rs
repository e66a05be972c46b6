//! Histograms, whose every count is checked.

use kernelsmith::{Array, bincount, histogram};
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

pub fn run(harness: &Harness) -> Outcome {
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
