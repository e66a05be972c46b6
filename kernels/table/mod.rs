//! Reads delimited text as people save it, and turns its columns into classes.
//!
//! ```
//! use kernelsmith::table::Reader;
//!
//! let text = "Harvest\n\nfruit;weight\npear;0,5\nfig;\npear;0,25\n";
//! let table = Reader::new().read_from(text.as_bytes())?;
//! let weight = &table.columns()[table.find("weight")?];
//! assert_eq!(weight.classes(10)?, [1, 2, 0]); // The missing value has the last class.
//! # Ok::<(), kernelsmith::Error>(())
//! ```

mod array;
mod bins;
mod builder;
mod cell;
mod column;
mod dialect;
mod dictionary;
mod encoding;
mod header;
mod number;
mod reader;
mod rows;
mod split;

pub use column::{Column, ColumnKind};
pub use reader::Reader;

use crate::{Error, ErrorKind, Result};

/// The most classes that a column may have, so that a class fits in a byte.
const MAX_CLASSES: usize = 256;
/// The most columns that a table may have.
const MAX_COLUMNS: usize = 100_000;

/// Columns of equal length, made by a [`Reader`].
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    /// The first name as it is written, if the header starts with `# `.
    marked_name: Option<String>,
    rows: usize,
    notes: Vec<String>,
}

impl Table {
    /// The number of rows of data, which is at least 1.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// What the reader passed over or found suspicious, for showing to the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The position of a column, given its name or its number from 0.
    ///
    /// An exact name comes first, then a number, then a name in another letter case. If the
    /// header starts with `# `, the first name is found with or without that.
    pub fn find(&self, column: &str) -> Result<usize> {
        let names: Vec<_> = self.columns.iter().map(Column::name).collect();
        find_column(&names, self.marked_name.as_deref(), column)
    }
}

fn find_column(names: &[Option<&str>], marked_name: Option<&str>, column: &str) -> Result<usize> {
    let wanted = cell::text(column.as_bytes());
    let positions = |matches: &dyn Fn(&str) -> bool| -> Vec<usize> {
        let is_marked = marked_name.is_some_and(matches);
        (0..names.len())
            .filter(|&at| names[at].is_some_and(matches) || at == 0 && is_marked)
            .collect()
    };
    let mut found = positions(&|name| name == wanted);
    if found.is_empty() {
        found.extend(wanted.parse().ok().filter(|&at: &usize| at < names.len()));
    }
    if found.is_empty() {
        let wanted = wanted.to_lowercase();
        found = positions(&|name| name.to_lowercase() == wanted);
    }
    let message = match found[..] {
        [at] => return Ok(at),
        [first, second, ..] => {
            format!("columns {first} and {second} are both called `{wanted}`; give the number")
        }
        [] => {
            let mut known: Vec<_> = names.iter().flatten().map(cell::quote).collect();
            if known.len() > 20 {
                known.splice(20.., ["…".to_owned()]);
            }
            let known = match known.is_empty() {
                true => "there is no header".to_owned(),
                false => format!("the names are {}", known.join(", ")),
            };
            let last = names.len() - 1;
            format!("no column `{wanted}`: the numbers run from 0 to {last}, and {known}")
        }
    };
    Err(Error::new(ErrorKind::Argument, message))
}

/// The error for text that is malformed or ambiguous.
fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, message)
}
