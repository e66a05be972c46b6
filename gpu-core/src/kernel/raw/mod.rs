//! `raw_kernel!` kernels, with a body of their own or bound to existing source.

mod arguments;
mod binding;
mod global_access;
mod globals;
mod launch;
mod module;
mod settings;
mod tuning;

pub use arguments::{AnyArgument, Arguments};
pub use binding::Bound;
pub use binding::parameters::ModuleParameter;
pub use launch::raw;
pub use module::Module;
pub use settings::Settings;
pub use tuning::{Candidates, Picks, tuned};

use super::definition::{Kernel, KernelKind, Role};
use super::source::Source;
use super::walk::Variant;
use crate::compile::{Program, Snippet};

/// A `raw_kernel!` with a body.
pub struct Raw {
    /// The statements of the `__global__` function.
    pub body: Snippet,
    /// The arguments of `__launch_bounds__`, from `#[launch_bounds = "…"]`.
    pub launch_bounds: Option<Snippet>,
    /// How to compile it.
    pub settings: Settings,
}

impl KernelKind for Raw {
    fn program(&self, kernel: Kernel, _: &Variant) -> Program {
        source(kernel, &[]).program
    }

    fn element_code(&self) -> Option<&Snippet> {
        None
    }

    fn configure(&self, kernel: Kernel, source: &mut Source) {
        self.settings.apply(kernel, source);
    }
}

/// The whole source of a raw kernel, with the library's `headers` before the user's text.
fn source(kernel: Kernel, headers: &[&str]) -> Source {
    let Some(Raw { body, launch_bounds, .. }) = kernel.as_kind() else {
        return binding::source(kernel, &[]);
    };
    let mut source = Source::new(kernel, &[body], headers);
    if !kernel.definition.preambles.is_empty() {
        globals::expose(&mut source.program.source);
    }
    let parameters = kernel.definition.parameters.iter().zip(kernel.instance.parameters);
    let parameters: Vec<String> = parameters
        .map(|(parameter, element)| {
            let (name, c_type) = (parameter.name, source.c_name(element));
            // Rust's borrows guarantee that nothing writes a `&[T]` while the kernel runs.
            match parameter.role {
                Role::Whole => format!("const {c_type}* __restrict__ {name}"),
                Role::WholeMut => format!("{c_type}* {name}"),
                _ => format!("{c_type} {name}"),
            }
        })
        .collect();

    let program = &mut source.program;
    program.push("extern \"C\" __global__ void");
    if let Some(bounds) = launch_bounds {
        program.push("__launch_bounds__(");
        program.push_snippet(bounds);
        program.push(")");
    }
    let signature =
        format!("{}({}) {{\nks::await_earlier_work();", program.entry, parameters.join(", "));
    program.awaits = true;
    program.push(signature);
    program.push_snippet(body);
    program.push("}");
    source
}
