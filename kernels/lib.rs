//! Inline CUDA C as typed Rust functions, on a GPU or without one.
//!
//! [`elementwise!`], [`rowwise!`], [`reduction!`], [`scan!`] and [`raw_kernel!`] turn snippets into
//! functions that take [`Array`]s. Each is compiled at its first call, for the [`Device`] that its arguments are on.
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
//!
//! | For | See |
//! |---|---|
//! | Arrays and views | [`Array`], [`ArrayRef`], [`Expression`], [`Matmul`], [`Random`], [`files`] |
//! | Kernels | [`Launch`], [`Kernel`], [`Module`], [`Texture`], [`derive@Element`] |
//! | Overlapping and replaying work | [`Stream`], [`Event`], [`Pinned`], [`Graph`] |
//! | Counting and ordering | [`histogram()`], [`Bins`], [`sort()`], [`cumsum`], [`shuffled`] |
//! | Feature selection | [`mutual_information`], [`PermutationTest`], [`selection`], [`table`] |
//!
//! # Features
//!
//! | Feature | Effect |
//! |---|---|
//! | `cuda-12020` | Gives cudarc the bindings of CUDA 12.2, and not those of the installed toolkit |
//! | `mpi` | Adds the module `mpi` and `Selector::across`. Building needs MPI and libclang |
//! | `opengl` | Adds `GlBuffer` |
//!
//! # Stability
//!
//! What these pages show is stable, and so is what a seed gives. The wording of messages, generated
//! source, hidden items and the crates `kernelsmith-core` and `kernelsmith-macros` are not.
//!
//! The traits name the types that a call accepts, and are sealed, except that [`Element`](trait@Element)
//! can be derived. Signatures hold types of four other crates, which need not be your dependencies:
//! cudarc 0.19 and ndarray 0.17 are re-exported whole, half 2 as `f16` and `bf16`, and
//! num-complex 0.4 as `Complex`.

pub mod selection;

mod algorithms;
mod io;

pub use algorithms::histogram::{Bins, bincount, histogram};
pub use algorithms::information::{
    PermutationTest, Significance, Strata, joint_counts, mutual_information,
};
pub use algorithms::random::Random;
pub use algorithms::running::{cumsum, cumsum_axis, extract, nonzero};
pub use algorithms::scatter::scatter_add;
pub use algorithms::shuffle::{permutation, shuffled};
pub use algorithms::sort::{
    Side, argsort, argsort_descending, quantile, searchsorted, sort, sort_by_key, sort_descending,
    top_k, unique,
};
#[cfg(feature = "mpi")]
pub use io::mpi;
pub use io::{files, table};
#[doc(hidden)]
pub use kernelsmith_core::__private;
#[cfg(feature = "opengl")]
pub use kernelsmith_core::GlBuffer;
pub use kernelsmith_core::{
    Alternative, AnyArgument, Arguments, Array, ArrayRef, Bridge, Device, Edge, Element, Error,
    ErrorKind, Event, Expression, Extent, Finding, FindingKind, Float, Graph, HostSlices, Input,
    Integer, Kernel, KernelProfile, Launch, LineProfile, Matmul, Memory, Module, ModuleParameter,
    NewAxis, Number, Operand, Ordered, Party, Pinned, Profile, Promote, Resources, Result, Route,
    Sampling, Shape, Source, Stream, Summable, Target, Texel, Texture, Timer, Timing, Transfer,
    View, ViewMut, concatenate, describe_tools, elementwise, load_bundle, raw_kernel, reduction,
    rowwise, s, scan,
};
#[doc(no_inline)]
pub use kernelsmith_core::{Complex, bf16, cudarc, f16, ndarray};

/// The names that nearly every program needs.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Array, Device, Element, Float, Integer, Launch, NewAxis, Number, elementwise, raw_kernel,
        reduction, rowwise, s, scan,
    };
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
#[doc = include_str!("../docs/rows.md")]
mod rows_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/profiling.md")]
mod profiling_page {}

#[cfg(doctest)]
#[doc = include_str!("../docs/tuning.md")]
mod tuning_page {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
