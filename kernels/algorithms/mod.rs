//! Algorithms that are written with the public API alone.

pub(crate) mod histogram;
pub(crate) mod information;
mod packed;
pub(crate) mod random;
pub(crate) mod running;
pub(crate) mod scatter;
pub(crate) mod shuffle;
pub(crate) mod sort;
mod spread;
