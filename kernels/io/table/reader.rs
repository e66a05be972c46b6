//! The options of reading, and the loop that fills a table.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;

use super::builder::{Builder, Rules};
use super::column::{Column, label};
use super::dialect::Form;
use super::encoding::unreadable;
use super::number::Mark;
use super::rows::Rows;
use super::{COLUMN_BYTES, Table, room};
use crate::{Error, ErrorKind, Result};

/// Reads delimited text into a [`Table`].
///
/// It works out the encoding (UTF-8, UTF-16 or Latin-1), the separator, the decimal mark, and
/// whether there is a title or a header. Where a file is ambiguous, the error names the option
/// that settles it, which is the method of that name.
///
/// A table may have 100,000 columns and a line 16 MiB. Of a column with over 256 distinct texts,
/// only the [`ColumnKind`](super::ColumnKind) is kept.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    encoding: Option<String>,
    separator: Option<char>,
    decimal: Option<char>,
    header: Option<bool>,
    skip: usize,
    rows: Option<usize>,
    pub(super) missing: Vec<String>,
    keep: Vec<String>,
    text: Vec<String>,
    pub(super) ignore: Vec<String>,
}

impl Reader {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the file's encoding by any [label] of `encoding_rs`, such as `windows-1251` or
    /// `shift_jis`. A byte order mark overrules it.
    ///
    /// [label]: https://encoding.spec.whatwg.org/#names-and-labels
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Sets the ASCII character between cells. A space stands for any run of spaces and tabs.
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Sets the decimal mark, `.` or `,`. The other one may then group thousands.
    ///
    /// Lines such as `1,5` are then one column, unless a header or the separator says otherwise.
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// Says whether the first row, below any title, holds the names of the columns.
    pub fn header(self, present: bool) -> Self {
        Self { header: Some(present), ..self }
    }

    /// Passes over this many lines at the top of the file.
    pub fn skip(self, lines: usize) -> Self {
        Self { skip: lines, ..self }
    }

    /// Stops after this many rows of data.
    pub fn rows(self, rows: usize) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// Adds a spelling of a missing value to the usual ones, such as the empty cell, `?` and `NA`.
    pub fn missing(mut self, value: impl Into<String>) -> Self {
        self.missing.push(value.into());
        self
    }

    /// Keeps a text that looks like a missing value, such as the country `NA`, as a class of its
    /// own. Among numbers it is still missing.
    pub fn keep(mut self, value: impl Into<String>) -> Self {
        self.keep.push(value.into());
        self
    }

    /// Reads a column, given as for [`Table::find`], as text even if it holds numbers.
    pub fn text(mut self, column: impl Into<String>) -> Self {
        self.text.push(column.into());
        self
    }

    /// Leaves a column, given as for [`Table::find`], unread. The others keep their numbers.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.ignore.push(column.into());
        self
    }

    /// Reads a file. Errors start with its path.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        with_file(path.as_ref(), |file| self.fill(file))
    }

    /// Reads any stream of bytes, in one pass. It needs no buffering.
    pub fn read_from(&self, mut source: impl Read) -> Result<Table> {
        self.fill(&mut source)
    }

    // Not generic, so that it is compiled once, with this crate's optimisation.
    fn fill(&self, source: &mut dyn Read) -> Result<Table> {
        let (mut rows, mut names) = Rows::open(source, self.form()?)?;
        let mut builders = Vec::new();
        let decimals = rows.decimals;
        while let Some(batch) = rows.next_batch()? {
            if builders.is_empty() {
                room::ensure(COLUMN_BYTES * names.cells.len())?;
                let (text, ignored) = (names.find_all(&self.text)?, names.find_all(&self.ignore)?);
                builders.extend((0..names.cells.len()).map(|at| {
                    let (label, is_text) = (label(at, names.get(at)), text.contains(&at));
                    let rules = Rules {
                        label,
                        is_text,
                        decimals,
                        missing: &self.missing,
                        keep: &self.keep,
                    };
                    Builder::new(rules, ignored.contains(&at))
                }));
            }
            for (at, builder) in builders.iter_mut().enumerate() {
                builder.extend(batch.column(at))?;
            }
        }

        room::ensure(COLUMN_BYTES * builders.len())?;
        let mut columns = Vec::with_capacity(builders.len());
        for (at, builder) in builders.into_iter().enumerate() {
            let values = builder.finish(&mut rows.notes)?;
            columns.push(Column::new(at, names.get(at).map(str::to_owned), values)?);
        }
        while columns.len() > rows.filled_width().max(1)
            && columns.pop_if(|last| last.is_blank()).is_some()
        {}
        names.cells.truncate(columns.len());
        let first_named = columns.iter().position(|column| column.name().is_some());
        for (at, column) in columns.iter().enumerate() {
            rows.notes.extend(column.doubt(Some(at) < first_named)?);
        }
        Ok(Table { columns, names, rows: rows.count, notes: rows.notes })
    }

    pub(super) fn form(&self) -> Result<Form<'_>> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Argument, message));
        let encoding = self
            .encoding
            .as_ref()
            .map(|label| Encoding::for_label_no_replacement(label.as_bytes()).ok_or(label));
        let encoding = match encoding.transpose() {
            Ok(encoding) => encoding,
            Err(label) => {
                return refuse(format!(
                    "option `encoding` is {label:?}, which names none; give a label such as `utf-8`, \
                 `windows-1251`, `iso-8859-2`, `shift_jis` or `gbk`"
                ));
            }
        };
        let separator = match self.separator {
            Some(c) if !c.is_ascii() || "\"\r\n".contains(c) => {
                return refuse(format!(
                    "{c:?} cannot be the separator: it is a quote, a line end or not ASCII"
                ));
            }
            separator => separator.map(|c| c as u8),
        };
        let decimal = match self.decimal {
            None => None,
            Some('.') => Some(Mark::Point),
            Some(',') => Some(Mark::Comma),
            Some(c) => return refuse(format!("the decimal mark must be '.' or ',', not {c:?}")),
        };
        if self.rows == Some(0) {
            return refuse("the number of rows to read must be at least 1".to_owned());
        }
        let Self { header, skip, rows, .. } = *self;
        let expects_words = self.missing.len() + self.text.len() + self.ignore.len() > 0;
        Ok(Form {
            encoding,
            separator,
            decimal,
            header,
            skip,
            rows,
            missing: &self.missing,
            expects_words,
            allows_numbers_as_names: true,
            allows_late_comments: false,
            keeps_empty_rows: false,
        })
    }
}

/// Opens a file for `read`, and puts its path before any error.
pub(super) fn with_file<T>(path: &Path, read: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    (File::open(path).map_err(unreadable).and_then(|mut file| read(&mut file)))
        .map_err(|error| Error::new(error.kind(), format!("{}: {error}", path.display())))
}
