//! Each kind of kernel, and existing source.

mod bad_input;
mod design;
mod laws;
mod long_sums;
mod map;
mod overloads;
mod porting;
mod reduce;
mod scan;
mod shadowing;
