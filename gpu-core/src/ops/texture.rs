//! Fills textures from any view.

use crate::array::{ArrayRef, Source, Texel, Texture};
use crate::device::{RawTexture, Sampling, TextureForm};
use crate::element::{Element, Kind};
use crate::error::{Result, bail};

impl<T: Element> Texture<T> {
    /// Copies an array into a new texture on its device.
    pub fn new<S: Texel<T>>(texels: impl Source<S>, sampling: Sampling) -> Result<Self> {
        let texels = texels.as_array_ref();
        let form =
            TextureForm::new(texels.shape(), S::KS_TYPE, T::KS_TYPE.kind == Kind::Float, sampling);
        let raw = form.and_then(|form| RawTexture::new(texels.device(), form));
        let raw = raw.map_err(|error| error.during("Texture::new"))?;
        let mut texture = Self::unfilled(raw, *texels.raw.layout.shape());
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
        if S::KS_TYPE != stored {
            bail!(Argument, "the texture stores {} and the array {}", stored.name, S::KS_TYPE.name);
        }
        if !texels.is_contiguous() {
            return self.fill(&*texels.to_owned()?);
        }
        // SAFETY: the array is contiguous, and has the texture's device, shape and type.
        unsafe { self.raw.fill(&texels.raw.buffer, texels.raw.address()) }
    }
}
