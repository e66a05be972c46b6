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
mod rows;
mod scan;

pub use definition::Kernel;
pub(crate) use definition::{Formula, assign};
pub use raw::{AnyArgument, Arguments, Module, ModuleParameter};
pub(crate) use reduce::reduce_along;

/// What the macros' output refers to.
pub mod emitted {
    pub use super::definition::{CodeStore, Definition, Form, Generic, Instance};
    pub use super::definition::{Parameter, Role, kernel};
    pub use super::map::{Elementwise, Window, elementwise};
    pub use super::raw::{Bound, Candidates, Picks, Raw, Settings, raw, tuned};
    pub use super::reduce::{Reduction, reduce_all, reduce_axes, reduce_into};
    pub use super::reduce::{reduce_by_key, reduce_by_key_into};
    pub use super::rows::{Rowwise, rowwise};
    pub use super::scan::{Scan, scan, scan_into};
    pub use super::walk::Fold;
}
