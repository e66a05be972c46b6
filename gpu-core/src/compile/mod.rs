//! Turns source into machine code: NVRTC, the disk cache, bundles and diagnostics.

pub(crate) mod bundle;
pub(crate) mod cache;
pub(crate) mod diagnostics;
pub(crate) mod folders;
#[cfg(test)]
pub(crate) mod fuzzing;
mod includes;
#[cfg(test)]
#[path = "../../../tests/fuzzing/mutation.rs"]
mod mutation;
pub(crate) mod nvrtc;
mod program;
pub(crate) mod tokens;

pub use bundle::load_bundle;
pub use includes::Header;
pub(crate) use includes::intern;
pub(crate) use program::Program;
pub use program::Snippet;
