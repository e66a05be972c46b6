//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Parser, value_parser};
use kernelsmith::Error;
use kernelsmith::selection::Selector;
use kernelsmith::table::Reader;

const SELECTING: &str = "Selecting";
const READING: &str = "Reading the file (needed only where it is ambiguous)";

/// Picks the columns of a table that explain a target, and ranks all by mutual information.
#[derive(Debug, Parser)]
#[command(name = "select_features")]
#[command(group = ArgGroup::new("goal").args(["target", "labels"]).multiple(true))]
pub struct Options {
    /// A table of delimited text. Without one, a generated table is used.
    #[arg(requires = "goal")]
    pub file: Option<PathBuf>,
    /// The column to explain: a name in the header, or a number from 0.
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// Reads the target from this file, row for row. If it has several columns, add --target.
    #[arg(long, value_name = "FILE", requires = "file")]
    pub labels: Option<PathBuf>,
    /// Columns with more distinct numbers than this are cut into this many quantiles.
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u8).range(2..))]
    pub bins: u8,
    /// As --bins, for the target alone. Give 255 for classes that are numbered.
    #[arg(long, value_name = "BINS", value_parser = value_parser!(u8).range(2..))]
    pub target_bins: Option<u8>,
    /// The number of shuffles of the target behind each p-value.
    #[arg(long, default_value_t = 1000)]
    permutations: usize,
    /// Picks the shuffles. One seed gives the same picks and p-values on every device.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Prints JSON instead of a table.
    #[arg(long)]
    pub json: bool,
    /// Draws each column's information against that under the shuffles.
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    /// Splits the work over these devices, such as `cuda:0,cuda:1,cpu`, or over `all` GPUs.
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub devices: Vec<String>,

    /// A pick needs a p-value of at most 1 minus this.
    #[arg(long, help_heading = SELECTING, default_value_t = 0.99, value_parser = confidence)]
    confidence: f64,
    /// With 2, also tries every pair of columns.
    #[arg(long, help_heading = SELECTING, value_name = "1|2", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u8).range(1..=2))]
    interactions: u8,
    /// Stops at this many picks. With 0, the columns are only ranked.
    #[arg(long, help_heading = SELECTING, value_name = "COUNT")]
    max_features: Option<usize>,
    /// Stops this long after the table is read, and keeps what was found, as Ctrl-C does.
    #[arg(long, help_heading = SELECTING, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,

    /// The encoding, such as `windows-1251` or `shift_jis`, if it is not Unicode or Western.
    #[arg(long, help_heading = READING, value_name = "LABEL")]
    encoding: Option<String>,
    /// The character between cells, `tab`, or `space` for any run of blanks.
    #[arg(long, help_heading = READING, value_parser = separator)]
    separator: Option<char>,
    /// The decimal mark: `.` or `,`.
    #[arg(long, help_heading = READING, value_name = "MARK")]
    decimal: Option<char>,
    /// Whether the first row names the columns.
    #[arg(long, help_heading = READING, value_name = "yes|no", value_parser = yes_or_no)]
    pub header: Option<bool>,
    /// Passes over this many lines at the top.
    #[arg(long, help_heading = READING, value_name = "LINES", default_value_t = 0)]
    skip: usize,
    /// Reads only this many rows of data.
    #[arg(long, help_heading = READING)]
    rows: Option<usize>,
    /// One more spelling of a missing value. May repeat.
    #[arg(long, help_heading = READING, value_name = "VALUE", allow_negative_numbers = true)]
    missing: Vec<String>,
    /// A text that is no missing value, such as the country `NA`. May repeat.
    #[arg(long, help_heading = READING, value_name = "VALUE")]
    keep: Vec<String>,
    /// Reads a column as text, even if it holds numbers. May repeat.
    #[arg(long, help_heading = READING, value_name = "COLUMN")]
    text: Vec<String>,
    /// Leaves a column out. May repeat.
    #[arg(long, help_heading = READING, value_name = "COLUMN")]
    ignore: Vec<String>,
}

impl Options {
    pub fn selector<'a>(&self) -> Selector<'a> {
        Selector::new()
            .shuffles(self.permutations)
            .seed(self.seed)
            .confidence(self.confidence)
            .interactions(self.interactions.into())
            .max_features(self.max_features.unwrap_or(usize::MAX))
            .time_limit(self.time_limit.unwrap_or(Duration::MAX))
            .keep_null(self.plot.is_some())
    }

    pub fn table_reader(&self) -> Reader {
        let mut reader = self.reader(self.labels.is_none()).skip(self.skip);
        reader = self.text.iter().fold(reader, Reader::text);
        self.ignore.iter().fold(reader, Reader::ignore)
    }

    pub fn labels_reader(&self) -> Reader {
        self.reader(true)
    }

    /// The flags that both files share.
    fn reader(&self, holds_target: bool) -> Reader {
        let is_named = self.target.as_ref().is_some_and(|it| it.trim().parse::<usize>().is_err());
        let header = self.header.or((holds_target && is_named).then_some(true));
        let mut reader = Reader::new();
        reader = self.encoding.iter().fold(reader, Reader::encoding);
        reader = self.keep.iter().fold(reader, Reader::keep);
        reader = self.separator.into_iter().fold(reader, Reader::separator);
        reader = self.decimal.into_iter().fold(reader, Reader::decimal);
        reader = header.into_iter().fold(reader, Reader::header);
        reader = self.rows.into_iter().fold(reader, Reader::rows);
        self.missing.iter().fold(reader, Reader::missing)
    }
}

/// The error, with the library's options spelt as the flags of the same names.
pub fn with_flags(error: Error) -> Error {
    Error::new(error.kind(), spelt_as_flags(&error.to_string()))
}

pub fn spelt_as_flags(message: &str) -> String {
    message.replace("option `", "`--")
}

fn confidence(word: &str) -> Result<f64, &'static str> {
    let number = word.parse().ok().filter(|number| (0.0..=0.999_999).contains(number));
    number.ok_or("expected a number from 0 to 0.999999, such as 0.95")
}

fn seconds(word: &str) -> Result<Duration, &'static str> {
    let duration = word.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.ok_or("expected a number of seconds, such as 2.5")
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
