//! Plans, generates and launches kernels.

mod bound;
mod bundling;
mod call;
mod declarations;
pub mod definition;
mod dense;
mod elementwise;
mod fused;
mod handle;
mod host_code;
mod inspect;
mod module;
mod parameter_names;
mod parameters;
mod plan;
mod raw;
mod reduction;
mod scan;
mod settings;
mod sharing;
mod signature;
mod source;
mod values;
mod variables;
pub mod variants;
mod walk;

pub(crate) use bundling::assign;
pub use elementwise::elementwise;
pub(crate) use fused::Formula;
pub use handle::{Kernel, kernel};
pub use module::{Arguments, Module};
pub use raw::raw;
pub use reduction::{reduce_all, reduce_along};
pub use scan::scan;
