//! The static description of a kernel, as the macros emit it.

use super::variants::Variants;
use crate::compile::{Header, Snippet};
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
    pub headers: &'static [Header],
    /// The part that differs between the macros.
    pub form: Form,
    /// The compiled code. Starts as `Variants::new()`.
    pub variants: Variants,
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

/// The snippets of each macro.
pub enum Form {
    /// `elementwise!`.
    Elementwise {
        /// The statements for one element.
        body: Snippet,
    },
    /// `reduction!`.
    Reduction(Fold),
    /// `scan!`.
    Scan(Fold),
    /// `raw_kernel!` with a body.
    Raw {
        /// The statements of the `__global__` function.
        body: Snippet,
        /// The arguments of `__launch_bounds__`, from `#[launch_bounds = "…"]`.
        launch_bounds: Option<Snippet>,
        /// How to compile it.
        settings: Settings,
    },
    /// `raw_kernel!` with no body.
    Bound {
        /// The existing source.
        source: Snippet,
        /// The `__global__` function in it.
        name: Snippet,
        /// Whether Rust has parameters to check against the function's.
        is_typed: bool,
        /// How to compile it.
        settings: Settings,
    },
}

/// What a raw kernel tells the compiler.
#[derive(Clone, Copy)]
pub struct Settings {
    /// Each `#[define]`: `NAME` or `NAME=value`.
    pub defines: &'static [Snippet],
    /// Each `#[option]`.
    pub options: &'static [&'static str],
}

/// The expressions of a reduction or a scan.
pub struct Fold {
    /// The C type of the state, if it is a preamble's and not a Rust type.
    pub state: Option<Snippet>,
    /// From the parameters to a state.
    pub map: Snippet,
    /// From the states `a` and `b` to a state.
    pub reduce: Snippet,
    /// The state of no elements.
    pub identity: Snippet,
    /// From the state `a` to the result.
    pub finish: Option<Snippet>,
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
