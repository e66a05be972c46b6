//! Reductions, written as a user would write them. Results stay on the device, as the peers' do.

use kernelsmith::prelude::*;
use rayon::prelude::*;

use crate::data::{Pattern, compare_windows, host_sum};
use crate::harness::{Harness, Outcome, compare_all};

reduction! {
    pub fn sum<T: Number, State: Number, Total: Number>(x: T) -> Total {
        state: State, map: "x", reduce: "a + b", identity: "0"
    }

    fn dot<T: Float>(x: T, y: T) -> T { map: "x * y", reduce: "a + b", identity: "0" }

    /// The index of the first NaN, or else of the first largest value, as the peers give it.
    #[preamble = r#"
        struct Best { float value; long long at; };
        __device__ Best better(Best a, Best b) {
            bool a_nan = a.value != a.value, b_nan = b.value != b.value;
            bool tied = a.value == b.value || (a_nan && b_nan);
            return (tied ? a.at < b.at : a_nan || a.value > b.value) ? a : b;
        }
    "#]
    fn argmax(x: f32) -> i64 {
        state: Best,
        map: "Best{x, i}",
        reduce: "better(a, b)",
        identity: "Best{-INFINITY, 0x7fffffffffffffffll}",
        finish: "a.at"
    }
}

pub fn run(harness: &Harness) -> Outcome {
    let (device, n, side) = (&harness.device, harness.size.elements(), harness.size.side());
    let (a, b) = (Pattern::of::<f32>(1), Pattern::of::<f32>(2));
    let (x, y) = (a.array::<f32>(device, n)?, b.array::<f32>(device, n)?);

    harness.time(
        "reduce/sum_f32",
        4 * n,
        || sum::along::<f32, f32, f32>(&[0], &x),
        |total| compare_windows(&total, n, |_| host_sum(n, |at| a.at(at))),
    );
    harness.time(
        "reduce/dot_f32",
        8 * n,
        || dot::along::<f32>(&[0], &x, &y),
        |total| compare_windows(&total, n, |_| host_sum(n, |at| a.at(at) * b.at(at))),
    );
    let first_largest = || (0..n).into_par_iter().min_by_key(|&at| (!a.code(at), at));
    harness.time(
        "reduce/argmax_f32",
        4 * n,
        || argmax::along(&[0], &x),
        |found| compare_all(&found, first_largest().map(|at| at as i64).as_slice()),
    );

    for shape @ [rows, columns] in [[side, side], [n / 16, 16], [16, n / 16]] {
        let matrix = x.view().reshape(shape)?;
        for axis in [0, 1] {
            let (terms, strides) = (shape[axis], [columns, 1]);
            let term = |output, k| a.at(output * strides[1 - axis] + k * strides[axis]);
            harness.time(
                &format!("reduce/sum_{rows}x{columns}_axis{axis}"),
                4 * (n + n / terms),
                || sum::along::<f32, f32, f32>(&[axis], &matrix),
                |sums| compare_windows(&sums, terms, |at| host_sum(terms, |k| term(at, k))),
            );
        }
    }
    Ok(())
}
