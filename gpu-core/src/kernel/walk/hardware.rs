//! What a plan knows of a device.

/// The widest access that one thread can make.
pub(crate) const PACK_BYTES: usize = 16;
/// The size of a block, unless a plan has a reason for another.
pub(crate) const THREADS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hardware {
    /// Runs this many threads at once, and is fastest when neighbours touch neighbouring memory.
    Parallel { threads: usize },
    /// Runs a block's threads one after another, so each should take a long, unbroken run.
    Serial,
}

impl Hardware {
    /// A large GPU, for a kernel that is compiled with no device at hand.
    pub const TYPICAL: Self = Self::Parallel { threads: 1 << 18 };
    /// A very small GPU, so that the checked device sees the code that a GPU runs.
    pub const TINY: Self = Self::Parallel { threads: 2 * THREADS };

    pub fn is_serial(self) -> bool {
        matches!(self, Self::Serial)
    }
}
