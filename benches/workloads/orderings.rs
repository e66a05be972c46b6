//! Shuffles, scans and sorts.

use kernelsmith::prelude::*;
use rayon::prelude::*;

use crate::data::{Pattern, Sample, compare_windows, hash};
use crate::harness::{Harness, Outcome, Size};

scan! {
    fn running_sum(x: i32) -> i32 { map: "x", reduce: "a + b", identity: "0" }
}

/// Fails unless `found` holds the first `n` values of the pattern, by a hash that ignores order.
fn compare_unordered<T: Sample>(found: &[T], pattern: Pattern, n: usize) -> Outcome {
    let digest = |value: &(dyn Fn(usize) -> f64 + Sync)| {
        let hashes = (0..n).into_par_iter().map(|at| hash(value(at).to_bits().rotate_left(35)));
        hashes.reduce(|| 0, u64::wrapping_add)
    };
    match found.len() == n && digest(&|at| found[at].widen()) == digest(&|at| pattern.at(at)) {
        true => Ok(()),
        false => Err("the elements are not those of the input".into()),
    }
}

pub fn shuffles(harness: &Harness) -> Outcome {
    let largest = (harness.size == Size::Gpu).then_some(100_000_000);
    for n in [120_000, 1_000_000].into_iter().chain(largest) {
        let codes = Pattern::codes(1, 1 << 24);
        let x = codes.array::<i32>(&harness.device, n)?;
        let check = |found: Array<i32>| {
            let found = found.to_vec()?;
            compare_unordered(&found, codes, n)?;
            match (0..n).step_by(n / 10_000).filter(|&at| found[at].widen() == codes.at(at)).count()
            {
                0..10 => Ok(()),
                unmoved => Err(format!("{unmoved} of 10,000 elements did not move").into()),
            }
        };
        harness.time(&format!("shuffle/i32_{n}"), 8 * n, || kernelsmith::shuffled(&x, 0), check);
    }
    Ok(())
}

pub fn scan(harness: &Harness) -> Outcome {
    const PART: usize = 256;
    let (n, codes) = (harness.size.elements(), Pattern::codes(1, 4));
    let x = codes.array::<i32>(&harness.device, n)?;
    let check = |found: Array<i32>| {
        let sum = |start, end| (start..end).map(|at| codes.code(at)).sum::<usize>();
        let parts = (0..n / PART).into_par_iter().map(|part| sum(part * PART, (part + 1) * PART));
        let mut before = vec![0];
        for part in parts.collect::<Vec<_>>() {
            before.push(before[before.len() - 1] + part);
        }
        compare_windows(&found, PART, |at| (before[at / PART] + sum(at - at % PART, at + 1)) as f64)
    };
    harness.time("scan/sum_i32", 8 * n, || running_sum(&x), check);
    Ok(())
}

pub fn sort(harness: &Harness) -> Outcome {
    let (n, values) = (harness.size.elements() / 4, Pattern::of::<f32>(1));
    let x = values.array::<f32>(&harness.device, n)?;
    let check = |found: Array<f32>| {
        let found = found.to_vec()?;
        compare_unordered(&found, values, n)?;
        if found.is_sorted() { Ok(()) } else { Err("the elements are out of order".into()) }
    };
    harness.time("sort/f32", 8 * n, || kernelsmith::sort(&x), check);
    Ok(())
}
