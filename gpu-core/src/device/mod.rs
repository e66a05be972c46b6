//! Devices and their memory.

mod backend;
mod cpu;
mod launch;

pub use launch::{Extent, Launch};
