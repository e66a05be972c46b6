//! Elementwise kernels, written as a user would write them.

use half::f16;
use kernelsmith::prelude::*;

use crate::data::{Pattern, Sample};
use crate::harness::{Harness, Outcome};

elementwise! {
    pub fn add<T: Number>(x: T, y: T, z: &mut T) { "z = x + y;" }
    fn saxpy<T: Float>(a: T, x: T, y: T, z: &mut T) { "z = a * x + y;" }
    fn softplus<T: Float>(x: T, y: &mut T) { "y = max(x, T(0)) + log1p(exp(-abs(x)));" }
}

pub fn run(harness: &Harness) -> Outcome {
    floats(harness)?;
    narrow::<u8>(harness, "map/add_u8")?;
    narrow::<f16>(harness, "map/add_f16")
}

fn floats(harness: &Harness) -> Outcome {
    let (device, n, side) = (&harness.device, harness.size.elements(), harness.size.side());
    let (a, b) = (Pattern::of::<f32>(1), Pattern::of::<f32>(2));
    let (x, y) = (a.array::<f32>(device, n)?, b.array::<f32>(device, n)?);
    let mut z = Array::<f32>::zeros(device, n)?;

    harness.time_into("limit/copy_f32", 8 * n, &mut z, |z| z.assign(&x), |at| a.at(at));
    let expected = |at| 2.0 * a.at(at) + b.at(at);
    harness.time_into("map/saxpy_f32", 12 * n, &mut z, |z| saxpy(2.0, &x, &y, z), expected);
    let expected = |at| (1.0 + a.at(at).exp()).ln();
    harness.time_into("map/softplus_f32", 8 * n, &mut z, |z| softplus(&x, z), expected);
    harness.time_into(
        "map/add_offset1_f32",
        12 * n,
        &mut z,
        |z| add(x.slice(s![1..])?, y.slice(s![..-1])?, z.slice_mut(s![..-1])?),
        |at| if at + 1 < n { a.at(at + 1) + b.at(at) } else { f32::UNWRITTEN.into() },
    );

    let square = [side, side];
    let (x, y, mut z) = (x.reshape(square)?, y.reshape(square)?, z.reshape(square)?);
    let expected = |at| a.at(at) + b.at(at % side);
    let add_row = |z: &mut Array<f32>| add(&x, y.slice(s![0, ..])?, z);
    harness.time_into("map/add_row_f32", 8 * n, &mut z, add_row, expected);
    let expected = |at| a.at(at) + b.at(at % side * side + at / side);
    harness.time_into("map/add_transposed_f32", 12 * n, &mut z, |z| add(&x, y.t(), z), expected);
    Ok(())
}

fn narrow<T: Sample>(harness: &Harness, name: &str) -> Outcome {
    if harness.wants(name) {
        let (device, n) = (&harness.device, harness.size.elements());
        let (a, b) = (Pattern::of::<T>(1), Pattern::of::<T>(2));
        let (x, y) = (a.array::<T>(device, n)?, b.array::<T>(device, n)?);
        let (z, bytes) = (&mut Array::<T>::zeros(device, n)?, 3 * size_of::<T>() * n);
        harness.time_into(name, bytes, z, |z| add::<T>(&x, &y, z), |at| a.at(at) + b.at(at));
    }
    Ok(())
}
