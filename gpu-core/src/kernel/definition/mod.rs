//! The static description of a kernel, as the macros emit it, and the code compiled from it.

mod bundling;
mod compiled;
mod fused;
mod handle;
mod inspect;
mod kind;

pub(crate) use bundling::assign;
pub use compiled::CodeStore;
pub(crate) use compiled::Compiled;
pub(crate) use fused::{Formula, generated};
pub use handle::{Kernel, kernel};
pub use kind::Form;
pub(crate) use kind::KernelKind;

use crate::compile::{EmbeddedHeader, Snippet};
use crate::element::ElementType;

/// What a macro call says about one kernel, whatever its generic arguments. Lives in a `static`.
pub struct Definition {
    /// The Rust name, without `r#`.
    pub name: &'static str,
    /// The parameters in order, then the outputs. A reduction's result is not among them.
    pub parameters: &'static [Parameter],
    /// Each `#[preamble]`, in order.
    pub preambles: &'static [Snippet],
    /// The local headers that its CUDA C includes.
    pub headers: &'static [EmbeddedHeader],
    /// The part that differs between the macros.
    pub form: Form,
    /// The compiled code. Starts as `CodeStore::new()`.
    pub code: CodeStore,
}

/// A parameter or an output.
pub struct Parameter {
    /// The name in both languages, without `r#`.
    pub name: &'static str,
    /// How it is passed.
    pub role: Role,
}

/// How a parameter is spelled, which decides what the snippet sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `x: T`.
    Value,
    /// `x: &mut T`.
    InPlace,
    /// `x: &[T]`.
    Whole,
    /// `x: &mut [T]`.
    WholeMut,
    /// `-> (x: T)`.
    Output,
}

/// The types and constants of one instantiation. Lives in a `const { &Instance { … } }`.
#[derive(Debug, PartialEq, Eq)]
pub struct Instance {
    /// The generic arguments.
    pub generics: &'static [Generic],
    /// The element type of each of [`Definition::parameters`].
    pub parameters: &'static [&'static ElementType],
    /// A reduction's state, if it is a Rust type.
    pub state: Option<&'static ElementType>,
    /// A reduction's result.
    pub result: Option<&'static ElementType>,
}

/// A generic argument, under the name that snippets know it by.
#[derive(Debug, PartialEq, Eq)]
pub enum Generic {
    /// `T: Float`.
    Type(&'static str, &'static ElementType),
    /// `const N: u32`: the name, the C type and the value.
    Constant(&'static str, &'static str, i128),
}

impl Generic {
    pub(crate) fn name(&self) -> &'static str {
        let (Self::Type(name, _) | Self::Constant(name, ..)) = self;
        name
    }
}
