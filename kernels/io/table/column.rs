//! A column that has been read.

use std::collections::HashSet;

use super::bins::Bins;
use super::{MAX_CLASSES, cell, room};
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
    pub(super) fn new(position: usize, name: Option<String>, values: Values) -> Result<Self> {
        let kind = values.kind(name.as_deref().unwrap_or_default())?;
        Ok(Self { position, name, kind, values })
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
    /// values, and at least two. Missing values follow, as one more class.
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
                    .map_or_else(|| Bins::quantiles(look_up(numbers, codes), bins), Ok)?;
                let classes: Vec<_> = numbers.iter().map(|&number| bins.class(number)).collect();
                room::collect(look_up(&classes, codes))
            }
            Values::Numbers(values) => {
                let bins = Bins::distinct(values, bins)
                    .map_or_else(|| Bins::quantiles(values.iter().copied(), bins), Ok)?;
                room::collect(values.iter().map(|&value| bins.class(value)))
            }
            Values::Text { codes, .. } => room::collect(codes.iter().copied()),
            Values::Identifiers | Values::TooManyClasses => refuse(format!(
                "{} has more than the limit of {MAX_CLASSES} distinct texts",
                label()
            )),
            Values::Ignored => refuse(format!("{} is ignored, and was not read", label())),
        }
    }

    /// A note for a column that may as well hold identifiers: a data frame's index, or whole
    /// numbers that never repeat. `is_corner` says that the header's names start after it.
    pub(super) fn doubt(&self, is_corner: bool) -> Result<Option<String>> {
        let note = |sign| {
            let label = label(self.position, self.name());
            Ok(Some(format!("{label} {sign}; if it holds identifiers, give it to option `ignore`")))
        };
        let numbers = match (&self.values, self.kind) {
            (_, ColumnKind::Numbers | ColumnKind::Text)
                if is_corner || self.name().is_some_and(names_a_former_index) =>
            {
                return note("is headed as the row labels of a data frame are");
            }
            (Values::Coded { codes, numbers }, ColumnKind::Numbers)
                if codes.len() == numbers.len() =>
            {
                numbers
            }
            (Values::Numbers(numbers), ColumnKind::Numbers) => numbers,
            _ => return Ok(None),
        };
        match sorted_whole_numbers(numbers)? {
            Some(_) if numbers.is_sorted() => note("rises with every row"),
            Some(_) if numbers.len() >= MIN_DOUBTFUL => note("never repeats a number"),
            _ => Ok(None),
        }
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
    fn kind(&self, name: &str) -> Result<ColumnKind> {
        let is_issued = |sorted| names_identifiers(name) || are_issued(sorted);
        Ok(match self {
            Self::Coded { codes, numbers } if codes.len() > numbers.len() => ColumnKind::Numbers,
            Self::Coded { numbers, .. } | Self::Numbers(numbers) => {
                let identifiers = sorted_whole_numbers(numbers)?.is_some_and(is_issued);
                if identifiers { ColumnKind::Identifiers } else { ColumnKind::Numbers }
            }
            Self::Text { codes, distinct } => {
                let present = codes.iter().filter(|&&code| usize::from(code) < *distinct).count();
                let identifiers = are_identifiers(*distinct, present);
                if identifiers { ColumnKind::Identifiers } else { ColumnKind::Text }
            }
            Self::Identifiers => ColumnKind::Identifiers,
            Self::TooManyClasses => ColumnKind::TooManyClasses,
            Self::Ignored => ColumnKind::Ignored,
        })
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
fn sorted_whole_numbers(values: &[f64]) -> Result<Option<Vec<f64>>> {
    if values.len() < MIN_IDENTIFIERS || values.iter().any(|value| value.fract() != 0.0) {
        return Ok(None);
    }
    // Measurements repeat early as a rule, which spares them the sort.
    let mut seen = HashSet::new();
    if !values.iter().take(4096).all(|value| seen.insert(value.to_bits())) {
        return Ok(None);
    }
    let mut sorted = room::collect(values.iter().copied())?;
    sorted.sort_unstable_by(f64::total_cmp);
    Ok(sorted.is_sorted_by(|a, b| a < b).then_some(sorted))
}

/// Whether distinct numbers lie too regularly for measurements, which would have met by chance.
///
/// Among `n` independent draws, the smallest gap is about the usual one divided by `n`. The chance
/// that it is 32 times that is about 2⁻³².
fn are_issued(mut sorted: Vec<f64>) -> bool {
    let count = sorted.len();
    (1..count).rev().for_each(|at| sorted[at] -= sorted[at - 1]);
    let gaps = &mut sorted[1..];
    gaps.sort_unstable_by(f64::total_cmp);
    let (smallest, median) = (gaps[0], gaps[gaps.len() / 2]);
    gaps.last() == Some(&smallest) || 32.0 * median <= smallest * count as f64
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

/// Whether a name is one that pandas or R gives to the labels of rows, when it makes them a column.
fn names_a_former_index(name: &str) -> bool {
    ["index", "level_0", "...1"].contains(&name) || name.starts_with("Unnamed: 0")
}

fn look_up<T: Copy>(table: &[T], codes: &[u8]) -> impl Iterator<Item = T> {
    codes.iter().map(|&code| table[usize::from(code)])
}
