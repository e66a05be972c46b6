//! Kernels from elsewhere, bound unchanged.

mod architecture;
mod binding;
mod errors;
mod floats;
mod integers;
mod launching;
mod modules;
mod programs;
mod signatures;
mod through_ptx;
mod variables;

/// Values below `bound` that look random and are the same on every run.
fn scrambled(count: usize, bound: u32) -> impl Iterator<Item = u32> {
    let mixed = |at: u64| (at * at + at).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    (1..=count as u64).map(move |at| mixed(at) as u32 % bound)
}

/// Multiples of 1/8 between -4 and 4, whose short sums and products are exact.
fn eighths<T: From<f32>>(count: usize) -> Vec<T> {
    scrambled(count, 64).map(|value| T::from(value as f32 / 8.0 - 4.0)).collect()
}

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(found: &[T], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let found = found.into();
        let is_close = (found - expected).abs() <= tolerance * (1.0 + expected.abs());
        assert!(is_close, "element {at} is {found}, and should be {expected}");
    }
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: kernelsmith::Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "`{words}` is not in:\n{message}");
}
