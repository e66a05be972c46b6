//! Inline CUDA C as typed Rust functions, on a GPU or without one.
//!
//! [`elementwise!`], [`reduction!`] and [`raw_kernel!`] turn snippets into functions that take
//! [`Array`]s. Each is compiled at its first call, for the [`Device`] that its arguments are on.
//!
//! ```
//! use kernelsmith::prelude::*;
//!
//! elementwise! {
//!     fn saxpy<T: Float>(a: T, x: T, y: T) -> (z: T) { "z = a * x + y;" }
//! }
//!
//! let device = Device::auto()?;
//! let x = Array::from_slice(&device, &[1.0f32, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
//! assert_eq!(saxpy(2.0, &x, x.t())?.to_vec()?, [3.0, 7.0, 8.0, 12.0]);
//! # kernelsmith::Result::<()>::Ok(())
//! ```

pub mod files;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod selection;
pub mod table;

mod histogram;
mod information;
mod packed;
mod random;
mod running;
mod shuffle;
mod sort;
mod spread;

pub use histogram::{Bins, bincount, histogram};
pub use information::{PermutationTest, Significance, Strata, joint_counts, mutual_information};
pub use kernelsmith_core::*;
pub use random::Random;
pub use running::{cumsum, cumsum_axis, extract};
pub use shuffle::{permutation, shuffled};
pub use sort::{Side, argsort, quantile, searchsorted, sort};

/// The names that nearly every program needs.
pub mod prelude {
    pub use crate::{Array, Device, Element, Float, Integer, Launch, NewAxis, Number, s};
    pub use crate::{elementwise, raw_kernel, reduction, scan};
}

#[cfg(doctest)]
#[doc = include_str!("../docs/arrays.md")]
mod arrays_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/counting.md")]
mod counting_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/information.md")]
mod information_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/shuffling.md")]
mod shuffling_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/feature-selection.md")]
mod feature_selection_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/devices.md")]
mod devices_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/macros.md")]
mod macros_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/sorting.md")]
mod sorting_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/porting.md")]
mod porting_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/compiling.md")]
mod compiling_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/tables.md")]
mod tables_page {}

#[cfg(all(doctest, feature = "mpi"))]
#[doc = include_str!("../docs/mpi.md")]
mod mpi_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/cpu.md")]
mod cpu_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/checking.md")]
mod checking_page {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
