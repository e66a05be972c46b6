//! Reads the errors out of a log of NVRTC, g++ or clang.

/// A position as a compiler reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place<'a> {
    pub file: &'a str,
    /// From 1.
    pub line: usize,
    /// In bytes, from 1.
    pub column: Option<usize>,
}

/// One error.
#[derive(Debug, Default)]
pub(super) struct Diagnostic<'a> {
    pub message: &'a str,
    /// Where it is, then the macro uses, instantiations and includes that led there.
    pub trail: Vec<Place<'a>>,
    pub notes: Vec<&'a str>,
}

/// The errors in `log`. Warnings and their notes are dropped.
pub(super) fn parse(log: &str) -> Vec<Diagnostic<'_>> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    // g++ prints the way to an error before it; the others, after.
    let mut lead_up = Vec::new();
    let mut in_error = false;
    let mut lines = log.lines();
    while let Some(line) = lines.next() {
        let included = line.trim_start().trim_start_matches("In file included ");
        if let Some(place) = included.strip_prefix("from ").and_then(include_place) {
            lead_up.push(place);
        } else if let Some((mut place, rest)) = split_place(line) {
            if let Some(message) = error_message(rest) {
                place.column = place.column.or_else(|| caret_column(lines.clone()));
                let trail = [place].into_iter().chain(lead_up.drain(..)).collect();
                errors.push(Diagnostic { message, trail, notes: details(lines.clone()) });
                in_error = true;
            } else if rest.starts_with("required ") || rest.starts_with("recursively ") {
                lead_up.push(place);
            } else if !rest.starts_with("note") {
                in_error = false;
                lead_up.clear();
            } else if let Some(error) = errors.last_mut().filter(|_| in_error) {
                if ["in expansion of", "requested here"].iter().any(|step| rest.contains(step)) {
                    error.trail.push(place);
                }
                lead_up.clear();
            }
        } else if let Some(place) = instantiation_place(line) {
            if let Some(error) = errors.last_mut().filter(|_| in_error) {
                error.trail.push(place);
            }
        } else if let Some(message) = unplaced_error(line) {
            errors.push(Diagnostic { message, ..Diagnostic::default() });
            in_error = false;
        }
    }
    errors
}

/// Splits `file(3): rest` or `file:3:14: rest`.
fn split_place(line: &str) -> Option<(Place<'_>, &str)> {
    let (head, rest) = line.split_once(": ").filter(|_| !line.starts_with(' '))?;
    let place = match head.strip_suffix(')') {
        Some(head) => {
            let (file, line) = head.rsplit_once('(')?;
            Place { file, line: line.parse().ok()?, column: None }
        }
        None => colon_place(head)?,
    };
    Some((place, rest.trim_start()))
}

/// Reads `file:3` or `file:3:14`.
fn colon_place(text: &str) -> Option<Place<'_>> {
    let (file, last) = text.rsplit_once(':')?;
    let last = last.parse().ok()?;
    let longer = file.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    Some(match longer {
        Some((file, line)) => Place { file, line, column: Some(last) },
        None => Place { file, line: last, column: None },
    })
}

fn include_place(text: &str) -> Option<Place<'_>> {
    colon_place(text.strip_suffix([':', ','])?)
}

/// Strips `error: `, `fatal error: `, `error #20-D: ` and the like.
fn error_message(rest: &str) -> Option<&str> {
    let (severity, message) = rest.split_once(": ")?;
    let severity = severity.trim_start_matches("fatal ").trim_start_matches("catastrophic ");
    severity.starts_with("error").then_some(message.trim())
}

/// NVRTC gives no column, but quotes the line, indented by two, above a caret.
fn caret_column<'a>(following: impl Iterator<Item = &'a str>) -> Option<usize> {
    let mut indented = following.take_while(|line| line.starts_with("  "));
    indented.find(|line| line.trim() == "^")?.find('^')?.checked_sub(1)
}

/// NVRTC continues a message on indented lines, up to the quoted one.
fn details<'a>(following: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let indented: Vec<_> = following.take_while(|line| line.starts_with("  ")).collect();
    let caret = indented.iter().position(|line| line.trim() == "^").unwrap_or(0);
    indented[..caret.saturating_sub(1)].iter().map(|line| line.trim()).collect()
}

/// Reads NVRTC's `instantiation of "…" at line 3 of file`.
fn instantiation_place(line: &str) -> Option<Place<'_>> {
    let (_, place) = line.rsplit_once(" at line ").filter(|_| line.starts_with("    "))?;
    // The file is left out when it is the error's own.
    let (line, file) = place.split_once(" of ").unwrap_or((place, ""));
    Some(Place { file: file.trim(), line: line.trim().parse().ok()?, column: None })
}

/// An error of the assembler, the linker or the command line.
fn unplaced_error(line: &str) -> Option<&str> {
    let summaries = ["aborted due to errors", "ld returned", "linker command failed"];
    if line.starts_with(' ') || summaries.iter().any(|summary| line.contains(summary)) {
        return None;
    }
    if let Some(at) = line.find("undefined reference") {
        return Some(&line[at..]);
    }
    let markers = ["error: ", "error   : ", "fatal   : "];
    markers.iter().find_map(|marker| Some(line.split_once(marker)?.1.trim()))
}
