//! The methods of arrays that run kernels, written with the same macros that users have.

mod copy;
mod display;
mod expression;
mod extremes;
mod host;
mod indexing;
mod join;
mod matmul;
mod ranges;
mod sum;
mod texture;
mod transfer;
mod truth;
mod variance;
mod vectors;

pub use expression::{Alternative, Expression, Operand, Promote};
pub use host::HostSlices;
pub use indexing::{add_at, array_of, scatter_add};
pub use join::concatenate;
pub use matmul::Matmul;
