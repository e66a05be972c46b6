//! Each kind of kernel, and existing source.

mod advice;
pub mod bad_input;
mod by_key;
mod collectives;
mod design;
mod laws;
mod long_sums;
mod map;
mod overloads;
mod porting;
mod reduce;
mod results;
mod rows;
mod scan;
mod shadowing;
mod tuning;
mod windows;
