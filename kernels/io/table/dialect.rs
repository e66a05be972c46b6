//! Works out a table's separator and decimal mark from its first lines.

use std::collections::BTreeMap;

use encoding_rs::Encoding;

use super::cell::is_missing_number;
use super::number::{Mark, Spelling, is_number, spelling};
use super::split::{BLANKS, MAX_CELLS, Position, split_record};
use super::{COLUMN_BYTES, room};
use crate::Result;

/// Of equals the last wins, which is the one that is rarest inside cells.
const SEPARATORS: [u8; 4] = *b"|,;\t";

/// The user's word on the form of a file. `None` leaves the matter to be worked out.
#[derive(Clone, Copy, Debug)]
pub struct Form<'a> {
    pub encoding: Option<&'static Encoding>,
    pub separator: Option<u8>,
    pub decimal: Option<Mark>,
    pub header: Option<bool>,
    pub skip: usize,
    pub rows: Option<usize>,
    /// The user's own spellings of a missing value.
    pub missing: &'a [String],
    /// Whether the user has accounted for words among numbers.
    pub expects_words: bool,
    /// Whether a first row of numbers may be a header.
    pub allows_numbers_as_names: bool,
    /// Whether a line that starts with `# ` is a comment even below the first row of data.
    pub allows_late_comments: bool,
    /// Whether a row of empty cells between rows of data is one of missing values.
    pub keeps_empty_rows: bool,
}

/// One record among the first of a file.
pub struct Record<'a> {
    pub start: Position,
    pub end: Position,
    /// The whole record, without the blanks around it.
    pub text: &'a [u8],
    pub cells: Vec<&'a [u8]>,
    pub after_empty_row: bool,
    /// Whether the line starts with `# `, or is a lone `#`.
    pub is_comment: bool,
    pub starts_with_quote: bool,
}

pub fn starts_comment(line: &[u8]) -> bool {
    matches!(line, [b'#', b' ' | b'\r' | b'\n', ..])
}

/// The first records of a file, without the empty ones.
pub struct Sample<'a> {
    pub separator: u8,
    pub records: Vec<Record<'a>>,
    /// The most common number of cells, or 0 if there is no record.
    pub width: usize,
}

impl<'a> Sample<'a> {
    const RECORDS: usize = 500;

    /// Splits the start of `text` at a known separator.
    pub fn new(text: &'a [u8], mut at: Position, separator: u8) -> Result<Self> {
        let (mut records, mut spans, mut after_empty_row) = (Vec::new(), Vec::new(), false);
        room::reserve(&mut spans, text.len().min(MAX_CELLS))?;
        while records.len() < Self::RECORDS
            && let Some(next) = split_record(text, at, separator, &mut spans)
        {
            let cells = room::collect(spans.drain(..).map(|span| span.of(text)))?;
            let is_empty = cells.iter().all(|cell| cell.is_empty());
            if !is_empty {
                let is_comment = starts_comment(&text[at.offset..]);
                let (start, starts_with_quote) = (at, text[at.offset] == b'"');
                records.push(Record {
                    start,
                    end: next,
                    text: text[at.offset..next.offset].trim_ascii(),
                    cells,
                    after_empty_row,
                    is_comment,
                    starts_with_quote,
                });
            }
            (at, after_empty_row) = (next, is_empty);
        }
        let mut counts = BTreeMap::new();
        for record in &records {
            *counts.entry(record.cells.len()).or_insert(0) += usize::from(!record.is_comment);
        }
        let width = counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |most| most.0);
        // Judging a record takes copies of its cells.
        let work = |record: &Record<'_>| COLUMN_BYTES * record.cells.len() + 4 * record.text.len();
        room::ensure(records.iter().map(work).max().unwrap_or(0))?;
        Ok(Self { separator, records, width })
    }

    /// Splits the start of `text` at the separator that gives the most regular table.
    pub fn guess(text: &'a [u8], at: Position) -> Result<Self> {
        let rank = |it: &Self| (it.percent_regular(), it.splits_cleanly(), it.percent_numbers());
        let mut best: Option<Self> = None;
        for separator in SEPARATORS {
            let sample = Self::new(text, at, separator)?;
            if sample.width > 1 && best.as_ref().is_none_or(|best| rank(&sample) >= rank(best)) {
                best = Some(sample);
            }
        }
        let blanks = Self::new(text, at, BLANKS)?;
        match best {
            Some(best) if blanks.width < 2 || !best.yields_to(&blanks) => Ok(best),
            _ if blanks.width > 1 => Ok(blanks),
            _ => Self::new(text, at, b','),
        }
    }

    /// Whether runs of blanks split the text better than this sample's separator.
    fn yields_to(&self, blanks: &Self) -> bool {
        let score = |sample: &Self| (sample.percent_regular(), sample.percent_numbers());
        if self.separator != b'\t' {
            // Text is full of spaces, so they only beat commas that all lie in numbers: `pear 1,5`.
            let cells = blanks.records.iter().flat_map(|record| &record.cells);
            return cells.filter(|cell| cell.contains(&self.separator)).all(|cell| is_number(cell))
                && score(blanks) > score(self);
        }
        // Tabs that give every row one width part cells, and an empty cell or a space is meant.
        // They are mere blanks where they line up columns, or stand beside spaces between numbers.
        let rows = self.records.iter().skip_while(|record| record.cells.len() == 1);
        let mut rows = rows.filter(|record| !record.is_comment);
        let has_gap = |row: &Record<'_>| row.cells.iter().rev().skip(1).any(|it| it.is_empty());
        let keeps_gaps = rows.clone().any(has_gap) && rows.all(|row| row.cells.len() == self.width);
        match blanks.percent_numbers() == 100 && self.percent_numbers() < 100 {
            true => score(blanks) > score(self),
            false => blanks.percent_regular() > self.percent_regular() && !keeps_gaps,
        }
    }

    /// Whether no other separator is left in the last records, but for the comma of a number.
    fn splits_cleanly(&self) -> bool {
        let is_mixed =
            |cell: &[u8]| cell.iter().any(|it| *it != self.separator && SEPARATORS.contains(it));
        self.last_cells().all(|cell| !is_mixed(cell) || is_number(cell))
    }

    /// The records that have the usual number of cells.
    pub fn regular(&self) -> impl DoubleEndedIterator<Item = &Record<'a>> {
        self.records.iter().filter(|record| !record.is_comment && record.cells.len() == self.width)
    }

    /// A record's cells, without the `#` of a comment.
    pub fn uncommented(&self, record: &Record<'a>) -> Vec<&'a [u8]> {
        let mut cells = record.cells.clone();
        if record.is_comment && self.separator == BLANKS {
            cells.remove(0);
        } else if record.is_comment {
            cells[0] = cells[0][1..].trim_ascii_start();
        }
        cells
    }

    /// The width, less the empty columns that separators at the ends of lines leave.
    pub fn least_width(&self) -> usize {
        let last_filled = |row: &Record<'_>| row.cells.iter().rposition(|cell| !cell.is_empty());
        self.regular().filter_map(last_filled).max().map_or(0, |last| last + 1)
    }

    fn percent_regular(&self) -> usize {
        let all = self.records.iter().filter(|record| !record.is_comment).count();
        100 * self.regular().count() / all.max(1)
    }

    /// The cells of the last records, which are the least likely to be a header.
    fn last_cells(&self) -> impl Iterator<Item = &'a [u8]> {
        let last = self.regular().rev().take((self.regular().count() / 2).clamp(1, 8));
        last.flat_map(|record| record.cells.iter().copied())
    }

    /// The share of numbers among those of them that hold a value.
    fn percent_numbers(&self) -> usize {
        let values = || self.last_cells().filter(|cell| !is_missing_number(cell));
        (100 * values().filter(|cell| is_number(cell)).count())
            .checked_div(values().count())
            .unwrap_or(100)
    }
}

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Debug)]
pub struct Decimals {
    /// The user's choice.
    given: Option<Mark>,
    /// The mark that the first rows need, if they agree.
    seen: Option<Mark>,
    separator: u8,
}

impl Decimals {
    pub fn new(given: Option<Mark>, rows: &[Record<'_>], separator: u8) -> Self {
        let cells = rows.iter().flat_map(|record| &record.cells).take(20_000);
        let marked = cells.filter(|cell| cell.contains(&b'.') || cell.contains(&b','));
        let mut marks = marked.filter_map(|cell| match spelling(cell) {
            Spelling::Needs(mark) => Some(mark),
            _ => None,
        });
        let seen = marks.next().filter(|&first| marks.all(|mark| mark == first));
        Self { given, seen, separator }
    }

    /// The mark for the cells of one column, or `None` if it makes no difference to them.
    ///
    /// The `Err` is the position of a cell that could be either of two numbers.
    pub fn settle(&self, cells: &[&[u8]]) -> Result<Option<Mark>, usize> {
        if self.given.is_some() {
            return Ok(self.given);
        }
        let (mut ambiguous, mut has_plain) = (None, false);
        for (at, cell) in cells.iter().enumerate() {
            match spelling(cell) {
                Spelling::Needs(mark) => return Ok(Some(mark)),
                Spelling::Ambiguous => ambiguous = ambiguous.or(Some(at)),
                Spelling::Plain => has_plain = true,
                Spelling::Word => {}
            }
        }
        let Some(at) = ambiguous else { return Ok(None) };
        // `987` beside `1.234` hints at grouped thousands, in the files that may have them.
        match (cells[at].contains(&b'.'), self.separator, has_plain) {
            _ if self.seen.is_some() => Ok(self.seen),
            (true, b',' | BLANKS, _) | (true, _, false) => Ok(Some(Mark::Point)),
            (false, b';', false) => Ok(Some(Mark::Comma)),
            _ => Err(at),
        }
    }
}
