//! Textures, which kernels sample at any point.

use std::marker::PhantomData;

use half::f16;

use super::{Argument, ArrayRef, Source};
use crate::device::{Device, RawTexture, Sampling, TextureForm};
use crate::element::{Element, ElementType, Kind};
use crate::error::{Result, bail};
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
    raw: RawTexture,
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
    /// Copies an array into a new texture on its device.
    pub fn new<S: Texel<T>>(texels: impl Source<S>, sampling: Sampling) -> Result<Self> {
        let texels = texels.as_array_ref();
        let form = TextureForm::new(texels.shape(), S::TYPE, T::TYPE.kind == Kind::Float, sampling);
        let raw = form.and_then(|form| RawTexture::new(texels.device(), form));
        let raw = raw.map_err(|error| error.during("Texture::new"))?;
        let mut texture = Self { raw, shape: *texels.raw.layout.shape(), sample: PhantomData };
        texture.assign(texels).map(|()| texture)
    }

    /// Overwrites the texels with an array of the same shape and type as the first.
    pub fn assign<S: Texel<T>>(&mut self, texels: impl Source<S>) -> Result<()> {
        self.fill(texels.as_array_ref()).map_err(|error| error.during("Texture::assign"))
    }

    fn fill<S: Element>(&mut self, texels: &ArrayRef<S>) -> Result<()> {
        let (device, shape, stored) = (self.device(), self.shape(), self.raw.form.stored);
        if texels.device() != device {
            bail!(
                DeviceMismatch,
                "the texture is on {device} and the array on {}",
                texels.device()
            );
        }
        if texels.shape() != shape {
            bail!(Shape, "the texture is {shape:?} and the array is {:?}", texels.shape());
        }
        if S::TYPE != stored {
            bail!(Argument, "the texture stores {} and the array {}", stored.name, S::TYPE.name);
        }
        if !texels.is_contiguous() {
            return self.fill(&*texels.to_owned()?);
        }
        // SAFETY: the array is contiguous, and has the texture's device, shape and type.
        unsafe { self.raw.fill(&texels.raw.buffer, texels.raw.address()) }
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
        write!(formatter, "Texture<{}> {:?} on {}", T::TYPE.name, self.shape(), self.device())
    }
}

/// The type of a parameter `x: &Texture<T>`, which is passed as a value.
pub const TEXTURE: &ElementType =
    &ElementType::of::<u64>("&Texture", "cudaTextureObject_t", Kind::Unsigned);

/// The argument for `x: &Texture<T>`.
pub fn texture<T>(texture: &Texture<T>) -> Argument<'_> {
    Argument::Texture(&texture.raw)
}
