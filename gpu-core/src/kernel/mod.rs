//! Plans, generates and launches kernels.

pub mod definition;
pub mod variants;
