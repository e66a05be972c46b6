//! Tables. `ranks.rs` is a program of its own.

mod table;
