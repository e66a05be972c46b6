//! The constants that a kernel is compiled for.

use super::{MAX_TRACKS, PACK_BYTES};

/// An order in which a kernel visits elements. Each kind declares its own.
#[derive(Clone, Copy)]
pub(crate) struct Walk(pub &'static WalkSource);

/// The CUDA C of a walk. Lives in a `static`, whose address tells it from the others.
pub(crate) struct WalkSource {
    /// The struct template that walks, in the namespace `ks`.
    pub name: &'static str,
    /// What defines it.
    pub headers: &'static [&'static str],
    /// The names under which it finds [`Variant::constants`] in its plan.
    pub constants: &'static [&'static str],
}

impl PartialEq for Walk {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Walk {}

impl Default for Walk {
    /// That of a raw kernel, which the library does not walk.
    fn default() -> Self {
        static NONE: WalkSource = WalkSource { name: "", headers: &[], constants: &[] };
        Self(&NONE)
    }
}

impl std::fmt::Debug for Walk {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0.name)
    }
}

/// Declares a [`Walk`], from the fields of its [`WalkSource`].
macro_rules! walk {
    ($(#[$doc:meta])* $walk:ident = $name:literal, $headers:expr, $constants:expr) => {
        $(#[$doc])*
        static $walk: $crate::kernel::walk::Walk = {
            use $crate::kernel::walk::{Walk, WalkSource};
            static SOURCE: WalkSource =
                WalkSource { name: $name, headers: &$headers, constants: &$constants };
            Walk(&SOURCE)
        };
    };
}
pub(crate) use walk;

/// How one operand is reached along the axis that packs follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Access {
    /// Adjacent and aligned. Of a whole array: evenly spaced.
    #[default]
    Packed,
    /// One element stands for the whole pack.
    Broadcast,
    /// Adjacent, but off a pack boundary.
    Shifted,
    /// Anywhere.
    Strided,
    /// Adjacent along another axis, and turned in shared memory.
    Staged,
}

impl Access {
    /// Whether one instruction moves a whole pack.
    pub fn is_one_access(self) -> bool {
        matches!(self, Self::Packed | Self::Broadcast)
    }
}

/// The constants that a kernel is compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variant {
    pub walk: Walk,
    /// Whether indices need 64 bits.
    pub wide: bool,
    /// The number of axes, padded to one of a few values.
    pub rank: u8,
    /// How many of them, padded likewise, form a group that comes first and is indexed by itself.
    pub leading_rank: u8,
    /// The axis that packs follow.
    pub pack_axis: u8,
    /// Elements in a pack.
    pub width: u8,
    /// Packs that a thread has in flight.
    pub unroll: u8,
    pub threads: u16,
    /// The blocks for which a multiprocessor must have registers, or 0 to leave that to the compiler.
    pub resident_blocks: u8,
    /// The values of the walk's own [constants](WalkSource::constants).
    pub constants: [u32; 6],
    pub access: [Access; MAX_TRACKS],
}

/// How many elements of `size` bytes one access can move.
pub(crate) fn pack_width(size: usize) -> usize {
    if size.is_power_of_two() { (PACK_BYTES >> size.ilog2()).max(1) } else { 1 }
}

/// Rounds a number of axes up, so that few ranks need code of their own.
pub(crate) fn padded_rank(rank: usize) -> usize {
    match rank {
        ..=3 => rank.max(1),
        4..=5 => 5,
        _ => 8,
    }
}
