//! Devices and their memory.

mod backend;
mod launch;

pub use launch::{Extent, Launch};
