//! Chooses how to walk the operands of a call. Layouts go in and a plan comes out; no device is used.
//!
//! A plan has two parts. Its [`Variant`] is compiled into the kernel, and has few values. The rest,
//! shapes and strides above all, travels as arguments.

mod general;
mod map;
mod reduce;
mod scan;
mod space;
#[cfg(test)]
mod tests;
mod tiles;

pub(crate) use map::{Cut, MapPlan};
pub(crate) use reduce::ReducePlan;
pub(crate) use scan::ScanPlan;
pub(crate) use space::{Axis, Space, Track, Usage};
pub(crate) use tiles::Tiling;

use crate::compile::bundle;
use crate::device::{Class, Device};

/// The most parameters and outputs that a kernel can have.
pub(crate) const MAX_PARAMETERS: usize = 24;
/// The parameters, then `i`, then a reduction's result.
pub(crate) const MAX_TRACKS: usize = MAX_PARAMETERS + 2;

/// The widest access that one thread can make.
pub(crate) const PACK_BYTES: usize = 16;
const THREADS: usize = 256;

/// What a plan needs to know of a device.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Hardware {
    /// Runs this many threads at once, and is fastest when neighbours touch neighbouring memory.
    Parallel { threads: usize },
    /// Runs a block's threads one after another, so each should take a long, unbroken run.
    Serial,
}

impl Hardware {
    /// A large GPU, for a kernel that is compiled with no device at hand.
    pub const TYPICAL: Self = Self::Parallel { threads: 1 << 18 };

    pub fn of(device: &Device) -> Self {
        let properties = device.properties();
        match properties.class {
            Class::Cuda { .. } => Self::Parallel {
                threads: (properties.multiprocessors * properties.threads_per_multiprocessor)
                    as usize,
            },
            // A small GPU, so that the checks see the code that a GPU runs.
            Class::Checked => Self::Parallel { threads: 2 * THREADS },
            // The bundle gets the variants that run, which must be those that a GPU will want.
            Class::Cpu if bundle::is_being_made() => Self::TYPICAL,
            Class::Cpu => Self::Serial,
        }
    }

    fn is_serial(self) -> bool {
        matches!(self, Self::Serial)
    }
}

/// The order in which a kernel visits elements. Each is a struct of that name in `cuda/`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Walk {
    #[default]
    Runs,
    /// Runs of dense arrays, whose source `dense.rs` writes out.
    Dense,
    Tiles,
    Rows,
    Columns,
    Probes,
    Lines,
    Bands,
    Chain,
    Braid,
}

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
    fn is_one_access(self) -> bool {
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
    /// The first axis that a reduction keeps, or the first of the height of tiles.
    pub kept: u8,
    /// Elements in a pack.
    pub width: u8,
    /// Packs that a thread has in flight.
    pub unroll: u8,
    pub threads: u16,
    /// The side of a tile, or the packs of columns that a thread sweeps.
    pub reach: u16,
    pub access: [Access; MAX_TRACKS],
}

impl Variant {
    /// The variant for dense arrays of elements of `size` bytes.
    pub fn dense(size: usize) -> Self {
        Self {
            walk: Walk::Dense,
            width: pack_width(size) as u8,
            threads: THREADS as u16,
            ..Self::default()
        }
    }

    /// The axis that packs follow.
    pub fn pack_axis(&self) -> u8 {
        if self.walk == Walk::Columns { self.kept } else { 0 }
    }
}

/// How many elements of `size` bytes one access can move.
fn pack_width(size: usize) -> usize {
    if size.is_power_of_two() { (PACK_BYTES >> size.ilog2()).max(1) } else { 1 }
}

/// Rounds a number of axes up, so that few ranks need code of their own.
fn padded_rank(rank: usize) -> usize {
    match rank {
        ..=3 => rank.max(1),
        4..=5 => 5,
        _ => 8,
    }
}
