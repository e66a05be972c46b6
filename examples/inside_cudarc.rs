//! Adds one kernel to a program that already uses cudarc, on that program's stream and memory.

use std::error::Error;

use kernelsmith::Stream;
use kernelsmith::cudarc::driver::CudaContext;
use kernelsmith::prelude::*;

elementwise! {
    fn accumulate(weight: f32, x: f32, total: &mut f32) { "total += weight * x;" }
}

const X: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
const START: [f32; 4] = [10.0; 4];

fn with_cudarc() -> Result<Vec<f32>, Box<dyn Error>> {
    // The program as it was.
    let stream = CudaContext::new(0)?.new_stream()?;
    let (x, mut total) = (stream.clone_htod(&X)?, stream.clone_htod(&START)?);

    // The kernel runs in the same stream, on views of the slices. Nothing is copied, nothing waits.
    Stream::from_cudarc(&stream)?.bridge(|bridge| {
        accumulate(0.5, bridge.view(x.as_view())?, bridge.view_mut(total.as_view_mut())?)
    })?;

    // A slice can also become an array for good, and an array a slice.
    let mut array = Array::from_cudarc(total)?;
    accumulate(0.5, Array::from_cudarc(x)?, &mut array)?;
    let total = array.into_cudarc(&stream)?;

    Ok(stream.clone_dtoh(&total)?)
}

/// cudarc needs a GPU, but the same kernel can be tested without one.
fn without_cudarc(device: &Device) -> Result<Vec<f32>, Box<dyn Error>> {
    println!("{device} is no GPU, so the kernel runs on arrays and cudarc is left out");
    let mut total = Array::from_slice(device, &START)?;
    accumulate(1.0, Array::from_slice(device, &X)?, &mut total)?;
    Ok(total.to_vec()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::auto()?;
    let total = if device.is_gpu() { with_cudarc() } else { without_cudarc(&device) }?;
    assert_eq!(total, [11.0, 12.0, 13.0, 14.0]);
    println!("{total:?}");
    Ok(())
}
