//! A texture's memory and handle, whatever its element type.

use super::cpu::texture::{Descriptor, describe};
use super::cuda::TextureObject;
use super::{Access, Buffer, Device};
use crate::element::ElementType;
use crate::error::{Result, bail};

/// What a texture gives for a coordinate outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edge {
    /// The texture repeats. It needs [normalized](Sampling::normalized) coordinates.
    Wrap,
    /// The nearest texel.
    #[default]
    Clamp,
    /// The texture repeats, reversed every other time. It needs normalized coordinates too.
    Mirror,
    /// Zero.
    Border,
}

/// How a texture turns coordinates into values.
///
/// Texel `k` of an axis covers the coordinates from `k` to `k + 1`, so its centre is at `k + 0.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub(super) is_linear: bool,
    pub(super) is_normalized: bool,
    pub(super) edge: Edge,
    has_channels: bool,
}

impl Sampling {
    /// Gives the texel that holds the point.
    pub const fn nearest() -> Self {
        Self { is_linear: false, is_normalized: false, edge: Edge::Clamp, has_channels: false }
    }

    /// Interpolates between the centres of the nearest texels, with weights that are multiples of 1/256.
    pub const fn linear() -> Self {
        Self { is_linear: true, ..Self::nearest() }
    }

    /// Sets what lies outside the texture. The default is [`Edge::Clamp`].
    #[must_use]
    pub const fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    /// Makes the coordinates 0 to 1 span each axis.
    #[must_use]
    pub const fn normalized(self) -> Self {
        Self { is_normalized: true, ..self }
    }

    /// Takes the array's last axis as the 1, 2 or 4 channels of a texel, as in `tex2D<float4>`.
    #[must_use]
    pub const fn with_channels(self) -> Self {
        Self { has_channels: true, ..self }
    }
}

/// All that is fixed about a texture.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub rank: usize,
    /// The width, the height and the depth. Those past the rank are 1.
    pub size: [usize; 3],
    pub channels: usize,
    pub stored: &'static ElementType,
    pub gives_floats: bool,
    pub sampling: Sampling,
}

/// The largest texture of each rank on any GPU. The CPU keeps to it, so that code moves unchanged.
const LARGEST: [&[usize]; 3] = [&[131_072], &[65_536, 131_072], &[16_384; 3]];

impl Form {
    pub fn new(
        shape: &[usize],
        stored: &'static ElementType,
        gives_floats: bool,
        sampling: Sampling,
    ) -> Result<Self> {
        let (channels, axes) = match shape.split_last() {
            Some((&channels, axes)) if sampling.has_channels => (channels, axes),
            _ => (1, shape),
        };
        let Some(largest) = LARGEST.get(axes.len().wrapping_sub(1)) else {
            bail!(Shape, "a texture has 1, 2 or 3 axes besides any channels, and not {axes:?}");
        };
        if ![1, 2, 4].contains(&channels) {
            bail!(
                Shape,
                "a texel has 1, 2 or 4 channels, and the last axis of {shape:?} has {channels}"
            );
        }
        if axes.iter().zip(*largest).any(|(&size, &most)| size == 0 || size > most) {
            bail!(Shape, "the axes {axes:?} must each be at least 1, and at most {largest:?}");
        }
        if sampling.is_linear && !gives_floats {
            bail!(
                Argument,
                "integers cannot be interpolated; make a `Texture<f32>`, or take the nearest"
            );
        }
        if matches!(sampling.edge, Edge::Wrap | Edge::Mirror) && !sampling.is_normalized {
            bail!(
                Argument,
                "`Edge::{:?}` works only with `.normalized()` coordinates",
                sampling.edge
            );
        }
        let size = std::array::from_fn(|axis| axes.iter().rev().nth(axis).copied().unwrap_or(1));
        Ok(Self { rank: axes.len(), size, channels, stored, gives_floats, sampling })
    }

    pub fn row_bytes(&self) -> usize {
        self.size[0] * self.channels * self.stored.size
    }
}

/// A texture without its type.
pub struct RawTexture {
    /// Stands for the texels in histories and graphs, and keeps them.
    pub(crate) buffer: Buffer,
    /// The `cudaTextureObject_t`.
    pub(crate) handle: u64,
    pub(crate) form: Form,
}

impl RawTexture {
    /// A texture with unspecified texels.
    pub(crate) fn new(device: &Device, form: Form) -> Result<Self> {
        device.refuse_in_recording("make a texture")?;
        if let Some(gpu) = device.gpu() {
            let object = device.with_room(|| TextureObject::new(gpu, &form))?;
            let handle = object.handle();
            return Ok(Self {
                buffer: Buffer::owned_by(device, object.array(), object)?,
                handle,
                form,
            });
        }
        let bytes = size_of::<Descriptor>() + form.row_bytes() * form.size[1] * form.size[2];
        let (buffer, descriptor) = (Buffer::new(device, bytes, 1)?, describe(&form));
        // SAFETY: the buffer is new, and starts with room for the descriptor.
        unsafe {
            buffer.upload(descriptor.as_ptr().cast(), buffer.address(), size_of::<Descriptor>())
        }?;
        Ok(Self { handle: buffer.address(), buffer, form })
    }

    /// Overwrites the texels.
    ///
    /// # Safety
    /// `from` must lie in `source`, on this device, and start as many contiguous texels as there are.
    pub(crate) unsafe fn fill(&mut self, source: &Buffer, from: u64) -> Result<()> {
        let (device, to, form) = (self.buffer.device(), self.buffer.address(), self.form);
        let (backend, bytes) = (device.backend(), form.row_bytes() * form.size[1] * form.size[2]);
        let (gpu, uses) = (device.gpu(), [(source, Access::Read), (&self.buffer, Access::Write)]);
        // SAFETY: the caller's promise; and `new` has made the room.
        device.queue(uses, super::Flow::plain(true), move || unsafe {
            match gpu {
                Some(gpu) => gpu.fill_texture(from, to, &form),
                None => backend.copy(from, to + size_of::<Descriptor>() as u64, bytes),
            }
        })
    }
}
