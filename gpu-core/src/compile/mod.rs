//! Turns source into machine code: NVRTC, the host's C++ compiler, the disk cache and diagnostics.

mod program;

pub(crate) use program::Program;
pub use program::Snippet;
