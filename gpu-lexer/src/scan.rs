//! Finds where each token starts and ends.

use std::ops::Range;

/// The prefixes of raw strings.
const RAW: [&str; 5] = ["R", "LR", "uR", "UR", "u8R"];
/// The most characters between a raw string's quote and its parenthesis.
const LONGEST_DELIMITER: usize = 16;

/// Yields the range of each token, and skips comments and the joints of continued lines.
pub(crate) struct Scanner<'a> {
    source: &'a str,
    at: usize,
    /// Whether a `#` opens a directive. Within one it is only a mark.
    has_directives: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, at: 0, has_directives: true }
    }

    pub fn within_directive(directive: &'a str) -> Self {
        Self { source: directive, at: 0, has_directives: false }
    }
}

impl Iterator for Scanner<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let rest = self.source[self.at..].trim_start();
            let start = self.source.len() - rest.len();
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'#', ..] if self.has_directives => (directive_length(rest), true),
                [b'/', b'/' | b'*', ..] | [b'\\', b'\n' | b'\r', ..] => (length(rest), false),
                _ => (length(rest), true),
            };
            self.at = start + length;
            if is_token {
                return Some(start..self.at);
            }
        }
    }
}

pub(crate) fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The length of the token, comment or joint with which `text` starts.
fn length(text: &str) -> usize {
    let run = |belongs: fn(char) -> bool| text.find(|it| !belongs(it)).unwrap_or(text.len());
    match text.as_bytes() {
        [b'/', b'/', ..] => quoted_length(text, '\n'),
        [b'/', b'*', ..] => length_through(text, 2, "*/"),
        [b'\\', b'\n', ..] => 2,
        [b'\\', b'\r', b'\n', ..] => 3,
        [quote @ (b'"' | b'\''), ..] => quoted_length(text, char::from(*quote)),
        [b'0'..=b'9', ..] => run(|letter| is_letter(letter) || matches!(letter, '.' | '\'')),
        _ => match run(is_letter) {
            0 => text.chars().next().map_or(0, char::len_utf8),
            word => raw_string_length(text, word).unwrap_or(word),
        },
    }
}

fn length_through(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
}

/// The length of the raw string that `text` starts with, if its first `word` bytes open one.
fn raw_string_length(text: &str, word: usize) -> Option<usize> {
    let rest = text[word..].strip_prefix('"').filter(|_| RAW.contains(&&text[..word]))?;
    let delimiter = rest.bytes().take(LONGEST_DELIMITER + 1).position(|byte| byte == b'(')?;
    Some(length_through(text, word + 1, &format!("){}\"", &rest[..delimiter])))
}

/// The length up to and with the closing `quote`, or else up to the end of the line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        match letter {
            '\r' => {}
            _ if escaped => escaped = false,
            '\n' => return at,
            _ if letter == quote => return at + 1,
            _ => escaped = letter == '\\',
        }
    }
    text.len()
}

fn directive_length(text: &str) -> usize {
    let mut end = 1;
    while end < text.len() && text.as_bytes()[end] != b'\n' {
        end += length(&text[end..]);
    }
    end
}
