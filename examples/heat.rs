//! Lets heat spread over a plate with a stencil, and writes four moments side by side as a PNG.
//!
//! Usage: heat [FILE.png]

use std::path::PathBuf;

use kernelsmith::prelude::*;

const SIDE: usize = 128;
const MOMENTS: usize = 4;
const STEPS_BETWEEN: usize = 40;
/// Above a quarter, the steps are unstable.
const RATE: f32 = 0.2;

elementwise! {
    /// A hot ring and a warm bar.
    fn start(u: &mut f32) {
        "float y = coordinate(0), x = coordinate(1);
         u = fabsf(hypotf(x - 48, y - 56) - 24) < 4 ? 1 : x > 100 && x < 110 && y > 40 ? 0.7f : 0;"
    }

    /// `u(down, right)` is a neighbour. With `Clamp`, no heat crosses the edge.
    fn step(#[window(radius = [1, 1], edge = Clamp)] u: f32, rate: f32) -> (next: f32) {
        "next = u(0, 0) + rate * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));"
    }

    /// From black through red and yellow to white. The last axis has the three channels.
    fn colour(u: f32, byte: &mut u8) { "byte = __saturatef(3 * u - coordinate(2)) * 255 + 0.5f;" }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::auto()?;
    let (mut u, mut next) = (Array::zeros(&device, [SIDE; 2])?, Array::zeros(&device, [SIDE; 2])?);
    start(&mut u)?;
    let heat = u.sum()?;

    let mut picture = Array::zeros(&device, [SIDE, MOMENTS, SIDE, 3])?;
    for moment in 0..MOMENTS {
        colour(u.slice(s![.., .., NewAxis])?, picture.slice_mut(s![.., moment])?)?;
        for _ in 0..STEPS_BETWEEN {
            step::into(&u, RATE, &mut next)?;
            std::mem::swap(&mut u, &mut next);
        }
    }
    // The heat has spread, and none is lost.
    assert!(u.max()? < 0.6 && (u.sum()? / heat - 1.0).abs() < 1e-4);

    let path = std::env::args_os().nth(1).map(PathBuf::from);
    let path = path.unwrap_or_else(|| std::env::temp_dir().join("heat.png"));
    let file = std::fs::File::create(&path)?;
    let mut encoder = png::Encoder::new(file, (MOMENTS * SIDE) as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.to_vec()?)?;
    writer.finish()?;
    println!("wrote {MOMENTS} moments, {STEPS_BETWEEN} steps apart, to {}", path.display());
    Ok(())
}
