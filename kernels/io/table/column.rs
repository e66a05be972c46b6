//! A column that has been read.

use std::collections::HashSet;

use super::bins::Bins;
use super::{MAX_CLASSES, cell};
use crate::{Error, ErrorKind, Result};

/// Among fewer values than this, it means nothing that they all differ.
const MIN_IDENTIFIERS: usize = 16;
/// Among this many whole numbers, it is worth a note that they all differ.
const MIN_DOUBTFUL: usize = 100;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnKind {
    /// Numbers and missing values.
    Numbers,
    /// Words and missing values.
    Text,
    /// A name for each row: texts that hardly repeat, or whole numbers that all differ and are
    /// closely spaced or under a name such as `id`. They seem to explain any target, and predict
    /// nothing.
    Identifiers,
    /// Over 256 distinct texts that are not identifiers. They were not kept.
    TooManyClasses,
    /// Nothing, because the column was given to [`Reader::ignore`](super::Reader::ignore).
    Ignored,
}

#[derive(Clone)]
pub enum Values {
    /// Row `k` holds `numbers[codes[k]]`.
    Coded {
        codes: Vec<u8>,
        numbers: Vec<f64>,
    },
    Numbers(Vec<f64>),
    /// The codes from `distinct` on are missing values.
    Text {
        codes: Vec<u8>,
        distinct: usize,
    },
    /// Too many texts to keep.
    Identifiers,
    TooManyClasses,
    Ignored,
}

/// One column of a [`Table`](super::Table). It takes a byte a row, or eight for varied numbers.
#[derive(Clone)]
pub struct Column {
    position: usize,
    name: Option<String>,
    kind: ColumnKind,
    values: Values,
}

impl Column {
    pub(super) fn new(position: usize, name: Option<String>, values: Values) -> Self {
        let kind = values.kind(name.as_deref().unwrap_or_default());
        Self { position, name, kind, values }
    }

    /// The column's cell in the header, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// What the column holds.
    pub fn kind(&self) -> ColumnKind {
        self.kind
    }

    /// The class of each row, counted from 0 with no gaps.
    ///
    /// Each distinct text or number is a class, in sorted order. More than `bins` distinct numbers
    /// are cut at their quantiles instead, into at most `bins` classes that never part equal
    /// values. Missing values follow, as one more class.
    ///
    /// Fails unless `bins` is from 2 to 255, and for a column that is ignored or has more than 256
    /// distinct texts.
    pub fn classes(&self, bins: usize) -> Result<Vec<u8>> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Argument, message));
        let Some(bins) = u8::try_from(bins).ok().filter(|&bins| bins >= 2) else {
            return refuse(format!("the number of bins must be from 2 to 255, not {bins}"));
        };
        let label = || label(self.position, self.name());
        match &self.values {
            Values::Coded { codes, numbers } => {
                let bins = Bins::distinct(numbers, bins)
                    .unwrap_or_else(|| Bins::quantiles(look_up(numbers, codes), bins));
                let classes: Vec<_> = numbers.iter().map(|&number| bins.class(number)).collect();
                Ok(look_up(&classes, codes).collect())
            }
            Values::Numbers(values) => {
                let bins = Bins::distinct(values, bins)
                    .unwrap_or_else(|| Bins::quantiles(values.iter().copied(), bins));
                Ok(values.iter().map(|&value| bins.class(value)).collect())
            }
            Values::Text { codes, .. } => Ok(codes.clone()),
            Values::Identifiers | Values::TooManyClasses => refuse(format!(
                "{} has more than the limit of {MAX_CLASSES} distinct texts",
                label()
            )),
            Values::Ignored => refuse(format!("{} is ignored, and was not read", label())),
        }
    }

    /// A note for numbers that may as well be identifiers: whole ones that never repeat.
    pub(super) fn doubt(&self) -> Option<String> {
        let numbers = match &self.values {
            Values::Coded { codes, numbers } if codes.len() == numbers.len() => {
                &look_up(numbers, codes).collect()
            }
            Values::Numbers(numbers) => numbers,
            _ => return None,
        };
        if self.kind != ColumnKind::Numbers || distinct_whole_numbers(numbers).is_none() {
            return None;
        }
        let sign = match numbers.is_sorted() {
            true => "rises with every row",
            false if numbers.len() >= MIN_DOUBTFUL => "never repeats a number",
            false => return None,
        };
        let label = label(self.position, self.name());
        Some(format!("{label} {sign}; if it holds identifiers, give it to option `ignore`"))
    }

    /// Whether this is only what a separator at the end of each line leaves.
    pub(super) fn is_blank(&self) -> bool {
        let is_empty = matches!(&self.values, Values::Coded { numbers, .. }
            if numbers.iter().all(|number| number.is_nan()));
        is_empty && self.name.is_none()
    }
}

impl std::fmt::Debug for Column {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Column");
        fields.field("name", &self.name).field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl Values {
    fn kind(&self, name: &str) -> ColumnKind {
        let numbers = match self {
            Self::Coded { codes, numbers } if codes.len() > numbers.len() => {
                return ColumnKind::Numbers;
            }
            Self::Coded { numbers, .. } | Self::Numbers(numbers) => numbers,
            Self::Text { codes, distinct } => {
                let present = codes.iter().filter(|&&code| usize::from(code) < *distinct).count();
                let identifiers = are_identifiers(*distinct, present);
                return if identifiers { ColumnKind::Identifiers } else { ColumnKind::Text };
            }
            Self::Identifiers => return ColumnKind::Identifiers,
            Self::TooManyClasses => return ColumnKind::TooManyClasses,
            Self::Ignored => return ColumnKind::Ignored,
        };
        match distinct_whole_numbers(numbers) {
            Some(sorted) if names_identifiers(name) || are_issued(&sorted) => {
                ColumnKind::Identifiers
            }
            _ => ColumnKind::Numbers,
        }
    }
}

/// How messages call a column.
pub fn label(position: usize, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("column {position} ({})", cell::quote(name)),
        None => format!("column {position}"),
    }
}

/// Whether `present` texts, of which `distinct` differ, are names of rows. A few may repeat.
pub fn are_identifiers(distinct: usize, present: usize) -> bool {
    distinct >= MIN_IDENTIFIERS && present <= distinct + distinct / 20
}

/// The values in order, if they are many and whole, and all differ.
fn distinct_whole_numbers(values: &[f64]) -> Option<Vec<f64>> {
    if values.len() < MIN_IDENTIFIERS || values.iter().any(|value| value.fract() != 0.0) {
        return None;
    }
    // Measurements repeat early as a rule, which spares them the sort.
    let mut seen = HashSet::new();
    if !values.iter().take(4096).all(|value| seen.insert(value.to_bits())) {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.is_sorted_by(|a, b| a < b).then_some(sorted)
}

/// Whether distinct numbers lie too regularly for measurements, which would have met by chance.
///
/// Among `n` independent draws, the smallest gap is about the usual one divided by `n`. The chance
/// that it is 32 times that is about 2⁻³².
fn are_issued(sorted: &[f64]) -> bool {
    let mut gaps: Vec<_> = sorted.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    let (smallest, median) = (gaps[0], gaps[gaps.len() / 2]);
    gaps.last() == Some(&smallest) || 32.0 * median <= smallest * sorted.len() as f64
}

/// Whether the last word of a name, as in `order_id` or `PassengerNo`, stands for an identifier.
fn names_identifiers(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    ["id", "no", "nr", "key", "index", "serial"].into_iter().any(|word| {
        let Some((start, end)) = name.split_at_checked(name.len().saturating_sub(word.len()))
        else {
            return false;
        };
        let is_capital = |c: char| c.is_uppercase();
        let starts_word = match start.chars().next_back().filter(|c| c.is_alphabetic()) {
            None => true,
            Some(last) => {
                end.starts_with(is_capital) && !(is_capital(last) && end.ends_with(is_capital))
            }
        };
        starts_word && end.eq_ignore_ascii_case(word)
    })
}

fn look_up<T: Copy>(table: &[T], codes: &[u8]) -> impl Iterator<Item = T> {
    codes.iter().map(|&code| table[usize::from(code)])
}
