//! One kernel for every type of float, on every device.

use kernelsmith::prelude::*;
use kernelsmith::{Result, bf16, f16};

elementwise! {
    /// `log(1 + exp(x))`, in a form that cannot overflow. It is compiled for each `T` that is used.
    fn softplus<T: Float>(x: T) -> (y: T) { "y = max(x, T(0)) + log1p(exp(-abs(x)));" }
}

/// Checks the kernel against `f64` on the host, to a few times the type's `epsilon`.
fn check<T: Float>(device: &Device, epsilon: T) -> Result<()> {
    let inputs = [-4.0, -0.5, 0.0, 3.0, 100.0];
    let y = softplus::<T>(Array::from_slice(device, &inputs.map(T::nearest))?)?;
    for (x, y) in inputs.into_iter().zip(y.to_vec()?) {
        let error = (y.into() / x.exp().ln_1p() - 1.0).abs();
        assert!(error < 4.0 * epsilon.into(), "softplus({x}) is not {y}");
    }
    println!("{y:?}: {y:.4}");
    Ok(())
}

fn main() -> Result<()> {
    // The same source runs on the GPU, if there is one, and on the CPU.
    let mut devices = vec![Device::auto()?, Device::cpu()?];
    devices.dedup();
    for device in &devices {
        check(device, f16::EPSILON)?;
        check(device, bf16::EPSILON)?;
        check(device, f32::EPSILON)?;
        check(device, f64::EPSILON)?;
    }
    Ok(())
}
