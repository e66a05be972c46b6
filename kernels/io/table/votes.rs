//! Judges whether one record is a header, by how its cells compare with the rows below it.

use std::collections::HashMap;

use super::cell::is_missing_number;
use super::dialect::{Record, Sample};
use super::number::{Mark, is_nearly_number, is_number, is_spoilt_number, parse};

/// How far two even steps differ once their ends are rounded to a few digits.
const STEP_TOLERANCE: f64 = 1e-4;

/// A row that is or may be the header, and that comes again where files were joined.
pub struct FirstRow {
    cells: Vec<Vec<u8>>,
    pub line: u64,
    /// Whether it has a word above a column of numbers, so that a repeat cannot be data.
    pub is_certain: bool,
}

impl FirstRow {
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
    /// Whether the words over numbers may all be numbers with a slip of the pen, as `1.5x`.
    are_slips: bool,
    /// The chance that a row of data has the new words, by the share of words below that come
    /// once (Good and Turing's estimate).
    chance_of_new_words: f64,
    /// The same with the record's own words counted, so that few rows are little evidence.
    chance_at_most: f64,
    has_rows_below: bool,
    /// The rows below that were left out for repeating the record.
    pub repeats: usize,
}

impl Votes {
    pub fn of(sample: &Sample<'_>, at: usize) -> Self {
        Self::without(sample, at, |_| false)
    }

    pub fn without_repeats(sample: &Sample<'_>, at: usize) -> Self {
        let header = FirstRow::new(&sample.records[at], false);
        Self::without(sample, at, |row| header.is_repeated_by(row.cells.iter().copied()))
    }

    fn without(sample: &Sample<'_>, at: usize, is_repeat: impl Fn(&Record<'_>) -> bool) -> Self {
        let cells = sample.uncommented(&sample.records[at]);
        let line = sample.records[at].start.line;
        let below = sample.regular().filter(|record| record.start.line > line);
        let (repeats, below): (Vec<_>, Vec<_>) = below.partition(|record| is_repeat(record));
        let (has_rows_below, repeats) = (!below.is_empty(), repeats.len());
        let mut votes = Self {
            has_rows_below,
            repeats,
            chance_of_new_words: 1.0,
            chance_at_most: 1.0,
            ..Self::default()
        };
        let (mut numbers, mut new_numbers, mut names) = (Vec::new(), 0, Vec::new());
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
                names.push(cell);
            } else if !values.is_empty() {
                let mut counts = HashMap::new();
                values.iter().for_each(|value| *counts.entry(value).or_insert(0) += 1);
                if counts.len() <= values.len() / 2 {
                    let once = counts.values().filter(|&&count| count == 1).count();
                    votes.new_words += 1;
                    votes.chance_of_new_words *= once as f64 / values.len() as f64;
                    votes.chance_at_most *= (once + 1) as f64 / (values.len() + 1) as f64;
                }
            }
        }
        votes.words_over_numbers = names.len();
        votes.are_slips = match names[..] {
            [] => false,
            [only] => is_spoilt_number(only) || is_nearly_number(only),
            _ => names.iter().all(|name| is_spoilt_number(name)),
        };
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

    /// Whether only new words speak for a header, and a row of data may well have them.
    pub fn has_little_for_a_header(&self) -> bool {
        const UNLIKELY: f64 = 0.02;
        self.words_over_numbers == 0 && self.chance_at_most > UNLIKELY
    }

    /// Whether the record is a header, or `None` if that is unclear.
    pub fn verdict(&self) -> Option<bool> {
        const LIKELY: f64 = 0.1;
        let for_header = self.words_over_numbers + self.new_words;
        let may_be_data =
            (self.words_over_numbers == 0 || self.are_slips) && self.chance_of_new_words >= LIKELY;
        match (for_header, self.for_data()) {
            (0, 0) => (!self.has_rows_below).then_some(true),
            (_, 0) => (!may_be_data).then_some(true),
            (0, _) => (!self.counts_up).then_some(false),
            _ if self.counts_up && self.repeated_words == 0 => Some(true),
            (_, for_data) if self.words_over_numbers > for_data && !may_be_data => Some(true),
            (_, for_data) if self.words_over_numbers == 0 && for_data > for_header => Some(false),
            _ => None,
        }
    }
}

/// Whether a record reads as the names that pandas gives to columns by default, 0, 1, 2 and so on,
/// or as years: `Some(true)` if the rows below are unlike it, and `Some(false)` if it may as well be
/// one of them.
pub fn numbers_the_columns(sample: &Sample<'_>, at: usize) -> Option<bool> {
    let record = &sample.records[at];
    let cells = record.cells.get(..sample.least_width())?;
    let below = || sample.regular().filter(|row| row.start.line > record.start.line);
    let column = |at: usize| below().map(move |row| row.cells[at]);
    let whole = |cell: &[u8]| str::from_utf8(cell).ok()?.parse::<i128>().ok();
    let counts_from = |first: i128, cells: &mut dyn Iterator<Item = &[u8]>| {
        cells.zip(first..).all(|(cell, next)| cell == next.to_string().as_bytes())
    };

    // Above the labels of the rows stands nothing, or their name.
    let (corner, names) = cells.split_at(cells.iter().position(|cell| is_number(cell))?);
    let is_label = |(at, name): (usize, &&[u8])| column(at).all(|it| it != *name && !it.is_empty());
    if below().next().is_none() || !corner.iter().enumerate().all(is_label) {
        return None;
    }
    let has_empty_corner = corner.first().is_some_and(|cell| cell.is_empty());
    if has_empty_corner
        && below().count() > 1
        && counts_from(0, &mut column(0))
        && names.iter().all(|name| whole(name).is_some())
    {
        return Some(true);
    }
    let first = whole(names[0])?;
    let are_years = (1900..=2100).contains(&first) && names.len() > 1;
    if first != 0 && !are_years || !counts_from(first, &mut names.iter().copied()) {
        return None;
    }
    // An axis such as 0, 0.1, 0.2 starts in the record itself.
    let is_axis = |at: usize| {
        let value = |cell| parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma));
        let start: Option<Vec<_>> =
            [cells[at]].into_iter().chain(column(at)).take(3).map(value).collect();
        matches!(start.as_deref(), Some(&[a, b, c])
            if (b - a).fract() != 0.0 && ((c - b) / (b - a) - 1.0).abs() < STEP_TOLERANCE)
    };
    if corner.is_empty() && (0..cells.len()).any(is_axis) {
        return None;
    }
    let has_no_integer = |at| column(at).all(|cell| whole(cell).is_none());
    Some(has_empty_corner || (corner.len()..cells.len()).any(has_no_integer))
}
