//! The second way into the CPU: NVRTC compiles CUDA C to PTX, which is translated to C++.
//!
//! The shim must imitate each of NVIDIA's headers, and will never have them all. PTX is a closed set
//! of instructions.

mod flow;
mod parse;
mod scan;
mod sites;
mod statements;
mod syntax;
#[cfg(test)]
mod tests;
mod translate;

pub(super) use translate::SCRATCH_OF_TILES;

use super::host::{self, Library, SourceFile, source_files};
use crate::compile::{Program, diagnostics, nvrtc};
use crate::error::{Error, Result, make_error};
use translate::Refusal;
pub(super) use translate::Step;

/// The newest architecture whose instructions are translated.
const ARCHITECTURE: &str = "89";

const SHARED: &[SourceFile] = source_files!("../from_cuda/shim": "rounding_modes.h", "texels.h");
const INSTRUCTIONS: &[SourceFile] = source_files!("instructions":
    "forms.h", "thread.h", "floats.h", "arithmetic.h", "bits.h", "comparisons.h", "conversions.h",
    "video.h", "memory.h", "waiting.h", "matrices.h", "calls.h");

/// Beyond this many bytes of C++, optimising takes longer than it saves in a test.
const LONG_SOURCE: usize = 1 << 20;

/// What a translation tells the checker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reporting {
    Nothing,
    Accesses,
    /// Accesses, and what a profile counts.
    Traffic,
}

/// What is known of a translated library's source.
#[derive(Default)]
pub(super) struct Lines {
    /// For each site, its file and line, and then those of the calls that led there.
    pub sites: Vec<Vec<(String, usize)>>,
    pub steps: Vec<Step>,
    /// The variables whose first values hold addresses.
    pub with_addresses: Vec<String>,
}

/// Compiles, translates and loads a program, whose source must be ready for NVRTC.
pub(super) fn load(program: &Program, reporting: Reporting) -> Result<(Library, Lines)> {
    let mut program = program.clone();
    program.options.push("-lineinfo".into());
    let compiled = nvrtc::compile(&program, &format!("compute_{ARCHITECTURE}"))?;
    let text = String::from_utf8_lossy(&compiled.image);
    // Nothing has yet read the user's own PTX, and the assembler says best what is wrong with it.
    let malformed = |what: &str| match nvrtc::compile(&program, &format!("sm_{ARCHITECTURE}")) {
        Err(error) => error,
        Ok(_) => make_error!(
            Compile,
            "{}: the CPU device cannot translate its PTX: {what}",
            program.name
        ),
    };
    let module = parse::parse(text.trim_end_matches('\0'))
        .map_err(|token| malformed(&format!("it stops at `{token}`")))?;
    let named = |&(file, line): &(u64, usize)| {
        (module.files.get(&file).copied().unwrap_or_default().to_owned(), line)
    };
    let sites: Vec<Vec<_>> =
        module.sites.iter().map(|chain| chain.iter().map(named).collect()).collect();

    let entries = [&compiled.entry].into_iter().chain(&compiled.siblings);
    let entries: Vec<_> = entries.map(|symbol| symbol.to_str().unwrap_or_default()).collect();
    let translation = translate::translate(&module, &entries, reporting == Reporting::Traffic)
        .map_err(|refusal| refuse(&program, &refusal, &sites))?;

    let level = if translation.source.len() > LONG_SOURCE { "-Og" } else { "-O1" };
    let reporting = format!("-DKS_REPORTING={}", reporting as u8);
    let options = [
        level,
        &reporting,
        "-ffp-contract=off",
        "-fwrapv",
        "-fno-strict-aliasing",
        "-fno-math-errno",
        "-fsigned-char",
        "-fstack-clash-protection",
        "-Wno-narrowing",
        "-w",
    ];
    let files = [SHARED, INSTRUCTIONS].concat();
    let library = host::load(&files, &translation.source, &options, |_, log| {
        malformed(log.lines().find(|line| line.contains("error")).unwrap_or(log))
    })?;
    Ok((
        library,
        Lines { sites, steps: translation.steps, with_addresses: translation.with_addresses },
    ))
}

fn refuse(
    program: &Program,
    Refusal { what, site }: &Refusal,
    sites: &[Vec<(String, usize)>],
) -> Error {
    let message = format!(
        "the CPU device cannot run {what}; it has the PTX of sm_80 and sm_89, so use a GPU"
    );
    let position = sites[*site]
        .iter()
        .find_map(|(file, line)| diagnostics::user_position(program, file, *line));
    diagnostics::refuse_at(&program.name, position, &message)
}
