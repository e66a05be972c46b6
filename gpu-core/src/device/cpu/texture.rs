//! A texture on the CPU: a descriptor, and then the texels.

use crate::device::texture::{Form, Sampling};
use crate::element::Kind;

/// The struct `Texture` of the shim.
pub(crate) type Descriptor = [u32; 12];

pub(crate) fn describe(form: &Form) -> Descriptor {
    let kind = match form.stored.kind {
        Kind::Unsigned => 0,
        Kind::Signed => 1,
        _ => 2,
    };
    let ([width, height, depth], Sampling { is_linear, is_normalized, edge, .. }) =
        (form.size, form.sampling);
    let [floats, linear, normalized] =
        [form.gives_floats, is_linear, is_normalized].map(usize::from);
    let (rank, channels, bytes) = (form.rank, form.channels, form.stored.size);
    [rank, width, height, depth, channels, bytes, kind, edge as _, floats, linear, normalized, 0]
        .map(|word| word as u32)
}
