//! Allocations, the pool that reuses them, and host memory that a device can reach.

pub(super) mod buffer;
pub(super) mod host;
pub(super) mod mapped;
pub(super) mod pool;
