//! Finds a missing barrier on the checked device, with no GPU.
//!
//! On a GPU, the faulty kernel may well give the right answer. The checked device reports
//! it on every run. `KERNELSMITH_DEVICE=checked cargo test` does the same for a whole test suite.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result};

raw_kernel! {
    /// Reverses 64 elements in place. No thread may write until all have read.
    unsafe fn reverse<const WAITS: bool>(x: &mut [i32]) {
        r#"
        int mirrored = x[63 - threadIdx.x];
        if (WAITS) __syncthreads();
        x[threadIdx.x] = mirrored;
        "#
    }
}

fn reversed<const WAITS: bool>(device: &Device, values: &[i32; 64]) -> Result<Vec<i32>> {
    let mut x = Array::from_slice(device, values)?;
    // SAFETY: there is one element for each thread, and a race can only mix up their values.
    unsafe { reverse::<WAITS>(Launch::new(1, 64), &mut x) }?;
    x.to_vec()
}

fn main() -> Result<()> {
    let values = std::array::from_fn(|at| at as i32);

    let report = reversed::<false>(&Device::checked()?, &values).expect_err("the race is found");
    assert_eq!(report.kind(), ErrorKind::Fault);
    let text = report.to_string();
    assert!(text.lines().next().is_some_and(|summary| summary.contains("race")), "{text}");
    println!("Without the barrier:\n\n{report}\n");

    for device in [Device::checked()?, Device::auto()?] {
        assert!(reversed::<true>(&device, &values)?.iter().eq(values.iter().rev()));
        println!("With it, the answer is right on {device}.");
    }
    Ok(())
}
