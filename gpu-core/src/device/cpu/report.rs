//! Words a launch's faults for the kernel's author.

use std::ffi::{CStr, c_char};
use std::fmt::Write;

use super::checker::{Excuse, Found, idioms};
use super::from_ptx::SCRATCH_OF_TILES;
use super::job::{Fault, Party};
use super::module::Module;
use crate::compile::Program;
use crate::compile::diagnostics::{self, Position};
use crate::compile::tokens::tokens_with_lines;
use crate::device::Launch;
use crate::error::{Error, Result};
use crate::finding::{self, Finding, FindingKind};

/// The message quotes no more. The data has them all.
const MOST_QUOTED: usize = 10;

/// Fails with each distinct finding that is neither an idiom nor allowed, and last with what stopped
/// the launch.
pub(super) fn conclude(
    module: &Module,
    found: &[Found],
    fatal: Option<&Fault>,
    launch: &Launch,
) -> Result<()> {
    let (mut findings, mut reports) = (Vec::<Finding>::new(), Vec::new());
    let faults = found.iter().filter(|it| !is_excused(module, it)).map(|it| &it.fault);
    for (finding, report) in faults.chain(fatal).map(|fault| describe(module, fault, launch)) {
        let lines = |finding: &Finding| {
            let mut lines: Vec<_> =
                finding.parties.iter().map(|party| party.lines.first().cloned()).collect();
            lines.sort();
            (finding.kind, lines)
        };
        if findings.iter().all(|known| lines(known) != lines(&finding)) {
            findings.push(finding);
            reports.push(report);
        }
    }
    if reports.len() > MOST_QUOTED {
        let skipped = reports.drain(MOST_QUOTED - 1..reports.len() - 1).count();
        reports.insert(MOST_QUOTED - 1, format!("and {skipped} more, and last:"));
    }
    if findings.is_empty() {
        Ok(())
    } else {
        Err(Error::of_findings(reports.join("\n\n"), findings))
    }
}

fn is_excused(module: &Module, found: &Found) -> bool {
    let message = message(&found.fault);
    let (program, kind) = (&module.program, FindingKind::of(&message));
    let chains = found.fault.parties.each_ref().map(|party| call_chain(module, party));
    let reader = &chains[found.reader as usize];
    let mut reads =
        reader.iter().filter_map(|(file, line)| diagnostics::user_text(program, file, *line));
    let is_idiom = match found.excuse {
        Excuse::Look => reads.any(|(text, offset)| idioms::is_look(text, offset)),
        // A read that the user did not write is a library's, which means it so.
        Excuse::Poll => {
            reads.clone().next().is_none()
                || reads.any(|(text, offset)| idioms::is_poll(text, offset))
        }
        _ => false,
    };
    // Only the toolkit touches that, in ways of its own.
    is_idiom
        || message.contains(SCRATCH_OF_TILES)
        || chains
            .iter()
            .flat_map(|chain| positions(program, chain))
            .any(|it| idioms::is_allowed(&it.quote, kind))
}

fn message(fault: &Fault) -> String {
    CStr::from_bytes_until_nul(&fault.what).unwrap_or_default().to_string_lossy().into_owned()
}

fn describe(module: &Module, fault: &Fault, launch: &Launch) -> (Finding, String) {
    let (message, mut parties) = (message(fault), Vec::new());
    let mut report = message.clone();
    for party in &fault.parties {
        let Some(role) = text(party.role) else { continue };
        let thread = (party.thread != Party::UNKNOWN_THREAD)
            .then(|| coordinates(party.thread.into(), launch.block));
        let (block, chain) = (coordinates(party.block, launch.grid), call_chain(module, party));
        let who = thread
            .map_or("a thread".into(), |index| format!("thread {}", spell(index, launch.block)));
        // Writing to a `String` cannot fail.
        let _ = write!(
            report,
            "\n  {role} {who} of block {}{}",
            spell(block, launch.grid),
            place(&module.program, &chain)
        );
        let lines = positions(&module.program, &chain)
            .iter()
            .map(|it| (it.file.to_owned(), it.line))
            .collect();
        parties.push(finding::Party { thread, block, lines });
    }
    let address = (fault.address != 0).then_some(fault.address);
    (Finding { kind: FindingKind::of(&message), message, parties, address }, report)
}

fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: a fault points only to string literals of the runtime or the kernel, which are loaded.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

fn coordinates(rank: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [rank % width, rank / width % height, rank / width / height].map(|it| it as u32)
}

fn spell([x, y, z]: [u32; 3], size: [u32; 3]) -> String {
    match size {
        [_, 1, 1] => x.to_string(),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}

fn call_chain(module: &Module, party: &Party) -> Vec<(String, usize)> {
    let told = text(party.file).map(|file| (file, party.line as usize));
    match told
        .filter(|(file, line)| diagnostics::user_position(&module.program, file, *line).is_some())
    {
        Some(told) => vec![told],
        None => module.call_chain(party.instruction),
    }
}

/// The user's own lines among those of a chain of calls.
fn positions(program: &Program, chain: &[(String, usize)]) -> Vec<Position> {
    let mut all: Vec<_> = chain
        .iter()
        .filter_map(|(file, line)| diagnostics::user_position(program, file, *line))
        .collect();
    all.dedup();
    all
}

/// Quotes the innermost line that the user wrote, and names the user's calls that led there.
fn place(program: &Program, chain: &[(String, usize)]) -> String {
    let positions = positions(program, chain);
    let Some((nearest, callers)) = positions.split_first() else {
        // The kernel's own function is outermost, and comes right after the snippets that it runs.
        let generated = chain.iter().filter(|(file, _)| file.ends_with(Program::GENERATED));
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
