//! Compiles CUDA C for the host, with its C++ compiler and a shim that stands in for CUDA.

mod compiler;
mod library;
mod rewrite;
mod symbols;
mod tokens;

use once_cell::sync::Lazy;

use super::cache::{self, Key};
use super::{Program, diagnostics};
use crate::error::{Result, make_error};
use compiler::Compiler;
pub(crate) use library::Library;

/// The name and the text of a C++ file.
pub(crate) type SourceFile<'a> = (&'a str, &'a str);

/// Lists files beside the calling module as [`SourceFile`]s.
macro_rules! source_files {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!($folder, "/", $name)))),+]
    };
}
pub(crate) use source_files;

/// The exported function that runs a kernel's threads.
pub(crate) const ENTRY: &str = "ks_cpu_entry";

const INTERFACE: &[SourceFile<'static>] = source_files!("shim": "interface.h");
const SHIM: &[SourceFile<'static>] = source_files!("shim":
    "language.h", "vectors.h", "threads.h", "warp.h", "atomics.h", "maths.h", "intrinsics.h");

/// On a GPU signed overflow wraps, pointers are cast freely, and nothing sets `errno`.
const KERNEL_OPTIONS: &[&str] = &[
    "-nostdinc",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-threadsafe-statics",
    "-fsigned-char",
    "-Wno-narrowing",
    "-w",
    "-O2",
    "-ftree-vectorize",
    "-ffp-contract=fast",
];

/// Compiles a program, or takes it from the disk cache, and loads it.
pub(crate) fn load_kernel(program: &Program, checked: bool) -> Result<Library> {
    static PRELUDE: Lazy<String> = Lazy::new(|| concatenate(&[INTERFACE, SHIM].concat()));
    let compiler = Compiler::get().map_err(|error| error.during(&program.name))?;
    let source = format!(
        "{}#line 1 \"{}\"\n{}\nKS_ENTRY({ENTRY}, {})\n",
        *PRELUDE,
        Program::GENERATED,
        rewrite::for_host(&program.source),
        program.entry
    );
    let mut options = KERNEL_OPTIONS.to_vec();
    if checked {
        options.push("-DKERNELSMITH_CHECKED");
    }
    let image = cache::get_or_build(&key(compiler, &source, &options), || {
        compiler.build(&source, &options)?.map_err(|log| diagnostics::explain(program, &log))
    })?;
    Library::load(&image).map_err(|error| error.during(&program.name))
}

/// Compiles and loads the library's own C++, which may use C's headers and the shim's interface.
pub(crate) fn load_runtime(files: &[SourceFile<'_>]) -> Result<Library> {
    let compiler = Compiler::get()?;
    let (source, options) = (concatenate(&[INTERFACE, files].concat()), ["-O2", "-pthread"]);
    let image = cache::get_or_build(&key(compiler, &source, &options), || {
        compiler.build(&source, &options)?.map_err(|log| {
            make_error!(
                Unavailable,
                "{compiler} cannot build the CPU device's runtime; set CXX to g++ 11, clang++ 13 \
                 or a later one\n{log}"
            )
        })
    })?;
    Library::load(&image)
}

fn concatenate(files: &[SourceFile<'_>]) -> String {
    let labelled =
        |(name, text): &SourceFile<'_>| format!("#line 1 \"kernelsmith/{name}\"\n{text}");
    files.iter().map(labelled).collect()
}

fn key(compiler: &Compiler, source: &str, options: &[&str]) -> Key {
    let parts = [compiler.identity(), source].into_iter().chain(options.iter().copied());
    Key::new(&parts.map(str::as_bytes).collect::<Vec<_>>())
}
