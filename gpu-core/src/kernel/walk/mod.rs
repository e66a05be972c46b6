//! What the kinds of kernel that walk arrays share.
//!
//! Layouts go in and a plan comes out: planning uses no device and no global state. A plan has two
//! parts. Its [`Variant`] is compiled into the kernel, and has few values. The rest, shapes and
//! strides above all, travels as arguments.

mod coordinates;
mod finish;
mod fold;
mod general;
mod hardware;
mod operands;
mod source;
mod space;
mod variant;

pub(crate) use coordinates::COORDINATE;
pub(crate) use fold::FOLD_HEADER;
pub use fold::Fold;
pub(crate) use general::GENERAL_UNROLL;
pub(crate) use hardware::{Hardware, PACK_BYTES, THREADS};
pub(crate) use operands::pack_array;
pub(crate) use source::{Declared, parameter_list};
pub(crate) use space::{Axis, MAX_PARAMETERS, MAX_TRACKS, Space, Track, Usage};
pub(crate) use variant::{Access, Variant, Walk, WalkSource, pack_width, padded_rank, walk};
