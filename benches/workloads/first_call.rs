//! The first calls of new kernels, and calls on new shapes.

use std::time::Instant;

use kernelsmith::Result;
use kernelsmith::prelude::*;

use crate::data::hash;
use crate::harness::{Outcome, line};

const LEN: usize = 1024;
const SIDE: usize = 1024;
const NEW_SHAPES: usize = 200;

elementwise! {
    fn square0<T: Float>(x: T) -> (y: T) { "y = x * x + 0;" }
    fn square1<T: Float>(x: T) -> (y: T) { "y = x * x + 1;" }
    fn square2<T: Float>(x: T) -> (y: T) { "y = x * x + 2;" }
}

elementwise! {
    fn heat(#[window(radius = [1, 1], edge = Clamp)] u: f32) -> (next: f32) {
        "next = u + 0.1f * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u);"
    }
}

rowwise! {
    fn rms_norm(x: f32) -> (y: f32) { "y = x * rsqrtf(row_sum(x * x) / n);" }
    fn softmax(x: f32) -> (y: f32) { "float e = expf(x - row_max(x)); y = e / row_sum(e);" }
}

reduction! {
    fn norm<T: Float>(x: T) -> T { map: "x * x", reduce: "a + b", identity: "0" }
}

type Call<'a> = &'a dyn Fn() -> Result<Vec<f32>>;

fn time(device: &Device, state: &str, calls: &[(&str, Call, &[f32])]) -> Outcome {
    device.synchronize()?;
    for (name, call, expected) in calls {
        let (name, start) = (format!("first_call/{state}_{name}"), Instant::now());
        let found = call()?;
        let seconds = start.elapsed().as_secs_f64();
        if found != *expected {
            return Err(format!("{name} is wrong").into());
        }
        println!("{}", line(&name, device, seconds));
    }
    Ok(())
}

/// The calls of first_call.py, in its order.
pub fn maps_and_sums(state: &str) -> Outcome {
    let device = Device::auto()?;
    let x = Array::from_slice(&device, &[1f32; LEN])?;
    let calls: [(_, Call, &[f32]); 4] = [
        ("elementwise_0", &|| square0(&x)?.to_vec(), &[1.0; LEN]),
        ("elementwise_1", &|| square1(&x)?.to_vec(), &[2.0; LEN]),
        ("elementwise_2", &|| square2(&x)?.to_vec(), &[3.0; LEN]),
        ("reduction", &|| Ok(vec![norm(&x)?]), &[LEN as f32]),
    ];
    time(&device, state, &calls)?;
    if state == "cold" { new_shapes(&device) } else { Ok(()) }
}

/// The calls of first_compile.py, in its order.
pub fn rows_and_windows(state: &str) -> Outcome {
    let device = Device::auto()?;
    let x = Array::from_slice(&device, &vec![1f32; SIDE * SIDE])?.reshape([SIDE; 2])?;
    let corner = |y: Array<f32>| y.slice(s![-1, -1..])?.to_vec();
    let calls: [(_, Call, &[f32]); 3] = [
        ("rms_norm", &|| corner(rms_norm(&x)?), &[1.0]),
        ("softmax", &|| corner(softmax(&x)?), &[1.0 / SIDE as f32]),
        ("stencil", &|| corner(heat(&x)?), &[1.0]),
    ];
    time(&device, state, &calls)
}

/// Maps and reduces arrays of many shapes. Each compilation leaves a file in the empty cache.
fn new_shapes(device: &Device) -> Outcome {
    let cache = std::env::var_os("KERNELSMITH_CACHE_DIR");
    let cache = cache.ok_or("set KERNELSMITH_CACHE_DIR to an empty folder, as run.py does")?;
    let ones = Array::from_slice(device, &vec![1f32; 1 << 20])?;
    let (before, start) = (std::fs::read_dir(&cache)?.count(), Instant::now());
    for case in 0..NEW_SHAPES {
        let rank = 1 + case % 4;
        let extent = |axis| 2 + hash((4 * case + axis) as u64) as usize % ((1 << (20 / rank)) - 1);
        let shape: Vec<_> = (0..rank).map(extent).collect();
        let x = ones.slice(s![..shape.iter().product::<usize>()])?.reshape(&shape)?;
        let axis = case / 4 % rank;
        let sums = norm::along::<f32>(&[axis], square0::<f32>(&x)?)?.to_vec()?;
        if sums != vec![shape[axis] as f32; x.len() / shape[axis]] {
            return Err(format!("the sums of {shape:?} along axis {axis} are wrong").into());
        }
    }
    let seconds = start.elapsed().as_secs_f64() / NEW_SHAPES as f64;
    let compiles = std::fs::read_dir(&cache)?.count() - before;
    let mut line = line("first_call/cold_new_shape", device, seconds);
    line["note"] = format!("{compiles} compiles for {NEW_SHAPES} shapes").into();
    println!("{line}");
    Ok(())
}
