//! The maths functions that the CPU device computes itself, against Rust's in `f64`.

use kernelsmith::Result;
use kernelsmith::prelude::*;

elementwise! {
    fn series(x: f32) -> (logarithm: f32, growth: f32, tangent: f32) {
        "logarithm = log1p(x); growth = expm1(x); tangent = tanh(x);"
    }
}

/// Floats of every size and sign, and the neighbours of those where a function changes its kind.
fn arguments() -> Vec<f32> {
    let edges = [0.0, f32::MIN_POSITIVE, 1.0, 88.722_84, 100.0, f32::MAX, f32::INFINITY, f32::NAN];
    let near = edges.into_iter().flat_map(|edge| [edge.next_down(), edge, edge.next_up()]);
    let spread = (0..f32::INFINITY.to_bits()).step_by(50_021).map(f32::from_bits);
    near.chain(spread).flat_map(|x| [x, -x]).collect()
}

on_every_device! {
    fn log1p_expm1_and_tanh_are_right_to_the_last_place(device: &Device) -> Result<()> {
        // CUDA allows its `tanhf` two places.
        let places = if device.is_gpu() || crate::is_through_ptx() { 2 } else { 1 };
        let x = arguments();
        let (logarithm, growth, tangent) = series(&Array::from_slice(device, &x)?)?;
        let results = [("log1p", logarithm), ("expm1", growth), ("tanh", tangent)];
        for ((name, found), reference) in results.iter().zip([f64::ln_1p, f64::exp_m1, f64::tanh]) {
            for (&x, found) in x.iter().zip(found.to_vec()?) {
                let expected = reference(x.into()) as f32;
                // A wrong sign, of a zero too, is far off in bits.
                let is_near = found.to_bits().abs_diff(expected.to_bits()) <= places;
                let agrees = if expected.is_nan() { found.is_nan() } else { is_near };
                assert!(agrees, "{name}({x:e}) is {found:e}, not {expected:e}");
            }
        }
        Ok(())
    }
}
