//! Textures, which kernels sample at any point.

use std::marker::PhantomData;

use half::f16;

use super::Argument;
use crate::device::{Device, RawTexture};
use crate::element::{Element, ElementType, Kind};
use crate::layout::Dimensions;

/// A read-only copy of an array of one to three axes, which kernels sample as `T`.
///
/// A kernel's parameter `image: &Texture<T>` is a `cudaTextureObject_t` for `tex1D`, `tex2D` or
/// `tex3D`. Their first coordinate runs along the array's last axis.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Sampling, Texture, elementwise};
/// elementwise! {
///     fn look_up(curve: &Texture<f32>, x: f32) -> (y: f32) { "y = tex1D<float>(curve, x);" }
/// }
/// let device = Device::auto()?;
/// let curve = Texture::new(Array::from_slice(&device, &[0.0f32, 8.0])?, Sampling::linear())?;
/// let x = Array::from_slice(&device, &[0.5, 0.75, 1.5])?;
/// assert_eq!(look_up(&curve, &x)?.to_vec()?, [0.0, 2.0, 8.0]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub struct Texture<T> {
    pub(crate) raw: RawTexture,
    shape: Dimensions,
    sample: PhantomData<T>,
}

/// An element that a [`Texture<T>`] can store.
///
/// `f32` and the integers of up to 32 bits are sampled as themselves. A `Texture<f32>` also stores
/// `f16`, and integers of 8 or 16 bits, which it scales to 0..=1, or to -1..=1 if they are signed.
#[diagnostic::on_unimplemented(message = "a `Texture<{T}>` cannot be made of `{Self}`")]
pub trait Texel<T>: Element + sealed::Texel<T> {}

mod sealed {
    pub trait Texel<T> {}
}

macro_rules! texels {
    ($($sample:ty: $($stored:ty),+;)+) => {$($(
        impl Texel<$sample> for $stored {}
        impl sealed::Texel<$sample> for $stored {}
    )+)+};
}

texels! {
    f32: f32, f16, u8, i8, u16, i16;
    u8: u8; i8: i8; u16: u16; i16: i16; u32: u32; i32: i32;
}

impl<T: Element> Texture<T> {
    pub(crate) fn unfilled(raw: RawTexture, shape: Dimensions) -> Self {
        Self { raw, shape, sample: PhantomData }
    }

    /// The shape of the array that it was made from.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The device that holds the texels.
    pub fn device(&self) -> &Device {
        self.raw.buffer.device()
    }
}

impl<T: Element> std::fmt::Debug for Texture<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Texture<{}> {:?} on {}", T::KS_TYPE.name, self.shape(), self.device())
    }
}

/// The type of a parameter `x: &Texture<T>`, which is passed as a value.
pub const TEXTURE: &ElementType =
    &ElementType::of::<u64>("&Texture", "cudaTextureObject_t", Kind::Unsigned);

/// The argument for `x: &Texture<T>`.
pub fn texture<T>(texture: &Texture<T>) -> Argument<'_> {
    Argument::Texture(&texture.raw)
}
