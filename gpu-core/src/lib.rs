//! Devices, arrays and the kernel runtime behind the `kernelsmith` crate, which re-exports them.

mod compile;
mod device;
mod element;
mod error;
mod kernel;
mod macros;

// `#[derive(Element)]` names this crate, here as elsewhere.
extern crate self as kernelsmith_core;

pub use device::{Extent, Launch};
pub use element::{Element, Float, Integer, Number, Ordered, Summable};
pub use error::{Error, ErrorKind, Result};
pub use kernelsmith_macros::Element;

/// What the macros' output refers to. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::compile::Snippet;
    pub use crate::element::{Described, ElementType, Field, Kind};
    pub use crate::kernel::definition::{
        Definition, Fold, Form, Generic, Instance, Parameter, Role,
    };
    pub use crate::kernel::variants::Variants;
    pub use kernelsmith_macros::{elementwise, raw_kernel, reduction};
}
