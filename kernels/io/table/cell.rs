//! What the bytes of one cell say as text.

use unicode_normalization::UnicodeNormalization;

use super::encoding::decode;

/// Spellings of a missing value, in any letter case.
const MISSING: [&str; 16] = [
    "", "?", "NA", "N/A", "NaN", "-NaN", "NULL", "<NA>", "\\N", "#N/A", "#DIV/0!", "#VALUE!",
    "#REF!", "#NAME?", "#NUM!", "#NULL!",
];
/// Spellings that are a missing value among numbers, but may be a true class among words.
const NO_NUMBER: [&str; 6] = ["-", "--", "–", "—", ".", "None"];

/// The cell's text, such that cells which look alike are equal.
pub fn text(cell: &[u8]) -> String {
    let decoded = decode(cell);
    let trimmed = decoded.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    let plain = |c| match c {
        '\u{a0}' | '\u{202f}' => ' ',
        '’' => '\'',
        _ => c,
    };
    match trimmed.is_ascii() {
        true => trimmed.replace("\"\"", "\""),
        false => trimmed.replace("\"\"", "\"").nfc().map(plain).collect(),
    }
}

/// Whether the cell is a missing value in any column.
pub fn is_missing(cell: &[u8]) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether the cell is a missing value in a column of numbers.
pub fn is_missing_number(cell: &[u8]) -> bool {
    is_missing(cell) || NO_NUMBER.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// The cell between backticks, short and free of control characters, for a message.
pub fn quote(cell: impl AsRef<[u8]>) -> String {
    let whole = decode(cell.as_ref());
    let mut characters = whole.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let start: String = characters.by_ref().take(40).collect();
    format!("`{start}{}`", if characters.next().is_some() { "…" } else { "" })
}
