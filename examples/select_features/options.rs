//! The command line.

use std::path::PathBuf;

use clap::{Parser, value_parser};
use kernelsmith::Error;
use kernelsmith::table::Reader;

use crate::generated;

const READING: &str = "Reading the file (needed only where it is ambiguous)";

/// Ranks the columns of a table by their mutual information with a target.
#[derive(Debug, Parser)]
#[command(name = "select_features")]
pub struct Options {
    /// A table of delimited text. Without one, a generated table is used.
    #[arg(requires = "target")]
    pub file: Option<PathBuf>,
    /// The column to explain: a name in the header, or a number from 0.
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Columns with more distinct numbers than this are cut into this many quantiles.
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u8).range(2..))]
    pub bins: u8,
    /// The number of shuffles of the target behind each p-value.
    #[arg(long, default_value_t = 1000)]
    pub permutations: usize,
    /// Picks the shuffles. One seed gives the same p-values on every device.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Prints JSON instead of a table.
    #[arg(long)]
    pub json: bool,

    /// The character between cells, `tab`, or `space` for any run of blanks.
    #[arg(long, help_heading = READING, value_parser = separator)]
    separator: Option<char>,
    /// The decimal mark: `.` or `,`.
    #[arg(long, help_heading = READING, value_name = "MARK")]
    decimal: Option<char>,
    /// Whether the first row names the columns.
    #[arg(long, help_heading = READING, value_name = "yes|no", value_parser = yes_or_no)]
    header: Option<bool>,
    /// Passes over this many lines at the top.
    #[arg(long, help_heading = READING, value_name = "LINES", default_value_t = 0)]
    skip: usize,
    /// Reads only this many rows of data.
    #[arg(long, help_heading = READING)]
    rows: Option<usize>,
    /// One more spelling of a missing value. May repeat.
    #[arg(long, help_heading = READING, value_name = "VALUE", allow_negative_numbers = true)]
    missing: Vec<String>,
    /// Reads a column as text, even if it holds numbers. May repeat.
    #[arg(long, help_heading = READING, value_name = "COLUMN")]
    text: Vec<String>,
    /// Leaves a column out. May repeat.
    #[arg(long, help_heading = READING, value_name = "COLUMN")]
    ignore: Vec<String>,
}

impl Options {
    pub fn target(&self) -> &str {
        self.target.as_deref().unwrap_or(generated::TARGET)
    }

    pub fn reader(&self) -> Reader {
        let is_named = self.target().trim().parse::<usize>().is_err();
        let header = self.header.or(is_named.then_some(true));
        let mut reader = Reader::new().skip(self.skip);
        reader = self.separator.into_iter().fold(reader, Reader::separator);
        reader = self.decimal.into_iter().fold(reader, Reader::decimal);
        reader = header.into_iter().fold(reader, Reader::header);
        reader = self.rows.into_iter().fold(reader, Reader::rows);
        reader = self.missing.iter().fold(reader, Reader::missing);
        reader = self.text.iter().fold(reader, Reader::text);
        self.ignore.iter().fold(reader, Reader::ignore)
    }
}

/// An error's message, with the reader's options spelt as the flags of the same names.
pub fn with_flags(error: &Error) -> String {
    error.to_string().replace("option `", "`--")
}

fn separator(word: &str) -> Result<char, &'static str> {
    match word {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => word.parse().map_err(|_| "expected one character, `tab` or `space`"),
    }
}

fn yes_or_no(word: &str) -> Result<bool, &'static str> {
    match word {
        "yes" | "true" => Ok(true),
        "no" | "false" => Ok(false),
        _ => Err("expected `yes` or `no`"),
    }
}
