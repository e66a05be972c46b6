//! Saving and loading arrays.

mod formats;
mod with_numpy;
