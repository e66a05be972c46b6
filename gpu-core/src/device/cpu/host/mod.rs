//! Builds C++ with the host's compiler, and loads the result.

mod compiler;
mod library;
mod symbols;

use crate::compile::cache::{self, Key};
use crate::error::{Error, Result};
pub(super) use compiler::Compiler;
pub(super) use library::{Library, scratch_folder};

/// The name and the text of a C++ file.
pub(super) type SourceFile = (&'static str, &'static str);

/// Lists files beside the calling module as [`SourceFile`]s.
macro_rules! source_files {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!($folder, "/", $name)))),+]
    };
}
pub(super) use source_files;

/// What kernels, the runtime and the checker know of each other.
pub(super) const INTERFACE: &[SourceFile] =
    source_files!("..": "runtime/interface.h", "checker/interface.h");

/// The compiler's command and the first line of its version, if there is one.
pub(crate) fn describe() -> Option<String> {
    let compiler = Compiler::get().ok()?;
    Some(format!("{compiler}, {}", compiler.identity().lines().next()?))
}

/// The exported function that runs the threads of the program's entry (0) or one of its siblings.
pub(super) fn entry_name(index: usize) -> String {
    format!("ks_cpu_entry_{index}")
}

/// The exported function that gives an entry's launch bound, if it has one.
pub(super) fn bound_name(index: usize) -> String {
    format!("ks_cpu_bound_{index}")
}

/// Compiles [`INTERFACE`], `files` and `text`, or takes them from the disk cache, and loads them.
pub(super) fn load(
    files: &[SourceFile],
    text: &str,
    options: &[&str],
    explain: impl FnOnce(&Compiler, &str) -> Error,
) -> Result<Library> {
    let compiler = Compiler::get()?;
    let source = concatenate(&[INTERFACE, files].concat()) + text;
    let image = cache::get_or_build(&key(compiler, &source, &[], options), || {
        compiler.build(&source, &[], options)?.map_err(|log| explain(compiler, &log))
    })?;
    Library::load(&image)
}

pub(super) fn concatenate(files: &[SourceFile]) -> String {
    files.iter().map(|(name, text)| format!("#line 1 \"kernelsmith/{name}\"\n{text}")).collect()
}

pub(super) fn key(
    compiler: &Compiler,
    source: &str,
    files: &[SourceFile],
    options: &[&str],
) -> Key {
    let parts = [compiler.identity(), source].into_iter().chain(files.iter().map(|file| file.1));
    Key::new(&parts.chain(options.iter().copied()).map(str::as_bytes).collect::<Vec<_>>())
}
