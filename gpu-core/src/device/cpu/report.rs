//! Words a kernel's fault for its author.

use std::ffi::{CStr, c_char};
use std::fmt::Write;

use super::from_cuda;
use super::job::{Fault, Party};
use super::kernel::Module;
use crate::compile::tokens::tokens_with_lines;
use crate::compile::{Program, diagnostics};
use crate::device::Launch;
use crate::error::{Error, make_error};

pub(super) fn explain(module: &Module, fault: &Fault, launch: &Launch) -> Error {
    let what = CStr::from_bytes_until_nul(&fault.what).unwrap_or_default();
    let mut message = what.to_string_lossy().into_owned();
    for party in &fault.parties {
        let Some(role) = text(party.role) else { continue };
        let thread = match party.thread {
            Party::UNKNOWN_THREAD => "a thread".into(),
            rank => format!("thread {}", coordinates(rank.into(), launch.block)),
        };
        let block = coordinates(party.block, launch.grid);
        // Writing to a `String` cannot fail.
        let _ = write!(message, "\n  {role} {thread} of block {block}");
        message += &place(&module.program, &call_chain(module, party));
    }
    make_error!(Fault, "{message}")
}

fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: a fault points only to string literals of the runtime or the kernel, which are loaded.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

fn coordinates(rank: u64, size: [u32; 3]) -> String {
    let [width, height, _] = size.map(u64::from);
    match size {
        [_, 1, 1] => rank.to_string(),
        [_, _, 1] => format!("({}, {})", rank % width, rank / width),
        _ => format!("({}, {}, {})", rank % width, rank / width % height, rank / width / height),
    }
}

fn call_chain(module: &Module, party: &Party) -> Vec<(String, usize)> {
    let told = text(party.file).map(|file| (file, party.line as usize));
    let is_users = |(file, line): &(String, usize)| {
        diagnostics::user_position(&module.program, file, *line).is_some()
    };
    // A return address belongs to the instruction after the call.
    let call = party.instruction.wrapping_sub(1);
    match told.filter(is_users) {
        Some(told) => vec![told],
        None if module.extent.contains(&call) => {
            from_cuda::call_chain(&module.program, module.is_checked(), call - module.extent.start)
        }
        None => Vec::new(),
    }
}

/// Quotes the innermost line that the user wrote, and names the user's calls that led there.
fn place(program: &Program, chain: &[(String, usize)]) -> String {
    let mut positions: Vec<_> = chain
        .iter()
        .filter_map(|(file, line)| diagnostics::user_position(program, file, *line))
        .collect();
    positions.dedup();
    let Some((nearest, callers)) = positions.split_first() else {
        // The kernel's own function is outermost, and comes right after the snippets that it runs.
        let generated = chain.iter().filter(|(file, _)| file == Program::GENERATED);
        let lines: Vec<_> = generated.map(|&(_, line)| line).collect();
        let line = lines.iter().find(|&&line| borders_a_snippet(program, line)).or(lines.last());
        let near = line.and_then(|&line| diagnostics::nearest_snippet(program, line));
        return near.filter(|near| near.line > 0).map_or_else(String::new, |near| {
            format!(", in the code generated for {}:{}", near.file, near.line)
        });
    };
    let mut place =
        format!(", at {}:{}\n      {}", nearest.file, nearest.line, nearest.quote.trim());
    for caller in callers {
        let _ = write!(place, "\n      called from {}:{}", caller.file, caller.line);
    }
    place
}

/// The value of an expression snippet is read by the generated line that follows it.
fn borders_a_snippet(program: &Program, line: usize) -> bool {
    let mut tokens = tokens_with_lines(&program.source);
    tokens.any(|(number, token)| number + 1 == line && token.line_mark().is_some())
}
