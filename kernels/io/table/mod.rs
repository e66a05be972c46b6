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
mod names;
mod number;
mod reader;
mod room;
mod rows;
mod split;
mod votes;
mod window;

pub use column::{Column, ColumnKind};
pub use reader::Reader;

use crate::{Error, ErrorKind, Result};
use names::Names;

/// The most classes that a column may have, so that a class fits in a byte.
const MAX_CLASSES: usize = 256;
/// The most columns that a table may have.
const MAX_COLUMNS: usize = 100_000;
/// A bound on the memory for a column's name and its other small parts.
const COLUMN_BYTES: usize = 512;

/// Columns of equal length, made by a [`Reader`].
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    names: Names,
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
        self.names.find(column)
    }
}

/// The error for text that is malformed or ambiguous.
fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, message)
}
