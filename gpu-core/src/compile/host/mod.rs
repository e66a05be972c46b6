//! Compiles CUDA C for the host, with its C++ compiler and a shim that stands in for CUDA.

mod compiler;
mod headers;
mod library;
mod lines;
mod rewrite;
mod symbols;

use super::cache::{self, Key};
use super::{Program, diagnostics};
use crate::error::{ErrorKind, Result, make_error};
use compiler::Compiler;
pub(crate) use library::Library;
pub(crate) use lines::call_chain;

/// The name and the text of a C++ file.
pub(crate) type SourceFile = (&'static str, &'static str);

/// Lists files beside the calling module as [`SourceFile`]s.
macro_rules! source_files {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!($folder, "/", $name)))),+]
    };
}
pub(crate) use source_files;

const INTERFACE: &[SourceFile] = source_files!("shim": "interface.h", "checked_interface.h");
const LANGUAGE: &[SourceFile] = source_files!("shim": "language.h", "vectors.h");
const PLAIN: &[SourceFile] = source_files!("shim": "plain.h");
const CHECKED: &[SourceFile] = source_files!("shim": "checked.h");
const BUILT_IN: &[SourceFile] = source_files!("shim": "threads.h", "warp.h", "atomics.h", "maths.h", "intrinsics.h", "textures.h");
const ROUNDING: &[SourceFile] = source_files!("shim": "rounding.h");
const PACKED_INTEGERS: &[SourceFile] = source_files!("shim": "packed_integers.h");
const IMPLICIT: &[SourceFile] = source_files!("../nvrtc": "implicit.cuh");
const LAST: &[SourceFile] = source_files!("shim": "last.h");

/// On a GPU signed overflow wraps, pointers are cast freely, and nothing sets `errno`.
const KERNEL_OPTIONS: &str = "-fwrapv -fno-strict-aliasing -fno-math-errno -fno-trapping-math \
    -fno-threadsafe-statics -fsigned-char -fsanitize=return -U_FORTIFY_SOURCE -Wno-narrowing -w";
/// Below -O3, GCC leaves the short loops of `#pragma unroll` rolled, and their arrays in memory.
const PLAIN_OPTIONS: &str = "-O3 -ffp-contract=fast";
/// The last two only multiply the code of a kernel whose calls are all inlined.
const PLAIN_GCC_OPTIONS: &str = "-fno-gnu-unique -fno-split-paths -fno-unswitch-loops";
/// Nothing may move, merge or copy an access or a barrier, nor assume that an index is in bounds.
const CHECKED_OPTIONS: &str =
    "-DKERNELSMITH_CHECKED -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset";
const CHECKED_GCC_OPTIONS: &str = "-Og -fno-gnu-unique -fsanitize=thread,bounds-strict -fstack-clash-protection \
    -fno-thread-jumps -fno-tree-ch -fno-tree-sink -fno-aggressive-loop-optimizations \
    --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0";
const CHECKED_CLANG_OPTIONS: &str = "-O0 -fsanitize=thread,array-bounds,alignment \
    -fno-sanitize-link-runtime -fstack-clash-protection -mllvm -tsan-distinguish-volatile \
    -mllvm -tsan-instrument-read-before-write -mllvm -tsan-instrument-func-entry-exit=0";

/// The exported function that runs the threads of the program's entry (0) or one of its siblings.
pub(crate) fn entry_name(index: usize) -> String {
    format!("ks_cpu_entry_{index}")
}

/// Compiles a program, or takes it from the disk cache, and loads it.
pub(crate) fn load_kernels(program: &Program, checked: bool) -> Result<Library> {
    let library = build_kernels(program, checked, &[]).and_then(|image| Library::load(&image));
    // The compiler's report names the kernel already.
    library.map_err(|error| match error.kind() {
        ErrorKind::Compile => error,
        _ => error.during(&program.name),
    })
}

fn build_kernels(program: &Program, checked: bool, more_options: &[&str]) -> Result<Vec<u8>> {
    let compiler = Compiler::get()?;
    let by_device = match (checked, compiler.is_clang()) {
        (false, false) => [PLAIN_OPTIONS, PLAIN_GCC_OPTIONS],
        (false, true) => [PLAIN_OPTIONS, ""],
        (true, false) => [CHECKED_OPTIONS, CHECKED_GCC_OPTIONS],
        (true, true) => [CHECKED_OPTIONS, CHECKED_CLANG_OPTIONS],
    };
    let options = [KERNEL_OPTIONS].into_iter().chain(by_device).flat_map(str::split_whitespace);
    let options: Vec<_> = options.chain(more_options.iter().copied()).collect();

    let (source, files) = translation_unit(program, checked, checked);
    cache::get_or_build(&key(compiler, &source, &files, &options), || {
        let (mut source, mut options) = (source.clone(), options.clone());
        let mut outcome = compiler.build(&source, &files, &options)?;
        // A guard is not valid everywhere that an array is, as in a `constexpr` function.
        if outcome.is_err() && source.contains("; KS_GUARD(") {
            source = translation_unit(program, checked, false).0;
            outcome = compiler.build(&source, &files, &options)?;
        }
        let clashes = ["conflicting declaration", "typedef redefinition"];
        if outcome.as_ref().is_err_and(|log| clashes.iter().any(|clash| log.contains(clash))) {
            options.push("-DKERNELSMITH_OWN_INTEGERS");
            outcome = compiler.build(&source, &files, &options)?.or(outcome);
        }
        outcome.map_err(|log| diagnostics::explain(program, &log))
    })
}

/// The shim, the program and its entries, and the headers that they include.
fn translation_unit(
    program: &Program,
    checked: bool,
    guards_local_arrays: bool,
) -> (String, Vec<SourceFile>) {
    let rewritten = rewrite::for_host(&program.source, guards_local_arrays);
    let device = if checked { CHECKED } else { PLAIN };
    let on_demand = on_demand(&rewritten);
    let shim = [INTERFACE, LANGUAGE, IMPLICIT, device, BUILT_IN, &on_demand, LAST].concat();
    let mut source = rewritten.preface + &concatenate(&shim);
    source += &format!("#line 1 \"{}\"\n{}\nKS_END\n", Program::GENERATED, rewritten.source);
    for (index, entry) in [&program.entry].into_iter().chain(&program.siblings).enumerate() {
        source += &format!("KS_ENTRY({}, {entry})\n", entry_name(index));
    }
    (source, rewritten.files)
}

/// The large families of intrinsics that a source may use. Parsing one takes as long as compiling
/// a small kernel.
fn on_demand(rewritten: &rewrite::Rewritten) -> Vec<SourceFile> {
    let texts = rewritten.files.iter().map(|file| file.1).chain([&*rewritten.source]);
    let words = texts.flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let names_mode =
        |word: &str| ["_rn", "_rz", "_rd", "_ru"].iter().any(|end| word.ends_with(end));
    let families = [
        (words.clone().any(names_mode), ROUNDING),
        (words.clone().any(|word| word.starts_with("__v")), PACKED_INTEGERS),
    ];
    families.into_iter().filter(|family| family.0).flat_map(|family| family.1).copied().collect()
}

/// Compiles and loads the library's own C++, which may use C's headers and the shim's interface.
pub(crate) fn load_runtime(files: &[SourceFile]) -> Result<Library> {
    let compiler = Compiler::get()?;
    let source = concatenate(&[INTERFACE, files].concat());
    let options = ["-O2", "-pthread", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE"];
    let image = cache::get_or_build(&key(compiler, &source, &[], &options), || {
        compiler.build(&source, &[], &options)?.map_err(|log| {
            make_error!(
                Unavailable,
                "{compiler} cannot build the CPU device's runtime; set CXX to g++ 11, clang++ 14 \
                 or a later one\n{log}"
            )
        })
    })?;
    Library::load(&image)
}

fn concatenate(files: &[SourceFile]) -> String {
    files.iter().map(|(name, text)| format!("#line 1 \"kernelsmith/{name}\"\n{text}")).collect()
}

fn key(compiler: &Compiler, source: &str, files: &[SourceFile], options: &[&str]) -> Key {
    let parts = [compiler.identity(), source].into_iter().chain(files.iter().map(|file| file.1));
    Key::new(&parts.chain(options.iter().copied()).map(str::as_bytes).collect::<Vec<_>>())
}
