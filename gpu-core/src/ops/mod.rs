//! The methods of arrays that run kernels, written with the same macros that users have.

mod copy;
mod display;
mod extremes;
mod sum;
