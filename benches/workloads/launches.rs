//! The cost of a launch, on arrays too small for the kernel's time to count.

use kernelsmith::Graph;
use kernelsmith::prelude::*;

use crate::data::{Pattern, compare, compare_windows, host_sum};
use crate::harness::{Harness, Outcome};
use crate::maps::add;
use crate::reductions::sum;

const LEN: usize = 1024;

raw_kernel! {
    unsafe fn add_raw(x: &[f32], y: &[f32], z: &mut [f32]) {
        "int i = blockIdx.x * blockDim.x + threadIdx.x; z[i] = x[i] + y[i];"
    }
}

elementwise! {
    fn add_new<T: Number>(x: T, y: T) -> (z: T) { "z = x + y;" }
    fn accumulate(x: f32, total: &mut f32) { "total += x;" }
}

pub fn run(harness: &Harness) -> Outcome {
    let (device, a, b) = (&harness.device, Pattern::of::<f32>(1), Pattern::of::<f32>(2));
    let (x, y) = (a.array::<f32>(device, LEN)?, b.array::<f32>(device, LEN)?);
    let z = &mut Array::<f32>::zeros(device, LEN)?;
    let added = |at| a.at(at) + b.at(at);

    // SAFETY: there is one thread for each of the `LEN` elements of the three arrays.
    let raw = |z: &mut Array<f32>| unsafe { add_raw(Launch::new(4, 256), &x, &y, z) };
    harness.time_into("launch/raw", 0, z, raw, added);
    harness.time_into("launch/map_into", 0, z, |z| add(&x, &y, z), added);
    harness.time(
        "launch/map_alloc",
        0,
        || add_new::<f32>(&x, &y),
        |z| compare_windows(&z, 1, added),
    );
    let check = |total: f32| compare(total, host_sum(LEN, |at| a.at(at)));
    harness.time("launch/sum_to_host", 0, || sum::<f32, f32, f32>(&x), check);
    Ok(())
}

/// One replay of a hundred kernels, each of which needs the result of the one before.
pub fn graph(harness: &Harness) -> Outcome {
    let device = &harness.device;
    let ramp: Vec<f32> = (0..LEN).map(|at| at as f32).collect();
    let (x, mut total) = (Array::from_slice(device, &ramp)?, Array::zeros(device, LEN)?);
    let (graph, ()) =
        Graph::record(device, || (0..100).try_for_each(|_| accumulate(&x, &mut total)))?;
    let check = |()| compare_windows(&total, 1, |at| 100.0 * at as f64);
    harness.time("graph/100_kernels", 0, || graph.replay(), check);
    Ok(())
}
