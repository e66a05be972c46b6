//! Doubles an array in three ways, from the most explicit to the shortest.

use kernelsmith::prelude::*;

raw_kernel! {
    /// Plain CUDA: each thread finds its element, and checks that there is one.
    unsafe fn double(x: &[f32], y: &mut [f32], len: u32) {
        r#"
        unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
        if (at < len) y[at] = 2 * x[at];
        "#
    }
}

const LEN: u32 = 1000;
const THREADS: u32 = 256;

fn main() -> kernelsmith::Result<()> {
    let device = Device::auto()?;
    let input: Vec<f32> = (0..LEN).map(|at| at as f32).collect();
    let expected: Vec<f32> = input.iter().map(|value| 2.0 * value).collect();
    let launch = Launch::new(LEN.div_ceil(THREADS), THREADS);

    // 1. Copy to the device, launch, and copy back.
    let x = Array::from_slice(&device, &input)?;
    let mut y = Array::zeros(&device, x.shape())?;
    // SAFETY: both arrays have `LEN` elements.
    unsafe { double(launch, &x, &mut y, LEN) }?;
    assert_eq!(y.to_vec()?, expected);

    // 2. Let one call make the copies. Mutable slices are copied back.
    let mut output = vec![0.0; input.len()];
    // SAFETY: both slices have `LEN` elements.
    device.with_copies((&input[..], &mut output[..]), |(x, y)| unsafe {
        double(launch, x, y, LEN)
    })?;
    assert_eq!(output, expected);

    // 3. Write an expression, and let the library write the kernel and choose the launch.
    let doubled = (2.0 * &x).eval()?;
    assert_eq!(doubled.to_vec()?, expected);

    println!("doubled on {device}: {doubled}");
    Ok(())
}
