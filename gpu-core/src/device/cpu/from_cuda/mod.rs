//! The first way into the CPU: the host's C++ compiler, and a shim that stands in for CUDA.

mod headers;
mod lines;
mod options;
mod rewrite;

use std::ffi::c_void;

use super::host::{
    self, Compiler, INTERFACE, Library, SourceFile, bound_name, concatenate, entry_name,
    source_files,
};
use crate::compile::tokens::Code;
use crate::compile::{Program, cache, diagnostics};
use crate::error::{Result, make_error};
pub(super) use lines::call_chain;
use options::Build;
use rewrite::Rewritten;
pub(super) use rewrite::{Reading, for_nvrtc};

/// The front end that feeds the checker from an instrumented kernel. It is part of the runtime.
pub(super) const HOOKS: &[SourceFile] = source_files!(".": "shim/hook_table.h", "hooks.h");

const LANGUAGE: &[SourceFile] = source_files!("shim": "language.h", "vectors.h");
const PLAIN: &[SourceFile] = source_files!("shim": "plain.h");
const LOCKSTEP: &[SourceFile] = source_files!("shim": "plain.h", "lockstep.h");
const CHECKED: &[SourceFile] = source_files!("shim": "hook_table.h", "checked.h");
const BUILT_IN: &[SourceFile] = source_files!("shim":
    "threads.h", "warp.h", "atomics.h", "series.h", "maths.h",
    "special_functions.h", "intrinsics.h", "texels.h", "textures.h");
const ROUNDING: &[SourceFile] = source_files!("shim": "rounding_modes.h", "rounding.h");
const PACKED_INTEGERS: &[SourceFile] = source_files!("shim": "packed_integers.h");
const IMPLICIT: &[SourceFile] = source_files!("../../../compile/nvrtc": "implicit.cuh");
const LAST: &[SourceFile] = source_files!("shim": "last.h");

/// How a program is built.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub is_checked: bool,
    pub reading: Reading,
}

/// What the first byte of a cache entry says of the rest.
const WHOLE: u8 = 0;
/// A library that lacks the checks of locals and of launch bounds, which kept it from compiling.
const BARE: u8 = 1;
/// The compiler's log. It is kept because the other way may succeed, and should not wait for this one.
const REFUSED: u8 = 2;

/// Compiles a program, or takes it from the disk cache, and loads it. Tells whether it is [`BARE`].
pub(super) fn load(program: &Program, recipe: Recipe) -> Result<(Library, bool)> {
    let (image, is_bare) = build(program, recipe, &[])?;
    Ok((Library::load(&image).map_err(|error| error.during(&program.name))?, is_bare))
}

/// Whether two readings of a program differ.
pub(super) fn differ(program: &Program, readings: [Reading; 2]) -> bool {
    let [one, other] =
        readings.map(|reading| rewrite::for_host(program, reading, false, false).source);
    one != other
}

/// Points the hooks of an instrumented library at `runtime`, which must hold [`HOOKS`].
pub(super) fn install_hooks(runtime: &Library, kernels: &Library) -> Result<()> {
    // SAFETY: the types are those of `hooks.h` and the shim's `checked.h`.
    unsafe {
        let install: unsafe extern "C" fn(*mut c_void) = runtime.function("ks_install_hooks")?;
        install(kernels.function("ks_cpu_hooks")?);
    }
    Ok(())
}

fn build(
    program: &Program,
    Recipe { is_checked, reading }: Recipe,
    more_options: &[&str],
) -> Result<(Vec<u8>, bool)> {
    let during = |error: crate::Error| error.during(&program.name);
    let compiler = Compiler::get().map_err(during)?;
    let rewritten = rewrite::for_host(program, reading, is_checked, true);
    let build = match is_checked {
        true => Build::Checked,
        false if rewritten.needs_lockstep() => Build::Lockstep,
        false => Build::Plain,
    };
    let options =
        [&build.options(program.checks_indices, compiler.is_clang()), more_options].concat();
    let (whole, files) = (translation_unit(program, &rewritten, build), &rewritten.files);
    let attempt = |source: &str| -> Result<_> {
        let outcome = compiler.build(source, files, &options)?;
        let clashes = ["conflicting declaration", "typedef redefinition"];
        if outcome.as_ref().is_err_and(|log| clashes.iter().any(|it| log.contains(it))) {
            return Ok(compiler
                .build(source, files, &[&options[..], &["-DKERNELSMITH_OWN_INTEGERS"]].concat())?
                .or(outcome));
        }
        Ok(outcome)
    };
    let mut entry = cache::get_or_build(&host::key(compiler, &whole, files, &options), || {
        let mut outcome = attempt(&whole).map_err(during)?.map(|image| (WHOLE, image));
        let bare =
            translation_unit(program, &rewrite::for_host(program, reading, false, false), build);
        // This also gives a report the columns that the user wrote.
        if outcome.is_err() && bare != whole {
            outcome = attempt(&bare).map_err(during)?.map(|image| (BARE, image));
        }
        match outcome {
            Ok((kind, image)) => Ok([&[kind], &image[..]].concat()),
            // Any other failure may be the machine's, and pass.
            Err(log)
                if log.contains(": error: ")
                    && !log.contains("ld returned")
                    && !log.contains("command failed") =>
            {
                Ok([&[REFUSED], log.as_bytes()].concat())
            }
            Err(log) => Err(diagnostics::explain(program, &log)),
        }
    })?;
    match entry.remove(0) {
        REFUSED => {
            let error = diagnostics::explain(program, &String::from_utf8_lossy(&entry));
            let notes: String = rewritten
                .absent
                .iter()
                .map(|name| format!("\n\nnote: {}", headers::refusal(name)))
                .collect();
            Err(make_error!(Compile, "{error}{notes}"))
        }
        kind => Ok((entry, kind == BARE)),
    }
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
