//! Turns a compiler's log into a report that points at the user's own lines, as rustc's do.

mod braces;
mod log;
mod position;
#[cfg(test)]
mod tests;
mod wording;

use std::fmt::Write;
use std::path::Path;

use self::log::{Diagnostic, Place};
pub(crate) use self::position::Position;
use self::position::{locate, offset_of};
use super::tokens::tokens_with_lines;
use super::{LeftOut, Program, Snippet};
use crate::error::{Error, make_error};

/// Later errors mostly follow from the first ones.
const MOST_ERRORS: usize = 5;

/// Explains why `program` did not compile, from the log of NVRTC, g++ or clang.
pub(crate) fn explain(program: &Program, log: &str) -> Error {
    let mut reports: Vec<String> = Vec::new();
    // After the first error, one in generated code is only an echo.
    let is_echo = |error: &Diagnostic| {
        !error.trail.is_empty() && error.trail.iter().all(|place| owner(program, place).is_none())
    };
    let mut errors = log::parse(log);
    let later = errors.split_off(errors.len().min(1));
    errors.extend(later.into_iter().filter(|error| !is_echo(error)));
    // A snippet that is pasted in several places fails in each.
    for report in errors.iter().map(|error| render(error, blame(program, error))) {
        if !reports.contains(&report) {
            reports.push(report);
        }
    }
    // Compilers notice such a brace only in the generated code after it.
    if let Some((message, position)) = braces::unpaired(&program.snippets) {
        reports = vec![render(&Diagnostic { message, ..Diagnostic::default() }, Some(position))];
    }
    if reports.is_empty() {
        reports.push(wording::plain(log.trim()));
    }
    if let Some(more) = reports.len().checked_sub(MOST_ERRORS).filter(|&more| more > 0) {
        reports.truncate(MOST_ERRORS);
        reports.push(format!("and {more} more"));
    }
    reports.extend(errors.first().and_then(|error| absence(&program.left_out, error.message)));
    failure(&program.name, &reports.join("\n\n"))
}

/// Tells what was left out of the source, if the compiler misses something.
fn absence(LeftOut { names, headers }: &LeftOut, message: &str) -> Option<String> {
    let signs = [
        "undefined",
        "declared",
        "no member",
        "not a member",
        "name a type",
        "unknown type",
        "no template",
        "not a template",
        "must be a",
        "namespace",
    ];
    signs.iter().find(|sign| message.contains(*sign))?;
    if let Some(name) = message.split(['"', '\'']).skip(1).step_by(2).find(|it| names.contains(*it))
    {
        return Some(format!(
            "note: `{name}` was left out as host code; if a kernel needs it, mark it `__device__` or `constexpr`"
        ));
    }
    let headers: Vec<_> = headers.iter().map(|header| format!("<{header}>")).collect();
    (!headers.is_empty()).then(|| {
        format!(
            "note: these headers were left out, as the host's: {}. If one is for devices, name its \
             folder with `-I` or `#[include_dir]`",
            headers.join(", ")
        )
    })
}

/// Reports a mistake that the library has found at `offset` in a snippet, as a compiler's is.
pub(crate) fn refuse(kernel: &str, snippet: &Snippet, offset: usize, message: &str) -> Error {
    refuse_at(kernel, Some(locate(snippet, offset)), message)
}

/// As [`refuse`], at a position that may be unknown.
pub(crate) fn refuse_at(kernel: &str, position: Option<Position>, message: &str) -> Error {
    failure(kernel, &render(&Diagnostic { message, ..Diagnostic::default() }, position))
}

fn failure(kernel: &str, reports: &str) -> Error {
    make_error!(Compile, "{kernel}: the CUDA C does not compile\n\n{reports}")
}

/// Where the user wrote the line that a compiler knows as `line` of `file`, if they wrote it.
pub(crate) fn user_position(program: &Program, file: &str, line: usize) -> Option<Position> {
    let snippet = owner(program, &Place { file, line, column: None })?;
    Some(locate(snippet, offset_of(snippet.text, line, None)))
}

/// The text of that line's snippet, and the line's offset in it.
pub(crate) fn user_text(
    program: &Program,
    file: &str,
    line: usize,
) -> Option<(&'static str, usize)> {
    owner(program, &Place { file, line, column: None })
        .map(|it| (it.text, offset_of(it.text, line, None)))
}

fn owner<'a>(program: &'a Program, place: &Place) -> Option<&'a Snippet> {
    let name = place.file.rsplit(['/', '\\']).next()?;
    let index = name.rsplit('_').next()?.parse().ok()?;
    program.snippets.get(index).filter(|_| name == Program::label(index))
}

/// The user's text that is closest to an error: on its trail, or else beside it in the source.
fn blame(program: &Program, error: &Diagnostic) -> Option<Position> {
    let on_trail = error.trail.iter().find_map(|place| {
        let snippet = owner(program, place)?;
        Some(locate(snippet, offset_of(snippet.text, place.line, place.column)))
    });
    on_trail.or_else(|| {
        let place = error.trail.iter().find(|place| place.file == Program::GENERATED)?;
        nearest_snippet(program, place.line)
    })
}

/// The end of the snippet before `line` of the source, or the start of the one after it.
pub(crate) fn nearest_snippet(program: &Program, line: usize) -> Option<Position> {
    let marks = tokens_with_lines(&program.source).filter_map(|(number, token)| {
        let (1, file) = token.line_mark()? else { return None };
        Some((owner(program, &Place { file, line: 1, column: None })?, number))
    });
    let edges = marks.flat_map(|(snippet, first)| {
        let Snippet { text, .. } = snippet;
        let last = first + text.matches('\n').count() + 2;
        let start = text.len() - text.trim_start().len();
        [(first, snippet, start), (last, snippet, text.trim_end().len())]
    });
    let (_, snippet, offset) = edges.min_by_key(|(number, ..)| number.abs_diff(line))?;
    Some(locate(snippet, offset))
}

fn render(error: &Diagnostic, position: Option<Position>) -> String {
    let mut report = format!("error: {}", wording::plain(error.message));
    let mut gutter = String::from(" ");
    if let Some(position) = position {
        let number = if position.line > 0 { position.line.to_string() } else { " ".into() };
        gutter = " ".repeat(number.len());
        let quote = position.quote.replace('\t', "    ");
        let before = position.quote.chars().take(position.caret);
        let indent = " ".repeat(before.map(|letter| if letter == '\t' { 4 } else { 1 }).sum());
        let is_word = |letter: &char| letter.is_alphanumeric() || *letter == '_';
        let word = position.quote.chars().skip(position.caret).take_while(is_word).count();
        let carets = "^".repeat(word.max(1));
        // Writing to a `String` cannot fail.
        let _ = write!(
            report,
            "\n{gutter}--> {position}\n{gutter} |\n{number} | {}\n{gutter} | {indent}{carets}",
            quote.trim_end()
        );
    } else if let Some(Place { file, line, .. }) = error.trail.first()
        && Path::new(file).is_file()
    {
        // NVRTC does not say which `#include` led to one of the toolkit's headers.
        let _ = write!(report, "\n --> {file}:{line}");
    }
    for note in &error.notes {
        let _ = write!(report, "\n{gutter} = note: {}", wording::plain(note));
    }
    if let Some(advice) = wording::advice(error.notes.iter().copied().chain([error.message])) {
        let _ = write!(report, "\n{gutter} = help: {advice}");
    }
    report
}
