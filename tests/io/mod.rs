//! Tables. `ranks.rs` is a program of its own.

mod pitfalls;
mod table;
mod with_pandas;
