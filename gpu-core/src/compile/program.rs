//! What a compiler is given: finished source, and the way back to the user's own lines.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use super::includes::{self, EmbeddedHeader};

/// A piece of CUDA C, and where the user wrote it.
#[derive(Clone, Copy, Debug)]
pub struct Snippet {
    /// The value of the string literal.
    pub text: &'static str,
    /// The literal as it is spelled in the file, quotes and escapes included.
    pub literal: &'static str,
    /// The file, as `file!()` names it.
    pub file: &'static str,
    /// The line on which the literal starts, from 1; 0 if the compiler did not say.
    pub line: u32,
    /// The column at which the literal starts, from 1.
    pub column: u32,
}

/// One translation unit and the kernel to launch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// The Rust name of the kernel, for messages.
    pub name: String,
    /// The source. It holds no path or line of the user's, so moving code keeps its cache entry.
    pub source: String,
    /// A C++ expression that names the `__global__` function.
    pub entry: String,
    /// Expressions that name more kernels to load with it, which share its variables.
    pub siblings: Vec<String>,
    /// If there are siblings, the program of the entry by itself, and then that of each of them.
    pub apart: Vec<Program>,
    /// Whether the kernel starts with `ks::await_earlier_work`.
    pub awaits: bool,
    /// Whether the CPU tests each index into a C array, as safe code needs.
    pub checks_indices: bool,
    /// The user's options for NVRTC. The host's compiler ignores them; defines are in `source`.
    pub options: Vec<String>,
    /// The embedded headers that `push_snippet` writes in place of their `#include`s.
    pub headers: &'static [EmbeddedHeader],
    /// Where it looks on disk for others.
    pub include_folders: Vec<PathBuf>,
    /// The user's text. `snippets[k]` stands in `source` under the file name `label(k)`.
    pub snippets: Vec<Snippet>,
    /// The macros that the user's text has defined so far.
    pub macros: BTreeSet<String>,
    /// The way into the CPU that the user has asked for.
    pub cpu_route: Option<String>,
    /// What was taken out of existing source.
    pub left_out: LeftOut,
    /// Whether the source was written for nvcc.
    pub is_for_nvcc: bool,
}

/// The host's part of a source. A report says so if an error comes of its absence.
#[derive(Clone, Debug, Default)]
pub(crate) struct LeftOut {
    pub names: BTreeSet<String>,
    pub headers: BTreeSet<String>,
}

impl Program {
    /// The file name under which compilers report generated code.
    pub const GENERATED: &str = "kernelsmith_generated";

    /// The file name under which compilers report `snippets[index]`.
    pub fn label(index: usize) -> String {
        format!("kernelsmith_snippet_{index}")
    }

    /// Appends generated code and a line break.
    pub fn push(&mut self, code: impl std::fmt::Display) {
        // Writing to a `String` cannot fail.
        let _ = writeln!(self.source, "{code}");
    }

    /// Appends the user's text, marked so that a compiler's messages can be traced back to it.
    pub fn push_snippet(&mut self, snippet: &Snippet) {
        self.push_edited(snippet, snippet.text);
    }

    /// As [`Self::push_snippet`], for a copy of its text in which nothing has moved.
    pub fn push_edited(&mut self, snippet: &Snippet, text: &str) {
        includes::push(self, snippet, text);
        self.resume_generated();
    }

    /// What starts the library's own message in an `#error`.
    pub const OWN_ERROR: &str = "kernelsmith says ";

    /// Makes any compiler refuse the program with `message`, at the byte `offset` of `snippet`.
    pub fn push_error(&mut self, snippet: &Snippet, offset: usize, message: &str) {
        let before = &snippet.text[..offset];
        let line = before.matches('\n').count() + 1;
        let column = offset - before.rfind('\n').map_or(0, |end| end + 1);
        let label = Self::label(self.snippets.len());
        self.snippets.push(*snippet);
        self.push(format_args!(
            "#line {line} \"{label}\"\n{:column$}#error {}{message}",
            "",
            Self::OWN_ERROR
        ));
        self.resume_generated();
    }

    fn resume_generated(&mut self) {
        let next = self.source.lines().count() + 2;
        self.push(format_args!("#line {next} \"{}\"", Self::GENERATED));
    }
}
