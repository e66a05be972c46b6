//! Each kind of kernel, and existing source.

mod bad_input;
mod design;
mod laws;
mod map;
mod porting;
mod reduce;
mod scan;
