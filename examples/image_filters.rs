//! Blurs an image, finds its edges and rotates it, and writes the results side by side as a PNG.
//!
//! Usage: image_filters [FILE.png]

use std::f32::consts::PI;
use std::path::{Path, PathBuf};

use kernelsmith::prelude::*;
use kernelsmith::{Edge, Result, Sampling, Texture};

const SIDE: usize = 256;

elementwise! {
    /// A disc on a chequerboard.
    fn draw(side: i32, pixel: &mut f32) {
        "int x = coordinate(1), y = coordinate(0);
         bool in_disc = hypotf(x - side * 0.4f, y - side * 0.6f) < side * 0.25f;
         pixel = in_disc ? 1 : (x / 32 + y / 32) % 2 ? 0.5f : 0.1f;"
    }

    /// The mean of a square around each pixel. Beyond the edge, the nearest pixel stands in.
    fn blur<const R: i32>(#[window(radius = [R, R], edge = Clamp)] image: f32, pixel: &mut f32) {
        "float sum = 0;
         for (int down = -R; down <= R; ++down)
             for (int right = -R; right <= R; ++right) sum += image(down, right);
         pixel = sum / ((2 * R + 1) * (2 * R + 1));"
    }

    /// The size of the gradient.
    fn edges(#[window(radius = [1, 1], edge = Clamp)] image: f32, pixel: &mut f32) {
        "pixel = hypotf(image(0, 1) - image(0, -1), image(1, 0) - image(-1, 0));"
    }

    /// Looks each pixel up where the rotation takes it from, and lets the texture interpolate.
    fn rotate(image: &Texture<f32>, side: i32, angle: f32, pixel: &mut f32) {
        "float centre = side * 0.5f;
         float x = coordinate(1) + 0.5f - centre, y = coordinate(0) + 0.5f - centre;
         float c = cosf(angle), s = sinf(angle);
         pixel = tex2D<float>(image, centre + c * x - s * y, centre + s * x + c * y);"
    }

    fn to_byte(pixel: f32) -> (byte: u8) { "byte = __saturatef(pixel) * 255 + 0.5f;" }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (device, side) = (Device::auto()?, SIDE as i32);
    let mut sheet = Array::<f32>::zeros(&device, [SIDE, 4, SIDE])?;
    draw(side, sheet.slice_mut(s![.., 0])?)?;
    let image = sheet.slice(s![.., 0])?.to_owned()?;

    blur::<3>(&image, sheet.slice_mut(s![.., 1])?)?;
    edges(&image, sheet.slice_mut(s![.., 2])?)?;
    let smooth = Texture::new(&image, Sampling::linear().edge(Edge::Border))?;
    rotate(&smooth, side, PI / 7.0, sheet.slice_mut(s![.., 3])?)?;

    // Where four squares meet, the blur mixes them and the gradient has two parts.
    let corner = sheet.slice(s![32, .., 32])?.to_vec()?;
    assert!((corner[1] - (25.0 * 0.1 + 24.0 * 0.5) / 49.0).abs() < 1e-5, "{corner:?}");
    assert!((corner[2] - 0.4f32.hypot(0.4)).abs() < 1e-5, "{corner:?}");
    // A quarter turn only moves the pixels.
    let mut turned = Array::zeros(&device, [SIDE, SIDE])?;
    rotate(&smooth, side, PI / 2.0, &mut turned)?;
    let moved = image.t().slice(s![..;-1])?.to_vec()?;
    assert!(turned.to_vec()?.iter().zip(moved).all(|(a, b)| (a - b).abs() < 1e-5));

    let path = std::env::args_os().nth(1).map(PathBuf::from);
    let path = path.unwrap_or_else(|| std::env::temp_dir().join("image_filters.png"));
    write_png(&path, &to_byte(&sheet)?.to_vec()?)?;
    println!("wrote the image, its blur, its edges and its rotation to {}", path.display());
    Ok(())
}

fn write_png(path: &Path, pixels: &[u8]) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, 4 * SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Grayscale);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()
}
