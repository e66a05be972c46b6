//! Splits text into records and cells, in place.
//!
//! The `csv` crate has no separator for a run of blanks, does not see the quote in `a, "b, c"`, and
//! takes the rest of the file as one cell after a quote that never closes.

use super::MAX_COLUMNS;

/// The separator that stands for any run of spaces and tabs.
pub const BLANKS: u8 = b' ';
/// The separator that leaves each line as one cell.
pub const UNSPLIT: u8 = b'\n';
/// The most cells that one record yields. The last then stands for all that follow it.
pub const MAX_CELLS: usize = MAX_COLUMNS + 1;

/// Where a cell lies, without the blanks and quotes around it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }
}

/// A place in the text.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub offset: usize,
    /// Counts from 1.
    pub line: u64,
}

/// Appends the cells of the record at `from`, and returns where the next record starts.
///
/// Gives `None` and appends nothing if the record's line end is not in `text`. The text must be
/// shorter than 4 GiB, and must not end between a CR and its LF.
#[inline]
pub fn split_record(
    text: &[u8],
    from: Position,
    separator: u8,
    cells: &mut Vec<Span>,
) -> Option<Position> {
    let before = cells.len();
    let next = match separator {
        BLANKS => Splitter::<true> { text, separator }.record(from, cells),
        _ => Splitter::<false> { text, separator }.record(from, cells),
    };
    if next.is_none() {
        cells.truncate(before);
    }
    next
}

/// The offset after the first line end in `text`.
pub fn line_end(text: &[u8]) -> Option<usize> {
    let at = text.iter().position(|&byte| is_line_end(byte))?;
    Some(at + if text[at..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// The number of line ends in `text`.
pub fn count_lines(text: &[u8]) -> usize {
    std::iter::successors(Some(text), |rest| Some(&rest[line_end(rest)?..])).count() - 1
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

#[derive(Clone, Copy)]
struct Splitter<'a, const RUNS: bool> {
    text: &'a [u8],
    separator: u8,
}

impl<const RUNS: bool> Splitter<'_, RUNS> {
    fn record(self, from: Position, cells: &mut Vec<Span>) -> Option<Position> {
        let (text, Position { offset: mut at, mut line }) = (self.text, from);
        let full = cells.len() + MAX_CELLS;
        loop {
            at = self.skip_blanks(at)?;
            if RUNS && is_line_end(text[at]) {
                break;
            }
            let (start, mut end);
            if text[at] == b'"'
                && let Some((closing, after)) = self.quoted(at)?
            {
                line += count_lines(&text[at..closing]) as u64;
                let inside = text[at + 1..closing].trim_ascii_start();
                start = closing - inside.len();
                end = start + inside.trim_ascii_end().len();
                at = after;
            } else {
                start = at;
                while !self.ends_cell(*text.get(at)?) {
                    at += 1;
                }
                end = at;
                while end > start && self.is_blank(text[end - 1]) {
                    end -= 1;
                }
            }
            let cell = Span { start: start as u32, end: end as u32 };
            if cells.len() < full {
                cells.push(cell);
            } else if !cell.is_empty() {
                cells[full - 1] = cell;
            }
            if is_line_end(text[at]) {
                break;
            }
            at += 1;
        }
        Some(Position { offset: at + line_end(&text[at..])?, line: line + 1 })
    }

    /// Finds the closing quote and the end of the cell that opens with the quote at `opening`.
    ///
    /// The inner `None` is a cell such as `"5" nails`, whose quotes are part of its text.
    fn quoted(self, opening: usize) -> Option<Option<(usize, usize)>> {
        let mut closing = opening + 1;
        loop {
            closing += self.text[closing..].iter().position(|&byte| byte == b'"')?;
            if *self.text.get(closing + 1)? != b'"' {
                break;
            }
            closing += 2;
        }
        let after = if RUNS { closing + 1 } else { self.skip_blanks(closing + 1)? };
        Some(self.ends_cell(self.text[after]).then_some((closing, after)))
    }

    #[inline]
    fn skip_blanks(self, mut at: usize) -> Option<usize> {
        while self.is_blank(*self.text.get(at)?) {
            at += 1;
        }
        Some(at)
    }

    #[inline]
    fn is_blank(self, byte: u8) -> bool {
        byte <= b' ' && (byte == b' ' || byte == b'\t' && self.separator != b'\t')
    }

    #[inline]
    fn ends_cell(self, byte: u8) -> bool {
        byte == self.separator || byte <= b'\r' && (is_line_end(byte) || RUNS && byte == b'\t')
    }
}
