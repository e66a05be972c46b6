//! Devices, arrays and the kernel runtime behind the `kernelsmith` crate, which re-exports them.

pub mod files;

mod array;
mod compile;
mod device;
mod element;
mod error;
mod finding;
mod kernel;
mod layout;
mod macros;
mod ops;
mod symbol;

// `#[derive(Element)]` names this crate, here as elsewhere.
extern crate self as kernelsmith_core;

#[cfg(feature = "opengl")]
pub use array::GlBuffer;
pub use array::{Array, ArrayRef, Input, Pinned, Source, Target, Transfer, View, ViewMut};
pub use array::{Bridge, Texel, Texture};
pub use compile::load_bundle;
pub use cudarc;
pub use device::{Device, Event, Extent, Graph, Launch, Memory, Resources, Stream, describe_tools};
pub use device::{Edge, KernelProfile, LineProfile, Profile, Route, Sampling, Timer, Timing};
pub use element::{Element, Float, Integer, Number, Ordered, Summable};
pub use error::{Error, ErrorKind, Result};
pub use finding::{Finding, FindingKind, Party};
pub use half::{bf16, f16};
pub use kernel::{AnyArgument, Arguments, Kernel, Module, ModuleParameter};
pub use kernelsmith_macros::Element;
pub use layout::Shape;
pub use ndarray::{self, NewAxis, s};
pub use num_complex::Complex;
pub use ops::{Alternative, Expression, HostSlices, Matmul, Operand, Promote, concatenate};

/// What the macros' output refers to. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::array::{
        Argument, Keys, RawArray, Writable, input, optional, scalar, source, target, typed,
    };
    pub use crate::array::{
        TEXTURE, outlast_foreign_work, texture, vouched_view, vouched_view_mut,
    };
    pub use crate::compile::{EmbeddedHeader, Snippet};
    pub use crate::device::Edge;
    pub use crate::device::hold_back_foreign_work;
    pub use crate::element::{Described, ElementType, Field, Kind, Passed, describe};
    pub use crate::kernel::emitted::*;
    pub use crate::ops::{add_at, array_of, scatter_add as add_atomically};
    pub use kernelsmith_macros::{elementwise, raw_kernel, reduction, rowwise, scan};
}
