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
pub(crate) mod mutation;
pub(crate) mod nvrtc;
mod program;

pub use bundle::load_bundle;
pub use includes::EmbeddedHeader;
pub(crate) use includes::intern;
pub(crate) use kernelsmith_lexer as tokens;
pub use program::Snippet;
pub(crate) use program::{LeftOut, Program};
