//! The compiled forms of one kernel.

/// Every form of a kernel that has been compiled.
pub struct Variants;

impl Variants {
    /// An empty set.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self
    }
}
