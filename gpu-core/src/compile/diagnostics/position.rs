//! From a position in a snippet's text to the position in the file that it was written in.

use crate::compile::Snippet;

/// A point in one of the user's files.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub file: &'static str,
    /// From 1; 0 if unknown.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The line, with any Rust before the literal blanked out.
    pub quote: String,
    /// The character of `quote` that is meant, from 0.
    pub caret: usize,
}

impl std::fmt::Display for Position {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            0 => formatter.write_str(self.file),
            line => write!(formatter, "{}:{line}:{}", self.file, self.column),
        }
    }
}

/// The offset in `text` of a compiler's line and byte column. Without a column, the line's first
/// word; past the end, just after the last word.
pub(crate) fn offset_of(text: &str, line: usize, column: Option<usize>) -> usize {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
    let Some(line) = lines.next().map(str::trim_end) else { return text.trim_end().len() };
    let indent = line.len() - line.trim_start().len();
    let wanted = column.map_or(indent, |column| column.saturating_sub(1).min(line.len()));
    start + (0..=wanted).rfind(|&at| line.is_char_boundary(at)).unwrap_or(0)
}

/// Where the byte at `offset` of the snippet's text was written.
pub(crate) fn locate(snippet: &Snippet, offset: usize) -> Position {
    let (line, column) = (snippet.line as usize, snippet.column.max(1) as usize);
    let spelled = spelled_offset(snippet, offset);
    let (source, at) = spelled.map_or((snippet.text, offset), |at| (snippet.literal, at));
    let start = source[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let lines_before = source[..at].matches('\n').count();
    let margin = if spelled.is_some() && lines_before == 0 { column - 1 } else { 0 };
    let caret = margin + source[start..at].chars().count();
    let quote = " ".repeat(margin) + source[start..].lines().next().unwrap_or("");
    let (line, column) = match spelled {
        Some(_) if line > 0 => (line + lines_before, caret + 1),
        // Text that another macro made has no position of its own.
        _ => (line, column),
    };
    Position { file: snippet.file, line, column, quote, caret }
}

/// The offset in the literal's spelling of `offset` in its value, if it does spell that value.
fn spelled_offset(snippet: &Snippet, offset: usize) -> Option<usize> {
    let Snippet { literal, text, .. } = *snippet;
    if literal == text {
        return Some(offset);
    }
    let (open, close) = (literal.find('"')? + 1, literal.rfind('"')?);
    let is_raw = literal.starts_with('r');
    let mut rest = literal.get(open..close)?;
    let mut value = String::with_capacity(text.len());
    let mut found = close;
    while !rest.is_empty() {
        let (character, after) = next_character(rest, is_raw)?;
        if character.is_some() && value.len() == offset {
            found = close - rest.len();
        }
        value.extend(character);
        rest = after;
    }
    (value == text).then_some(found)
}

/// Decodes one character, or one line continuation, which stands for none.
fn next_character(spelling: &str, is_raw: bool) -> Option<(Option<char>, &str)> {
    if let Some(rest) = spelling.strip_prefix("\r\n") {
        return Some((Some('\n'), rest));
    }
    let mut characters = spelling.chars();
    let first = characters.next()?;
    if is_raw || first != '\\' {
        return Some((Some(first), characters.as_str()));
    }
    let (escape, rest) = (characters.next()?, characters.as_str());
    let from_hex = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    let (character, rest) = match escape {
        '\n' | '\r' => return Some((None, rest.trim_start_matches([' ', '\t', '\n', '\r']))),
        'n' => ('\n', rest),
        'r' => ('\r', rest),
        't' => ('\t', rest),
        '0' => ('\0', rest),
        'x' => (from_hex(rest.get(..2)?)?, &rest[2..]),
        'u' => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            (from_hex(&digits.replace('_', ""))?, rest)
        }
        itself => (itself, rest),
    };
    Some((Some(character), rest))
}
