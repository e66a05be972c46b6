//! Tells titles, comments and the header from the data below them.

use std::collections::HashSet;

use super::cell::{self, is_missing_number};
use super::dialect::{Form, Record, Sample};
use super::malformed;
use super::number::{Mark, is_number, parse};
use super::split::BLANKS;
use crate::Result;

/// What stands above the data.
#[derive(Default)]
pub struct Heading {
    /// The header's cells, if there is one.
    pub names: Option<Vec<String>>,
    /// The first name as it is written, if the header starts with `# `.
    pub marked_name: Option<String>,
    /// The number of records above the data.
    pub records: usize,
    pub notes: Vec<String>,
    pub header: Option<Header>,
}

/// A row that is or may be the header, and that comes again where files were joined.
pub struct Header {
    cells: Vec<Vec<u8>>,
    pub line: u64,
    /// Whether it has a word above a column of numbers, so that a repeat cannot be data.
    pub is_certain: bool,
}

impl Header {
    fn new(record: &Record<'_>, is_certain: bool) -> Self {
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

impl Heading {
    /// Reads the top of a sample.
    pub fn read(sample: &Sample<'_>, form: Form<'_>) -> Result<Self> {
        let records = &sample.records[..];
        if form.header != Some(false) && leaves_out_row_names(sample) {
            let names = records[0].cells.iter().copied().map(cell::text);
            let names = Some([String::new()].into_iter().chain(names).collect());
            let note = "the header is one cell short, so column 0 was taken for the names of rows";
            return Ok(Self { names, records: 1, notes: vec![note.to_owned()], ..Self::default() });
        }
        let titles = (0..records.len()).take_while(|&at| is_title(sample, at)).count();
        let mut heading = Self { records: titles, ..Self::default() };
        if let Some(last) = records[..titles].last() {
            let line = last.start.line;
            heading.notes.push(format!("took the text down to line {line} for a title"));
        }
        let Some(first) = records.get(titles) else { return Ok(heading) };
        let line = first.start.line;
        let is_numeric = first.cells.iter().all(|it| is_number(it) || is_missing_number(it));
        let is_named_missing = |cell: &&[u8]| form.missing.iter().any(|it| it.as_bytes() == *cell);
        let has_header = match (form.header, verdict(sample, titles)) {
            (None, _) if first.cells.iter().all(is_named_missing) => false,
            (None, _) if is_numeric && !form.allows_numbers_as_names => false,
            (Some(answer), _) | (None, Some(answer)) => answer,
            (None, None) => {
                return Err(malformed(format!(
                    "line {line} may be a header or data; say which with option `header`"
                )));
            }
        };
        let apart = Votes::without_repeats(sample, titles);
        // Words that come in no other row may be names, unless their row is a common one.
        let may_be_header = form.header.is_none()
            && sample.width > 1
            && apart.verdict() != Some(false)
            && 3 * apart.repeats < sample.regular().count();
        if has_header || may_be_header {
            heading.header = Some(Header::new(first, has_header && apart.words_over_numbers > 0));
        }
        if !has_header {
            return Ok(heading);
        }
        let names = names(sample, first)?;
        heading.marked_name = first.is_comment.then(|| match sample.separator {
            BLANKS => format!("# {}", names.first().map_or("", String::as_str)),
            _ => cell::text(first.cells[0]),
        });
        heading.names = Some(names);
        heading.records += 1;

        let Some(second) = records.get(heading.records) else { return Ok(heading) };
        let votes = Votes::of(sample, heading.records);
        if sample.width > 1 && second.cells.iter().all(|cell| cell.iter().all(|&c| c == b'-')) {
            heading.notes.push(format!("skipped the dashes on line {}", second.start.line));
            heading.records += 1;
        } else if !form.expects_words && votes.words_over_numbers > 0 && votes.for_data() == 0 {
            return Err(malformed(format!(
                "lines {line} and {} both look like a header; remove one, set option `skip` to \
                 {line} to drop the first, or give the second's words to option `missing`",
                second.start.line
            )));
        } else if votes.new_words > 1 && votes.for_data() == 0 {
            let line = second.start.line;
            heading.notes.push(format!("read line {line} as data, though it may be a header too"));
        }
        Ok(heading)
    }
}

/// Whether a guessed separator only cuts up the numbers of a single column, such as `1,5`.
///
/// Below a line of one cell that is as likely as two columns with a title, so the options decide.
pub fn is_one_column(sample: &Sample<'_>, form: Form<'_>) -> Result<bool> {
    let is_single = |record: &Record<'_>| match form.decimal {
        _ if is_missing_number(record.text) => true,
        Some(mark) => parse(record.text, mark).is_some(),
        None => is_number(record.text),
    };
    let Some(first) = sample.records.iter().position(is_single) else { return Ok(false) };
    let (top, rows) = sample.records.split_at(first);
    let data = || rows.iter().filter(|row| !row.is_comment).take(form.rows.unwrap_or(usize::MAX));
    let is_cut = |row: &&Record<'_>| row.cells.iter().skip(1).any(|cell| !cell.is_empty());
    let Some(cut) = data().find(is_cut) else { return Ok(false) };
    if !data().all(is_single)
        || top.last().is_some_and(|above| above.cells.len() > 1)
        || !(0..first.saturating_sub(1))
            .all(|at| top[at + 1].after_empty_row || is_title(sample, at))
    {
        return Ok(false);
    }
    let may_be_header = !rows[0].after_empty_row && form.header != Some(false);
    match (top.last().filter(|above| may_be_header && !above.is_comment), form.decimal) {
        (None, mark) => Ok(mark == Some(Mark::Comma) && sample.separator == b','),
        (Some(_), Some(_)) => Ok(true),
        (Some(above), None) => Err(malformed(format!(
            "line {} may be the header of one column of numbers such as {}, or a title above \
             several columns; give the decimal mark with option `decimal` for one column, or set \
             option `separator` to {} for several",
            above.start.line,
            cell::quote(cut.text),
            if sample.separator == BLANKS { "a space" } else { "`,`" },
        ))),
    }
}

/// Whether the first record is a header as R writes it, with no cell above the names of the rows.
fn leaves_out_row_names(sample: &Sample<'_>) -> bool {
    let [header, first, ..] = &sample.records[..] else { return false };
    let is_name = |cell: &&[u8]| !cell.is_empty() && !is_number(cell);
    if header.is_comment
        || first.after_empty_row
        || header.cells.len() + 1 != sample.width
        || fits(sample, header)
        || !header.cells.iter().all(is_name)
    {
        return false;
    }
    let row_names: Vec<_> = sample.records[1..].iter().map(|row| row.cells[0]).collect();
    let is_quoted = sample.records.iter().all(|record| record.starts_with_quote);
    // One cell alone is more often a title.
    let has_several = header.cells.len() > 1;
    if row_names.iter().zip(1u32..).all(|(name, row)| *name == row.to_string().as_bytes()) {
        return is_quoted || has_several && row_names.len() > 2;
    }
    is_quoted
        && has_several
        && row_names.iter().collect::<HashSet<_>>().len() == row_names.len()
        && Votes::of(sample, 1).words_over_numbers == 0
}

/// A record's cells, without the `#` of a comment.
fn uncommented<'a>(sample: &Sample<'_>, record: &Record<'a>) -> Vec<&'a [u8]> {
    let mut cells = record.cells.clone();
    if record.is_comment && sample.separator == BLANKS {
        cells.remove(0);
    } else if record.is_comment {
        cells[0] = cells[0][1..].trim_ascii_start();
    }
    cells
}

fn names(sample: &Sample<'_>, header: &Record<'_>) -> Result<Vec<String>> {
    let mut names: Vec<_> = uncommented(sample, header).into_iter().map(cell::text).collect();
    if !fits(sample, header) {
        return Err(malformed(format!(
            "the header on line {0} has {1} cells, but most rows have {2}; mend it, or set option \
             `skip` to {0} to drop it",
            header.start.line,
            names.len(),
            sample.width
        )));
    }
    names.resize(sample.width, String::new());
    Ok(names)
}

/// Whether a record has the usual number of cells, give or take separators at the ends of lines.
fn fits(sample: &Sample<'_>, record: &Record<'_>) -> bool {
    let cells = uncommented(sample, record);
    match cells.get(sample.width..) {
        Some(extra) => extra.iter().all(|cell| cell.is_empty()),
        None => cells.len() >= sample.least_width(),
    }
}

fn is_title(sample: &Sample<'_>, at: usize) -> bool {
    let record = &sample.records[at];
    let Some(next) = sample.records.get(at + 1) else { return record.is_comment };
    let (first, rest) = (record.cells[0], &record.cells[1..]);
    let is_header = |at| verdict(sample, at) == Some(true);
    // In a single column, a word that recurs below another one is a class below its header.
    let is_class = || sample.width == 1 && Votes::of(sample, at + 1).repeated_words > 0;
    let above_header = || fits(sample, next) && is_header(at + 1) && !is_class();
    if record.is_comment {
        // NumPy writes the header as the last comment.
        return next.is_comment || !fits(sample, record) || !is_header(at) || above_header();
    }
    if record.cells.iter().all(|cell| is_number(cell) || is_missing_number(cell)) {
        return false;
    }
    let is_alone = rest.iter().all(|cell| cell.is_empty());
    if fits(sample, record) {
        // A spreadsheet pads a title with separators, but so is a row with missing values padded.
        let is_unique = || sample.regular().filter(|row| row.cells[0] == first).count() <= 1;
        let next_is_alone = next.cells[1..].iter().all(|cell| cell.is_empty());
        let is_set_off = next.after_empty_row || next_is_alone;
        return is_alone && is_unique() && (sample.width > 1 && is_set_off || above_header());
    }
    let is_prose = sample.separator == BLANKS && !fits(sample, next);
    is_alone || first.starts_with(b"#") || next.after_empty_row || is_prose || above_header()
}

/// Whether a record is a header, or `None` if that is unclear.
fn verdict(sample: &Sample<'_>, at: usize) -> Option<bool> {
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
struct Votes {
    words_over_numbers: usize,
    /// Words that never come again in a column whose words repeat.
    new_words: usize,
    repeated_words: usize,
    numbers: usize,
    /// Whether the record counts years, or up from 0 or 1, and the columns below do not.
    counts_up: bool,
    has_rows_below: bool,
    /// The rows below that were left out for repeating the record.
    repeats: usize,
}

impl Votes {
    fn of(sample: &Sample<'_>, at: usize) -> Self {
        Self::without(sample, at, |_| false)
    }

    fn without_repeats(sample: &Sample<'_>, at: usize) -> Self {
        let header = Header::new(&sample.records[at], false);
        Self::without(sample, at, |row| header.is_repeated_by(row.cells.iter().copied()))
    }

    fn without(sample: &Sample<'_>, at: usize, is_repeat: impl Fn(&Record<'_>) -> bool) -> Self {
        let cells = uncommented(sample, &sample.records[at]);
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

    fn for_data(&self) -> usize {
        self.repeated_words + self.numbers
    }

    /// Whether the record is a header, or `None` if that is unclear.
    fn verdict(&self) -> Option<bool> {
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
