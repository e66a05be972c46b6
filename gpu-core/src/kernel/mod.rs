//! Plans, generates and launches kernels.
//!
//! Each kind of kernel has a folder, and implements [`definition::KernelKind`] there. This file is
//! the one place outside it that names it.

mod call;
mod definition;
mod source;
mod walk;

mod map;
mod raw;
mod reduce;
mod scan;

pub use definition::Kernel;
pub(crate) use definition::{Formula, assign};
pub use raw::{Arguments, Module};

/// What the macros' output refers to.
pub mod emitted {
    pub use super::definition::{CodeStore, Definition, Form, Generic, Instance};
    pub use super::definition::{Parameter, Role, kernel};
    pub use super::map::{Elementwise, elementwise};
    pub use super::raw::{Bound, Raw, Settings, raw};
    pub use super::reduce::{Reduction, reduce_all, reduce_along};
    pub use super::scan::{Scan, scan};
    pub use super::walk::Fold;
}
