//! A kernel after validation: what expansion works from.

use syn::{Attribute, ConstParam, Expr, Generics, Ident, LitStr, Token, Type, Visibility};

use crate::files::Headers;
use crate::snippet::Snippet;

/// The macro that was called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Macro {
    Elementwise,
    Rowwise,
    Reduction,
    Scan,
    Raw,
}

impl Macro {
    /// Whether the body is a list of `map`, `reduce` and so on.
    pub fn folds(self) -> bool {
        matches!(self, Self::Reduction | Self::Scan)
    }
}

/// The Rust side of a kernel. Even a faulty kernel has one, for its stub.
pub struct Signature {
    pub called: Macro,
    /// Those that are Rust's own.
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub unsafety: Option<Token![unsafe]>,
    pub name: Ident,
    pub generics: Generics,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<Parameter>,
    /// What a fold returns, if it has no name.
    pub result: Option<Type>,
    /// The named results of a reduction.
    pub results: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Ident,
    pub role: Role,
    pub element: Type,
    /// Whether its type is in an `Option`.
    pub is_optional: bool,
}

/// The core's `Role`, and two more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    InPlace,
    Whole,
    WholeMut,
    Output,
    /// `x: &Texture<T>`, which the core takes as a value.
    Texture,
    /// The parameter was refused, and the stub takes anything in its place.
    Refused,
}

/// The CUDA C side of a kernel.
pub struct Code {
    pub preambles: Vec<Snippet>,
    pub headers: Headers,
    pub form: Form,
    pub tuning: Option<Tuning>,
}

/// What `#[tune]` says.
#[derive(Default)]
pub struct Tuning {
    /// Each with its values, in the attribute's order.
    pub constants: Vec<(ConstParam, Vec<Expr>)>,
    /// The positions of the parameters that are not compared.
    pub ignored: Vec<usize>,
}

impl Code {
    pub fn windows(&self) -> &[Window] {
        match &self.form {
            Form::Elementwise { windows, .. } => windows,
            _ => &[],
        }
    }
}

pub enum Form {
    Elementwise {
        body: Snippet,
        windows: Vec<Window>,
    },
    /// `per_row` has a bit for each parameter and output.
    Rowwise {
        body: Snippet,
        per_row: u32,
    },
    Fold(Box<Fold>),
    Raw {
        body: Snippet,
        launch_bounds: Option<Snippet>,
        settings: Settings,
    },
    Bound {
        source: Snippet,
        name: Snippet,
        settings: Settings,
    },
}

/// What `#[window]` says of the parameter at a position.
pub struct Window {
    pub parameter: usize,
    pub radii: Vec<Expr>,
    pub edge: Ident,
}

/// What a raw kernel tells the compiler.
#[derive(Default)]
pub struct Settings {
    pub defines: Vec<Snippet>,
    pub options: Vec<LitStr>,
}

pub struct Fold {
    pub state: Option<State>,
    pub map: Snippet,
    pub reduce: Snippet,
    pub identity: Snippet,
    pub finish: Option<Snippet>,
}

/// The type of a fold's state, in the language that names it.
pub enum State {
    Rust(Type),
    C(Snippet),
}
