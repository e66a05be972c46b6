//! Shuffles, scans and sorts.

use kernelsmith::prelude::*;
use rayon::prelude::*;

use crate::data::{Pattern, Sample, hash};
use crate::harness::{Harness, Outcome, Size};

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
