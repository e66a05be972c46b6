//! Tells titles, comments and the header from the data below them.

use std::collections::HashSet;

use super::cell::{self, is_missing_number};
use super::dialect::{Form, Record, Sample};
use super::malformed;
use super::names::Names;
use super::number::{Mark, is_number, parse};
use super::split::BLANKS;
use super::votes::{FirstRow, Votes, numbers_the_columns, verdict};
use crate::{Error, Result};

/// What stands above the data.
#[derive(Default)]
pub struct Heading {
    /// The header's cells, if there is one.
    pub names: Option<Names>,
    /// The number of records above the data.
    pub records: usize,
    pub notes: Vec<String>,
    pub header: Option<FirstRow>,
}

impl Heading {
    /// Reads the top of a sample.
    pub fn read(sample: &Sample<'_>, form: Form<'_>) -> Result<Self> {
        let records = &sample.records[..];
        if form.header != Some(false) && leaves_out_row_names(sample) {
            let names = records[0].cells.iter().copied().map(cell::text);
            let cells = [String::new()].into_iter().chain(names).collect();
            let names = Some(Names { cells, marked: None });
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
        let numbered = numbers_the_columns(sample, titles);
        let has_header = match (form.header, verdict(sample, titles)) {
            (None, _) if first.cells.iter().all(is_named_missing) => false,
            (None, None | Some(false)) if numbered == Some(true) => return Err(unclear(first)),
            (None, _) if is_numeric && !form.allows_numbers_as_names => false,
            (Some(answer), _) | (None, Some(answer)) => answer,
            (None, None) => return Err(unclear(first)),
        };
        let apart = Votes::without_repeats(sample, titles);
        // Words that come in no other row may be names, unless their row is a common one.
        let may_be_header = form.header.is_none()
            && sample.width > 1
            && apart.verdict() != Some(false)
            && 3 * apart.repeats < sample.regular().count();
        if has_header || may_be_header {
            heading.header = Some(FirstRow::new(first, has_header && apart.words_over_numbers > 0));
        }
        let is_doubtful = match has_header {
            true => apart.has_little_for_a_header(),
            false => numbered.is_some() && apart.repeats == 0,
        };
        if has_header {
            heading.names = Some(names(sample, first)?);
            heading.records += 1;
            heading.check_second_row(sample, form, line)?;
        }
        if is_doubtful && form.header.is_none() {
            let (taken, other) = if has_header { ("the header", "off") } else { ("data", "on") };
            let note =
                format!("took line {line} for {taken}; if it is not, turn option `header` {other}");
            heading.notes.push(note);
        }
        Ok(heading)
    }

    /// Looks for more of the header below the one on `line`.
    fn check_second_row(&mut self, sample: &Sample<'_>, form: Form<'_>, line: u64) -> Result<()> {
        let Some(second) = sample.records.get(self.records) else { return Ok(()) };
        let votes = Votes::of(sample, self.records);
        if sample.width > 1 && second.cells.iter().all(|cell| cell.iter().all(|&c| c == b'-')) {
            self.notes.push(format!("skipped the dashes on line {}", second.start.line));
            self.records += 1;
        } else if !form.expects_words && votes.words_over_numbers > 0 && votes.for_data() == 0 {
            return Err(malformed(format!(
                "lines {line} and {} both look like a header; remove one, set option `skip` to \
                 {line} to drop the first, or give the second's words to option `missing`",
                second.start.line
            )));
        } else if votes.new_words > 1 && votes.for_data() == 0 {
            let line = second.start.line;
            self.notes.push(format!("read line {line} as data, though it may be a header too"));
        }
        Ok(())
    }
}

fn unclear(first: &Record<'_>) -> Error {
    malformed(format!(
        "line {}, which starts with {}, may be a header or data; say which with option `header`",
        first.start.line,
        cell::quote(first.text)
    ))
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

fn names(sample: &Sample<'_>, header: &Record<'_>) -> Result<Names> {
    let mut cells: Vec<_> = sample.uncommented(header).into_iter().map(cell::text).collect();
    if !fits(sample, header) {
        return Err(malformed(format!(
            "the header on line {0} has {1} cells, but most rows have {2}; mend it, or set option \
             `skip` to {0} to drop it",
            header.start.line,
            cells.len(),
            sample.width
        )));
    }
    cells.resize(sample.width, String::new());
    let marked = header.is_comment.then(|| match sample.separator {
        BLANKS => format!("# {}", cells.first().map_or("", String::as_str)),
        _ => cell::text(header.cells[0]),
    });
    Ok(Names { cells, marked })
}

/// Whether a record has the usual number of cells, give or take separators at the ends of lines.
fn fits(sample: &Sample<'_>, record: &Record<'_>) -> bool {
    let cells = sample.uncommented(record);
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
    // Nor is the last word there a header, with nothing below it to name.
    let is_last_word = sample.width == 1 && !record.is_comment && at + 2 == sample.records.len();
    let above_header = || fits(sample, next) && is_header(at + 1) && !is_class() && !is_last_word;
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
        // Several such lines are a title if they end at an empty row or a header.
        let is_padded = |at: usize| sample.records[at].cells[1..].iter().all(|it| it.is_empty());
        let is_set_off = || {
            let mut lines = at + 1..sample.records.len();
            let end = lines.clone().find(|&at| !is_padded(at)).unwrap_or(lines.end - 1);
            lines.end = end + 1;
            lines.any(|at| sample.records[at].after_empty_row)
                || end > at + 1 && (is_header(end) || is_header(end - 1))
        };
        return is_alone && is_unique() && (sample.width > 1 && is_set_off() || above_header());
    }
    let is_prose = sample.separator == BLANKS && !fits(sample, next);
    is_alone || first.starts_with(b"#") || next.after_empty_row || is_prose || above_header()
}
