//! Plans, generates and launches kernels.

mod call;
pub mod definition;
mod elementwise;
mod handle;
mod parameters;
mod plan;
mod raw;
mod reduction;
mod scan;
mod source;
pub mod variants;
mod walk;

pub use elementwise::elementwise;
pub use handle::{Kernel, kernel};
pub use raw::raw;
pub use reduction::{reduce_all, reduce_along};
pub use scan::scan;
