use kernelsmith::prelude::*;

elementwise! {
    fn add(x: f32, y: &mut f32) { "y += x;" }
}

raw_kernel! {
    unsafe fn fill(value: f32, x: &mut [f32]) { "x[threadIdx.x] = value;" }
}

fn wrong_types(singles: &mut Array<f32>, doubles: &mut Array<f64>) {
    let _ = add(1.0f64, &mut *singles);
    let _ = unsafe { fill(Launch::new(1, 1), 1.0f64, singles) };
    let _ = unsafe { fill(Launch::new(1, 1), 1.0, doubles) };
}

fn wrong_count(x: &mut Array<f32>) {
    let _ = add(x);
}

fn overlap(mut x: Array<f32>) {
    let _ = add(x.t(), &mut x);
}

fn outside_unsafe(x: &mut Array<f32>) {
    let _ = fill(Launch::new(1, 1), 1.0, x);
}

fn wrong_sizes(device: &Device, blocks: usize) {
    let _ = Array::<f32>::zeros(device, (2, 3));
    let _ = Launch::new(blocks, 256);
}

fn main() {}
