//! What the assembler says that a kernel needs.

use super::compile;
use crate::compile::Program;
use crate::error::{Result, make_error};

/// With this option, a compilation gives its log in place of code.
pub(super) const WANTS_LOG: &str = "-DKS_WANTS_LOG";

pub(crate) struct Usage {
    pub registers: u32,
    pub spilled_bytes: usize,
    pub shared_bytes: usize,
}

/// That of the program's entry (0) or one of its siblings, on an architecture such as `sm_90`.
pub(crate) fn usage(program: &Program, architecture: &str, index: usize) -> Result<Usage> {
    let mut program = program.clone();
    program.options.extend([WANTS_LOG, "--ptxas-options=--verbose"].map(String::from));
    let compiled = compile(&program, architecture)?;
    let symbol = [&compiled.entry].into_iter().chain(&compiled.siblings).nth(index);
    let (log, heading) = (
        String::from_utf8_lossy(&compiled.image),
        format!("'{}'", symbol.map_or("".into(), |it| it.to_string_lossy())),
    );
    let own = log
        .split("Compiling entry function ")
        .find(|part| part.starts_with(&heading))
        .unwrap_or_default();
    let before = |words: &str| own.split_once(words)?.0.rsplit(' ').next()?.parse::<usize>().ok();
    let registers = before(" registers").ok_or_else(|| {
        make_error!(Unavailable, "{}: this NVRTC has no assembler for {architecture}", program.name)
    })?;
    Ok(Usage {
        registers: registers as u32,
        spilled_bytes: before(" bytes spill stores").unwrap_or(0),
        shared_bytes: before(" bytes smem").unwrap_or(0),
    })
}
