//! Streams a file as batches of rows of equal width, whatever its encoding and dialect.

use std::io::Read;
use std::ops::Range;

use super::dialect::{Decimals, Form, Sample, starts_comment};
use super::header::{Heading, is_one_column};
use super::names::Names;
use super::split::{BLANKS, MAX_CELLS, Position, Span, UNSPLIT, split_record};
use super::votes::FirstRow;
use super::window::Window;
use super::{MAX_COLUMNS, cell, malformed, room};
use crate::Result;

/// Ends a batch early where short rows are padded to a great width.
const BATCH_CELLS: usize = 1 << 20;

/// The rows of data in a file.
pub struct Rows<'a> {
    pub decimals: Decimals,
    pub notes: Vec<String>,
    /// The number of rows that were handed out.
    pub count: usize,
    window: Window<'a>,
    has_names: bool,
    /// The row whose repeat is still to be reported.
    header: Option<FirstRow>,
    separator: u8,
    width: usize,
    least_width: usize,
    limit: Option<usize>,
    drops_comments: bool,
    keeps_empty_rows: bool,
    cells: Vec<Span>,
    lines: Vec<u64>,
    /// The line and the width of each row of empty cells since the last row of data.
    gap: Vec<(u64, usize)>,
    /// How many such rows were dropped from between rows of data, and the line of the first.
    dropped: Option<(usize, u64)>,
    /// The first row that starts with `Total`, with the gap above it, and its line.
    total: Option<(Range<usize>, u64)>,
}

impl<'a> Rows<'a> {
    /// Works out the file's form and its columns' names, and moves to its first row of data.
    pub fn open(source: impl Read + 'a, form: Form<'_>) -> Result<(Self, Names)> {
        let mut window = Window::open(source, form.encoding)?;
        window.skip_lines(form.skip)?;
        window.fill_sample()?;
        let mut separator = form.separator;
        // Excel's own way to name the separator.
        if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] = *window.rest() {
            separator = separator.or(Some(named));
            window.skip_lines(1)?;
        }
        let sample = match separator {
            Some(separator) => Sample::new(window.text(), window.at, separator)?,
            None => match Sample::guess(window.text(), window.at)? {
                guess if is_one_column(&guess, form)? => {
                    Sample::new(window.text(), window.at, UNSPLIT)?
                }
                guess => guess,
            },
        };
        let Sample { separator, width, .. } = sample;
        if width > MAX_COLUMNS {
            let message =
                format!("there are {width} columns or more, and the limit is {MAX_COLUMNS}");
            return Err(malformed(message));
        }
        let Heading { names, records, notes, header } = Heading::read(&sample, form)?;
        let least_width = sample.least_width();
        let (top, data) = sample.records.split_at(records);
        let decimals = Decimals::new(form.decimal, data, separator);
        window.at = top.last().map_or(window.at, |last| last.end);
        let rows = Self {
            decimals,
            notes,
            count: 0,
            window,
            has_names: names.is_some(),
            header,
            separator,
            width,
            least_width,
            limit: form.rows,
            // An ignored column may hold any text.
            drops_comments: form.allows_late_comments && !form.expects_words,
            keeps_empty_rows: form.keeps_empty_rows,
            cells: Vec::new(),
            lines: Vec::new(),
            gap: Vec::new(),
            dropped: None,
            total: None,
        };
        Ok((rows, names.unwrap_or_else(|| Names::blank(width))))
    }

    /// The width, less the nameless columns that separators at the ends of the first lines leave.
    pub fn filled_width(&self) -> usize {
        self.least_width
    }

    /// The next rows, or `None` after the last. A file with no rows is an error.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        self.cells.clear();
        self.lines.clear();
        while Some(self.count) != self.limit
            && !self.window.is_done()
            && self.cells.len() < BATCH_CELLS
        {
            room::reserve(&mut self.cells, self.window.rest().len().min(MAX_CELLS))?;
            let (at, first) = (self.window.at, self.cells.len());
            match split_record(self.window.text(), at, self.separator, &mut self.cells) {
                Some(next) if self.drops_comments && starts_comment(self.window.rest()) => {
                    self.window.at = next;
                    self.cells.truncate(first);
                }
                Some(next) => {
                    self.window.at = next;
                    self.admit(first, at)?;
                }
                None if self.lines.is_empty() => self.window.advance()?,
                None => break,
            }
        }
        if self.lines.is_empty() {
            self.window.drop_passed()?;
            self.notes.extend(self.window.misfit.take());
            self.notes.extend(self.dropped.take().map(|(count, line)| match count {
                1 => format!("dropped the row of empty cells on line {line}"),
                _ => format!("dropped {count} rows of empty cells, the first on line {line}"),
            }));
            return self.check_end().map(|()| None);
        }
        let (text, width) = (self.window.text(), self.width);
        Ok(Some(Batch { text, cells: &self.cells, lines: &self.lines, width }))
    }

    /// Keeps the record whose cells start at `first` as a row, or sets it aside if it is empty.
    #[inline]
    fn admit(&mut self, first: usize, Position { offset, line }: Position) -> Result<()> {
        let cells = &self.cells[first..];
        if cells.iter().all(Span::is_empty) {
            let text = self.window.text()[offset..self.window.at.offset].trim_ascii();
            // Tabs are separators if there are enough of them for a row.
            let is_blank = text.is_empty() && cells.len() < self.least_width.max(2);
            // `""` is how a lone column spells a missing value, so it is data wherever it stands.
            if is_blank || (cells.len(), self.width) != (1, 1) {
                if !is_blank && self.count > 0 {
                    room::reserve(&mut self.gap, 1)?;
                    self.gap.push((line, cells.len()));
                }
                self.cells.truncate(first);
                return Ok(());
            }
        }
        if cells.len() < self.least_width || !cells.iter().skip(self.width).all(Span::is_empty) {
            return Err(self.ragged(cells, line));
        }
        if let Some(header) = &self.header
            && line > header.line
            && header.is_repeated_by(cells.iter().map(|cell| cell.of(self.window.text())))
        {
            let (above, count) = (header.line, self.count);
            if header.is_certain {
                return Err(malformed(format!(
                    "line {line} repeats the header on line {above}, as in files that were joined; \
                     remove it, set option `rows` to {count} to stop above it, or turn option \
                     `header` off if both lines are data"
                )));
            }
            self.notes.push(format!(
                "line {line} repeats line {above} and was read as data; remove it if it is a header"
            ));
            self.header = None;
        }
        let is_total = |word: &[u8]| cells[0].of(self.window.text()).eq_ignore_ascii_case(word);
        if is_total(b"total") || is_total(b"totals") || is_total(b"grand total") {
            let gap = if self.keeps_empty_rows { self.gap.len() } else { 0 };
            self.total.get_or_insert((self.count..self.count + gap + 1, line));
        }
        if !self.gap.is_empty() {
            self.close_gap(first)?;
        }
        self.push(line)
    }

    /// Makes a row of the cells that follow the last row, unless that was the last one wanted.
    #[inline]
    fn push(&mut self, line: u64) -> Result<()> {
        if Some(self.count) != self.limit {
            room::reserve(&mut self.lines, 1)?;
            self.lines.push(line);
            self.count += 1;
        }
        let length = self.lines.len() * self.width;
        let padding = length.saturating_sub(self.cells.len());
        room::reserve(&mut self.cells, padding)?;
        self.cells.resize(length, Span::default());
        Ok(())
    }

    /// Keeps or drops the rows of empty cells above the record whose cells start at `first`.
    #[cold]
    fn close_gap(&mut self, first: usize) -> Result<()> {
        let gap = std::mem::take(&mut self.gap);
        if !self.keeps_empty_rows {
            self.dropped.get_or_insert((0, gap[0].0)).0 += gap.len();
            return Ok(());
        }
        let record = room::collect(self.cells.drain(first..))?;
        for (line, width) in gap {
            if width < self.least_width {
                return Err(self.ragged(&vec![Span::default(); width], line));
            }
            self.push(line)?;
        }
        room::reserve(&mut self.cells, record.len())?;
        self.cells.extend(record);
        Ok(())
    }

    #[cold]
    fn ragged(&self, cells: &[Span], line: u64) -> crate::Error {
        let (found, width, start) = (cells.len(), self.width, cells[0].of(self.window.text()));
        let separator = match self.separator {
            BLANKS => "spaces".to_owned(),
            b'\t' => "tabs".to_owned(),
            other => cell::quote([other]),
        };
        let other_fix = match self.count {
            0 if !self.has_names => format!("option `skip` to {line} if it is a title"),
            0 => "option `separator` if the cells are split wrongly".to_owned(),
            count => format!("option `rows` to {count} if the table ends above it"),
        };
        malformed(format!(
            "line {line}, which starts with {}, has {found} cell{} where the table has {width}, \
             separated by {separator}; mend the line, or set {other_fix}",
            cell::quote(start),
            if found == 1 { "" } else { "s" },
        ))
    }

    fn check_end(&self) -> Result<()> {
        match (self.count, self.total.clone()) {
            (0, _) if self.has_names => Err(malformed("there is a header, but no rows")),
            (0, _) => Err(malformed("there are no rows")),
            (count, Some((Range { start: row, end }, line)))
                if row > 0 && end == count && self.limit.is_none() =>
            {
                Err(malformed(format!(
                    "line {line} looks like a row of totals; set option `rows` to {row} to leave \
                     it out, or to {count} to keep it"
                )))
            }
            _ => Ok(()),
        }
    }
}

/// Some consecutive rows.
pub struct Batch<'a> {
    text: &'a [u8],
    cells: &'a [Span],
    lines: &'a [u64],
    width: usize,
}

impl<'a> Batch<'a> {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The cells of one column, each with the line on which its row starts.
    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = (&'a [u8], u64)> {
        let rows = self.cells.chunks_exact(self.width).zip(self.lines);
        rows.map(move |(cells, &line)| (cells[column].of(self.text), line))
    }
}
