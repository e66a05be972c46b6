//! Judges whether one record is a header, by how its cells compare with the rows below it.

use std::collections::HashSet;

use super::cell::is_missing_number;
use super::dialect::{Record, Sample};
use super::number::is_number;

/// A row that is or may be the header, and that comes again where files were joined.
pub struct Header {
    cells: Vec<Vec<u8>>,
    pub line: u64,
    /// Whether it has a word above a column of numbers, so that a repeat cannot be data.
    pub is_certain: bool,
}

impl Header {
    pub fn new(record: &Record<'_>, is_certain: bool) -> Self {
        let cells = record.cells.iter().map(|cell| cell.to_vec()).collect();
        Self { cells, line: record.start.line, is_certain }
    }

    /// Whether a row has the same cells, give or take separators at the ends of lines.
    #[inline]
    pub fn is_repeated_by<'a>(&self, mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
        // A joined file keeps its byte order mark, which hides the quotes behind it.
        let unmarked = |cell: &'a [u8]| match cell.strip_prefix("\u{feff}".as_bytes()) {
            Some([b'"', inside @ .., b'"'] | inside) => inside,
            None => cell,
        };
        self.cells.iter().all(|name| name == unmarked(cells.next().unwrap_or_default()))
            && cells.all(<[u8]>::is_empty)
    }
}

/// Whether a record is a header, or `None` if that is unclear.
pub fn verdict(sample: &Sample<'_>, at: usize) -> Option<bool> {
    // Words above numbers are a header even if their whole row comes again, but `5+` is a class.
    let is_range = |cell: &&[u8]| matches!(cell, [b'0'..=b'9' | b'<' | b'>', ..]);
    let has_name = !sample.records[at].cells.iter().all(is_range);
    let apart = Votes::without_repeats(sample, at);
    match apart.verdict() {
        verdict if apart.repeats == 0 => verdict,
        Some(true) if has_name && apart.words_over_numbers > 0 => Some(true),
        _ => Votes::of(sample, at).verdict(),
    }
}

/// How the cells of one record compare with the columns below them.
#[derive(Default)]
pub struct Votes {
    pub words_over_numbers: usize,
    /// Words that never come again in a column whose words repeat.
    pub new_words: usize,
    pub repeated_words: usize,
    numbers: usize,
    /// Whether the record counts years, or up from 0 or 1, and the columns below do not.
    counts_up: bool,
    has_rows_below: bool,
    /// The rows below that were left out for repeating the record.
    pub repeats: usize,
}

impl Votes {
    pub fn of(sample: &Sample<'_>, at: usize) -> Self {
        Self::without(sample, at, |_| false)
    }

    pub fn without_repeats(sample: &Sample<'_>, at: usize) -> Self {
        let header = Header::new(&sample.records[at], false);
        Self::without(sample, at, |row| header.is_repeated_by(row.cells.iter().copied()))
    }

    fn without(sample: &Sample<'_>, at: usize, is_repeat: impl Fn(&Record<'_>) -> bool) -> Self {
        let cells = sample.uncommented(&sample.records[at]);
        let line = sample.records[at].start.line;
        let below = sample.regular().filter(|record| record.start.line > line);
        let (repeats, below): (Vec<_>, Vec<_>) = below.partition(|record| is_repeat(record));
        let (has_rows_below, repeats) = (!below.is_empty(), repeats.len());
        let mut votes = Self { has_rows_below, repeats, ..Self::default() };
        let (mut numbers, mut new_numbers) = (Vec::new(), 0);
        for (column, &cell) in cells.iter().enumerate().take(sample.width) {
            if is_missing_number(cell) {
                continue;
            }
            let values = below.iter().map(|record| record.cells[column]);
            let values: Vec<_> = values.filter(|value| !is_missing_number(value)).collect();
            let is_repeated = values.contains(&cell);
            // The first value is left out, since it may be a second header.
            let judged = &values[usize::from(values.len() > 1)..values.len().min(32)];
            let words = judged.iter().filter(|value| !is_number(value)).count();
            if is_number(cell) {
                numbers.push(str::from_utf8(cell).ok().and_then(|text| text.parse::<u32>().ok()));
                new_numbers += usize::from(!is_repeated);
            } else if is_repeated {
                votes.repeated_words += 1;
            } else if !judged.is_empty() && words <= judged.len() / 10 {
                votes.words_over_numbers += 1;
            } else if !values.is_empty() {
                let distinct = values.iter().collect::<HashSet<_>>().len();
                votes.new_words += usize::from(distinct <= values.len() / 2);
            }
        }
        votes.numbers = numbers.len();
        // Above small numbers few of the names are new. A long count gives them away, and so does the
        // empty corner that pandas leaves over its index.
        let has_corner = cells.first().is_some_and(|corner| corner.is_empty())
            && below.iter().all(|record| !record.cells[0].is_empty());
        let stands_out =
            (has_corner || numbers.len() >= 5) && below.iter().all(|record| record.cells != cells);
        votes.counts_up = below.len() >= 8
            && (2 * new_numbers >= numbers.len() || stands_out)
            && matches!(numbers[..], [Some(first @ (0 | 1 | 1900..=2100)), _, _, ..]
                if numbers.iter().zip(first..).all(|(&number, next)| number == Some(next)));
        votes
    }

    pub fn for_data(&self) -> usize {
        self.repeated_words + self.numbers
    }

    /// Whether the record is a header, or `None` if that is unclear.
    pub fn verdict(&self) -> Option<bool> {
        let for_header = self.words_over_numbers + self.new_words;
        match (for_header, self.for_data()) {
            (0, 0) => (!self.has_rows_below).then_some(true),
            (_, 0) => Some(true),
            (0, _) => (!self.counts_up).then_some(false),
            _ if self.counts_up && self.repeated_words == 0 => Some(true),
            (_, for_data) if self.words_over_numbers > for_data => Some(true),
            (_, for_data) if self.words_over_numbers == 0 && for_data > for_header => Some(false),
            _ => None,
        }
    }
}
