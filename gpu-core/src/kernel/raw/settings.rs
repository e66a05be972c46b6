//! Applies a raw kernel's defines and compiler options to its program.

use crate::compile::tokens::tokens;
use crate::compile::{Snippet, intern};
use crate::kernel::definition::{Generic, Kernel};
use crate::kernel::source::Source;

/// What a raw kernel tells the compiler.
#[derive(Clone, Copy)]
pub struct Settings {
    /// Each `#[define]`: `NAME` or `NAME=value`.
    pub defines: &'static [Snippet],
    /// Each `#[option]`.
    pub options: &'static [&'static str],
}

impl Settings {
    /// Writes the defines, and notes the options. Those that both compilers need are carried out here.
    pub(super) fn apply(&self, kernel: Kernel, source: &mut Source) {
        let mut defines = self.defines.to_vec();
        for option in self.options {
            let value = |names: [&str; 2]| names.iter().find_map(|name| option.strip_prefix(name));
            if let Some(define) = value(["-D", "--define-macro="]) {
                defines.push(Snippet::whole_file("the options", define));
            } else if let Some(folder) = value(["-I", "--include-path="]) {
                // Each device brings its own version of the toolkit's headers.
                let folder = std::path::absolute(folder.trim()).ok();
                let folder = folder.filter(|folder| !folder.join("cuda_runtime.h").exists());
                source.program.include_folders.extend(folder);
            } else if let Some(route) = option.strip_prefix("--cpu-route=") {
                source.program.cpu_route = Some(route.into());
            } else {
                source.program.options.push((*option).to_owned());
            }
        }
        for define in defines {
            let (name, value) = define.text.split_once('=').unwrap_or((define.text, "1"));
            let value = with_generics(kernel, source, value).replace('\n', " ");
            let text = intern(&format!("#define {} {value}", name.trim()));
            source.program.push_snippet(&Snippet { text, ..define });
        }
    }
}

/// Replaces the names of the kernel's generics in `text` by their types and values.
pub(crate) fn with_generics(kernel: Kernel, source: &Source, text: &str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for token in tokens(text) {
        let mut generics = kernel.instance.generics.iter();
        if let Some(generic) = generics.find(|generic| name_of(generic) == token.text) {
            result += &text[copied..token.start];
            result += &spelling(source, generic);
            copied = token.end();
        }
    }
    result + &text[copied..]
}

pub(crate) fn name_of(generic: &Generic) -> &'static str {
    let (Generic::Type(name, _) | Generic::Constant(name, ..)) = generic;
    name
}

/// Plain literals, which `#if` can read as well.
fn spelling(source: &Source, generic: &Generic) -> String {
    match *generic {
        Generic::Type(_, element) => source.c_name(element).into(),
        Generic::Constant(_, "bool", value) => (value != 0).to_string(),
        Generic::Constant(.., value) if value < 0 => format!("({} - 1)", value + 1),
        Generic::Constant(.., value) if value > i64::MAX.into() => format!("{value}ull"),
        Generic::Constant(.., value) => value.to_string(),
    }
}
