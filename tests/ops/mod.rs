//! The methods and operators of arrays.

mod expressions;
mod matmul;
mod operations;
mod with_numpy;
