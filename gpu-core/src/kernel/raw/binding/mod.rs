//! Raw kernels that bind a function in existing source.

pub(super) mod declarations;
mod expansion;
mod host_headers;
pub(super) mod outline;
pub(super) mod parameter_names;
pub(super) mod parameters;
mod pruning;
pub(super) mod sharing;
pub(super) mod signature;

use super::globals;
use super::settings::{self, Settings, name_of};
use crate::compile::tokens::{Code, mentions, tokens};
use crate::compile::{Program, Snippet, intern};
use crate::device::Device;
use crate::element::Kind;
use crate::error::{Error, Result};
use crate::kernel::definition::{Compiled, Kernel, KernelKind};
use crate::kernel::source::{Source, element_types};
use crate::kernel::walk::Variant;

/// A `raw_kernel!` with no body.
pub struct Bound {
    /// The existing source.
    pub source: Snippet,
    /// The `__global__` function in it.
    pub name: Snippet,
    /// Whether Rust has parameters to check against the function's.
    pub is_typed: bool,
    /// How to compile it.
    pub settings: Settings,
}

impl KernelKind for Bound {
    fn program(&self, kernel: Kernel, _: &Variant) -> Program {
        source(kernel, &[]).program
    }

    fn element_code(&self) -> Option<&Snippet> {
        None
    }

    fn load(&self, kernel: Kernel, device: &Device, _: &Variant) -> Result<Compiled> {
        Ok(Compiled::new(sharing::load(kernel, device)?, device))
    }

    fn configure(&self, kernel: Kernel, source: &mut Source) {
        self.settings.apply(kernel, source);
    }

    fn is_existing_source(&self) -> bool {
        true
    }

    fn explain(&self, kernel: Kernel, error: Error) -> Error {
        signature::explain(kernel, error)
    }

    fn complete_bundle(&self, kernel: Kernel) -> Result<()> {
        sharing::add_to_bundle(kernel)
    }
}

/// The user's source, unchanged, and a check of the signatures of `kernel` and its `siblings`.
///
/// The siblings must have the same [`user_text`].
pub(crate) fn source(kernel: Kernel, siblings: &[Kernel]) -> Source {
    let text = user_text(kernel).source;
    let kernels = [kernel].into_iter().chain(siblings.iter().copied());
    let mut types = Vec::new();
    for element in kernels.clone().flat_map(element_types) {
        if !types.contains(&element) {
            types.push(element);
        }
    }
    let mut source = Source::begin(kernel, &Code::of([&*text]), &types, &[signature::TEMPLATES]);
    source.add_overloads([&*text]);
    // A struct that the source has never heard of can still be the argument of a template.
    for element in types.iter().filter(|element| matches!(element.kind, Kind::Struct(_))) {
        let is_generic = |kernel: Kernel| !kernel.instance.generics.is_empty();
        if kernels.clone().any(is_generic) && !mentions(&text, element.c_name) {
            source.define_struct(element);
        }
    }
    let user_start = source.program.source.len();
    push_user_text(kernel, &mut source);
    let entries: Vec<_> = kernels.filter_map(|it| Some((it, entry(it, &source)?))).collect();
    let names: Vec<_> = entries.iter().map(|(_, entry)| entry.text).collect();
    if let Some(at) = pruning::prune(&mut source.program, user_start, &names) {
        let message = format!("`{}` is declared, but the source has no body for it", names[at]);
        source.program.push_error(&entries[at].1, 0, &message);
    }
    globals::expose(&mut source.program.source);

    let check = |(kernel, entry)| signature::push_check(&mut source, kernel, &entry);
    let mut names = entries.into_iter().map(check).collect::<Vec<_>>().into_iter();
    source.program.entry = names.next().unwrap_or_default();
    source.program.siblings = names.collect();
    if !siblings.is_empty() {
        let apart = [&kernel].into_iter().chain(siblings).map(|&it| self::source(it, &[]).program);
        source.program.apart = apart.collect();
    }
    source
}

/// The defines, preambles, source and headers, and the options: all that makes a module what it is.
pub(crate) fn user_text(kernel: Kernel) -> Program {
    let mut source = Source::begin(kernel, &Code::of([]), &[], &[]);
    source.program.source.clear();
    push_user_text(kernel, &mut source);
    source.program
}

fn push_user_text(kernel: Kernel, source: &mut Source) {
    kernel.kind().configure(kernel, source);
    kernel.definition.preambles.iter().for_each(|preamble| source.program.push_snippet(preamble));
    if let Some(Bound { source: text, .. }) = kernel.as_kind() {
        source.program.push_snippet(text);
    }
}

/// The expression for the function. A bare name gets the generics that no define has used.
fn entry(kernel: Kernel, source: &Source) -> Option<Snippet> {
    let Bound { name, settings, .. } = kernel.as_kind()?;
    let is_defined = |generic: &str| {
        let values = settings.defines.iter().filter_map(|define| define.text.split_once('='));
        values.into_iter().any(|(_, value)| mentions(value, generic))
    };
    let generics = kernel.instance.generics.iter().map(name_of);
    let arguments: Vec<_> = generics.filter(|generic| !is_defined(generic)).collect();
    let text = match arguments.is_empty() || tokens(name.text).any(|token| token.text == "<") {
        true => name.text.to_owned(),
        false => format!("{}<{}>", name.text, arguments.join(", ")),
    };
    Some(Snippet { text: intern(&settings::with_generics(kernel, source, &text)), ..*name })
}
