//! The standard traits of the public types. Losing one, as a new private field can cause, breaks users.

use std::fmt::{Debug, Display};
use std::hash::Hash;

use kernelsmith::files::{Npz, NpzWriter};
use kernelsmith::selection::{Pick, Progress, Selection, Selector, Stage, Stop};
use kernelsmith::table::{Column, ColumnKind, Reader, Table};
use kernelsmith::*;

/// Does not compile unless each type has the traits.
macro_rules! implemented {
    ($([$($traits:tt)+]: $($public:ty),+;)+) => {$(
        const _: () = {
            const fn check<T: $($traits)+>() {}
            $(check::<$public>();)+
        };
    )+};
}

implemented! {
    [Send + Sync + Debug]:
        Stream, Event, Graph, Module, Strata, Npz, NpzWriter, Pinned<f32>, Transfer<f32>, Texture<f32>;
    [Send + Sync + Debug + Display]: Array<f32>, ArrayRef<f32>, ViewMut<'_, f32>;
    [Send + Sync + Debug + Display + Clone]: View<'_, f32>;
    [Send + Sync + Debug + Display + Clone + Eq + Hash + std::str::FromStr]: Device;
    [Send + Sync + Clone + std::error::Error]: Error;
    [Send + Sync + Debug + Clone]: Expression<'_, f32>, Bins<f32>, Random, Reader, Table, Column;
    [Send + Sync + Debug + Clone + PartialEq]: Significance, Selection, Pick;
    [Send + Sync + Debug + Copy]: Launch, Kernel, Matmul, PermutationTest<'_>;
    [Send + Sync + Debug + Copy + Eq]: Memory, Resources, Sampling, Edge, Progress;
    [Send + Sync + Debug + Copy + Eq + Hash]: ErrorKind, Side, Stage, Stop, ColumnKind;
    [Debug + Copy + Default]: Selector<'_>;
    [Debug]: Bridge<'_, '_>;
}
