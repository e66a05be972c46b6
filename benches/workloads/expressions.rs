//! Lazy expressions, which the peers run as a kernel and a temporary for each operation.

use crate::data::{Pattern, compare_windows};
use crate::harness::{Harness, Outcome};

pub fn run(harness: &Harness) -> Outcome {
    let (device, n) = (&harness.device, harness.size.elements());
    let (a, b) = (Pattern::of::<f32>(1), Pattern::of::<f32>(2));
    let (x, y) = (a.array::<f32>(device, n)?, b.array::<f32>(device, n)?);
    harness.time(
        "expression/sin_saxpy_f32",
        12 * n,
        || (2.0 * &x + &y).sin().eval(),
        |z| compare_windows(&z, 1, |at| (2.0 * a.at(at) + b.at(at)).sin()),
    );
    Ok(())
}
