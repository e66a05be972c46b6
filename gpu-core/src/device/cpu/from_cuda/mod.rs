//! Compiles CUDA C for the host, with its C++ compiler and a shim that stands in for CUDA.

mod compiler;
mod headers;
mod library;
mod lines;
mod options;
mod rewrite;
mod symbols;

use std::ffi::c_void;

use crate::compile::cache::{self, Key};
use crate::compile::tokens::Code;
use crate::compile::{Program, diagnostics};
use crate::error::{ErrorKind, Result, make_error};
use compiler::Compiler;
pub(crate) use library::Library;
pub(crate) use lines::call_chain;
use options::Build;
use rewrite::{Extras, Rewritten, Tracking};

/// The compiler's command and the first line of its version, if there is one.
pub(crate) fn describe() -> Option<String> {
    let compiler = Compiler::get().ok()?;
    Some(format!("{compiler}, {}", compiler.identity().lines().next()?))
}

/// The name and the text of a C++ file.
pub(crate) type SourceFile = (&'static str, &'static str);

/// Lists files beside the calling module as [`SourceFile`]s.
macro_rules! source_files {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!($folder, "/", $name)))),+]
    };
}
pub(crate) use source_files;

/// The front end that feeds the checker from an instrumented kernel. It is part of the runtime.
pub(crate) const HOOKS: &[SourceFile] = source_files!(".": "shim/hook_table.h", "hooks.h");

const INTERFACE: &[SourceFile] = source_files!("..": "runtime/interface.h", "checker/interface.h");
const LANGUAGE: &[SourceFile] = source_files!("shim": "language.h", "vectors.h");
const PLAIN: &[SourceFile] = source_files!("shim": "plain.h");
const LOCKSTEP: &[SourceFile] = source_files!("shim": "plain.h", "lockstep.h");
const CHECKED: &[SourceFile] = source_files!("shim": "hook_table.h", "checked.h");
const BUILT_IN: &[SourceFile] = source_files!("shim":
    "threads.h", "warp.h", "atomics.h", "series.h", "maths.h",
    "special_functions.h", "intrinsics.h", "textures.h");
const ROUNDING: &[SourceFile] = source_files!("shim": "rounding.h");
const PACKED_INTEGERS: &[SourceFile] = source_files!("shim": "packed_integers.h");
const IMPLICIT: &[SourceFile] = source_files!("../../../compile/nvrtc": "implicit.cuh");
const LAST: &[SourceFile] = source_files!("shim": "last.h");

const READ_AS_ON_A_GPU: &str = "note: an `#if` on `__CUDA_ARCH__` has no `#else`, so the CPU \
    device compiles what a GPU would; give it an `#else`, which may be empty";

/// The exported function that runs the threads of the program's entry (0) or one of its siblings.
pub(crate) fn entry_name(index: usize) -> String {
    format!("ks_cpu_entry_{index}")
}

/// The exported function that gives an entry's launch bound, if it has one.
pub(crate) fn bound_name(index: usize) -> String {
    format!("ks_cpu_bound_{index}")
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

/// Points the hooks of an instrumented library at `runtime`, which must hold [`HOOKS`].
pub(crate) fn install_hooks(runtime: &Library, kernels: &Library) -> Result<()> {
    // SAFETY: the types are those of `hooks.h` and the shim's `checked.h`.
    unsafe {
        let install: unsafe extern "C" fn(*mut c_void) = runtime.function("ks_install_hooks")?;
        install(kernels.function("ks_cpu_hooks")?);
    }
    Ok(())
}

fn build_kernels(program: &Program, checked: bool, more_options: &[&str]) -> Result<Vec<u8>> {
    let compiler = Compiler::get()?;
    let attempts = attempts(checked);
    let rewritten = rewrite::for_host(&program.source, attempts[0]);
    let build = match checked {
        true => Build::Checked,
        false if rewritten.needs_lockstep() => Build::Lockstep,
        false => Build::Plain,
    };
    let options =
        [&build.options(program.checks_indices, compiler.is_clang()), more_options].concat();
    let (fullest, files) = (translation_unit(program, &rewritten, build), &rewritten.files);
    cache::get_or_build(&key(compiler, &fullest, files, &options), || {
        let (mut options, mut failures) = (options.clone(), Vec::<(String, String)>::new());
        let plainer = attempts[1..].iter().map(|&extras| {
            translation_unit(program, &rewrite::for_host(&program.source, extras), build)
        });
        for source in [fullest.clone()].into_iter().chain(plainer) {
            if failures.iter().any(|(failed, _)| *failed == source) {
                continue;
            }
            let mut outcome = compiler.build(&source, files, &options)?;
            let clashes = ["conflicting declaration", "typedef redefinition"];
            if outcome.as_ref().is_err_and(|log| clashes.iter().any(|it| log.contains(it))) {
                options.push("-DKERNELSMITH_OWN_INTEGERS");
                outcome = compiler.build(&source, files, &options)?.or(outcome);
                options.pop();
            }
            match outcome {
                Ok(image) => return Ok(image),
                Err(log) => failures.push((source, log)),
            }
        }
        let error = diagnostics::explain(program, &failures.pop().unwrap_or_default().1);
        Err(match rewritten.needs_architecture {
            true => make_error!(Compile, "{error}\n\n{READ_AS_ON_A_GPU}"),
            false => error,
        })
    })
}

/// The ways to rewrite a source, to be tried in turn. The last leaves its columns for a report.
fn attempts(checked: bool) -> Vec<Extras> {
    let levels = [Tracking::All, Tracking::Arrays, Tracking::Nothing];
    let levels = if checked { &levels[..] } else { &levels[2..] };
    let with = |(launch_bounds, architecture)| {
        levels.iter().map(move |&tracking| Extras { tracking, launch_bounds, architecture })
    };
    [(true, true), (true, false), (false, true), (false, false)]
        .into_iter()
        .flat_map(with)
        .collect()
}

/// The shim, the program and its entries.
fn translation_unit(program: &Program, rewritten: &Rewritten, build: Build) -> String {
    let device = match build {
        Build::Plain => PLAIN,
        Build::Lockstep => LOCKSTEP,
        Build::Checked => CHECKED,
    };
    let shim = [INTERFACE, LANGUAGE, IMPLICIT, device, BUILT_IN, &on_demand(rewritten), LAST];
    let mut source = rewritten.preface.clone() + &concatenate(&shim.concat());
    source += &format!("#line 1 \"{}\"\n{}\nKS_END\n", Program::GENERATED, rewritten.source);
    for (index, entry) in [&program.entry].into_iter().chain(&program.siblings).enumerate() {
        source += &format!("KS_ENTRY({}, {entry})\n", entry_name(index));
        if rewritten.kernels.lacks_global(entry) {
            source += "#error a non-__global__ function cannot be launched\n";
        }
        if let Some(bound) = rewritten.kernels.bound(entry) {
            source += &format!("KS_BOUND({}, {bound})\n", bound_name(index));
        }
    }
    source
}

/// The large families of intrinsics that a source may use. Parsing one takes as long as compiling
/// a small kernel.
fn on_demand(rewritten: &Rewritten) -> Vec<SourceFile> {
    let texts = rewritten.files.iter().map(|file| file.1).chain([&*rewritten.source]);
    let code = Code::of(texts);
    let names_mode =
        |word: &str| ["_rn", "_rz", "_rd", "_ru"].iter().any(|end| word.ends_with(end));
    let families = [
        (code.names().any(names_mode), ROUNDING),
        (code.names().any(|word| word.starts_with("__v")), PACKED_INTEGERS),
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
