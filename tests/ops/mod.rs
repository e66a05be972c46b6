//! The methods and operators of arrays.

mod complex;
mod expressions;
mod matmul;
mod operations;
mod with_numpy;
