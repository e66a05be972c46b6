//! The methods and operators of arrays.

mod complex;
mod expressions;
mod indexing;
mod matmul;
mod operations;
mod with_numpy;
