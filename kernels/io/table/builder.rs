//! Gathers the cells of one column, and decides whether they are numbers or text.
//!
//! A column starts as one byte a cell, which points into a dictionary. What the cells mean is
//! decided from the dictionary alone, at the end or once a byte is too small.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::column::{Values, are_identifiers};
use super::dialect::Decimals;
use super::dictionary::{Dictionary, Entry};
use super::number::{self, Mark};
use super::{MAX_CLASSES, cell, malformed, room};
use crate::{Error, Result};

/// With up to this many distinct numbers, a word among them is one more class: `2`, `3`, `5+`.
const FEW_NUMBERS: usize = 10;
/// A column is taken for identifiers once it has this many texts, with hardly a repeat.
const CERTAIN_IDENTIFIERS: usize = 1 << 14;

/// How the cells of one column are read.
pub struct Rules<'a> {
    /// The column, as messages call it.
    pub label: String,
    pub is_text: bool,
    pub decimals: Decimals,
    /// The user's own spellings of a missing value.
    pub missing: &'a [String],
    /// Texts that only look like a missing value.
    pub keep: &'a [String],
}

/// A column that is being read.
pub struct Builder<'a> {
    rules: Rules<'a>,
    state: State,
}

enum State {
    Coded {
        dictionary: Dictionary,
        codes: Vec<u8>,
    },
    /// Missing values are NaN. The mark is unknown while no cell has depended on it.
    Numbers {
        values: Vec<f64>,
        mark: Option<Mark>,
    },
    /// Too many texts for classes, which so far may be identifiers.
    Crowded {
        dictionary: Dictionary,
        present: usize,
    },
    Done(Values),
}

impl<'a> Builder<'a> {
    pub fn new(rules: Rules<'a>, is_ignored: bool) -> Self {
        let state = match is_ignored {
            true => State::Done(Values::Ignored),
            false => State::Coded { dictionary: Dictionary::new(), codes: Vec::new() },
        };
        Self { rules, state }
    }

    /// Adds cells, each with its line.
    pub fn extend<'c>(
        &mut self,
        mut cells: impl ExactSizeIterator<Item = (&'c [u8], u64)>,
    ) -> Result<()> {
        let rules = &self.rules;
        if let State::Coded { dictionary, codes } = &mut self.state {
            room::reserve(codes, cells.len())?;
            for (cell, line) in cells.by_ref() {
                let Ok(code) = u8::try_from(dictionary.code(cell, line)?) else {
                    let dictionary = std::mem::replace(dictionary, Dictionary::new());
                    self.state = rules.outgrow(dictionary, codes)?;
                    break;
                };
                codes.push(code);
            }
        }
        match &mut self.state {
            State::Numbers { values, mark } => {
                room::reserve(values, cells.len())?;
                for (cell, line) in cells {
                    values.push(rules.number(cell, line, mark)?);
                }
            }
            State::Crowded { dictionary, present } => {
                for (cell, line) in cells.filter(|(cell, _)| !rules.is_missing(cell)) {
                    dictionary.code(cell, line)?;
                    *present += 1;
                }
                let distinct = dictionary.entries().len();
                if !are_identifiers(distinct, *present) {
                    self.state = State::Done(Values::TooManyClasses);
                } else if distinct >= CERTAIN_IDENTIFIERS {
                    self.state = State::Done(Values::Identifiers);
                }
            }
            State::Coded { .. } | State::Done(_) => {}
        }
        Ok(())
    }

    /// The column's values. What looks like a slip of the pen is added to `notes`.
    pub fn finish(self, notes: &mut Vec<String>) -> Result<Values> {
        Ok(match self.state {
            State::Coded { dictionary, mut codes } => {
                codes.shrink_to_fit();
                match self.rules.as_numbers(dictionary.entries(), &codes)? {
                    Some((numbers, _)) => Values::Coded { codes, numbers },
                    None => self.rules.as_text(dictionary.entries(), codes, notes),
                }
            }
            State::Numbers { mut values, .. } => {
                values.shrink_to_fit();
                Values::Numbers(values)
            }
            State::Crowded { .. } => Values::Identifiers,
            State::Done(values) => values,
        })
    }
}

/// The value of each entry, and the mark by which they were read.
type Numbers = (Vec<f64>, Option<Mark>);

impl Rules<'_> {
    #[inline]
    pub fn is_named_missing(&self, cell: &[u8]) -> bool {
        self.missing.iter().any(|word| word.as_bytes() == cell)
    }

    fn is_missing(&self, cell: &[u8]) -> bool {
        self.is_named_missing(cell)
            || cell::is_missing(cell) && !self.keep.iter().any(|word| word.as_bytes() == cell)
    }

    /// The cell as a number, NaN if it is missing, or `None` if it is a word.
    #[inline]
    fn value(&self, cell: &[u8], mark: Option<Mark>) -> Option<f64> {
        if self.is_named_missing(cell) {
            return Some(f64::NAN);
        }
        let missing = || cell::is_missing_number(cell).then_some(f64::NAN);
        number::parse(cell, mark.unwrap_or(Mark::Point)).or_else(missing)
    }

    /// Reads a cell of a column that is known to hold numbers.
    #[inline]
    pub fn number(&self, cell: &[u8], line: u64, mark: &mut Option<Mark>) -> Result<f64> {
        if mark.is_none() && cell.iter().any(|byte| matches!(byte, b'.' | b',')) {
            // The cells so far were all plain, as `0` is.
            *mark = self.decimals.settle(&[b"0", cell]).map_err(|_| self.ambiguous(cell, line))?;
        }
        self.value(cell, *mark).ok_or_else(|| self.not_a_number(cell, line))
    }

    /// Reads the entries as numbers, or gives `None` if the column is text.
    fn as_numbers(&self, entries: &[Entry], codes: &[u8]) -> Result<Option<Numbers>> {
        // Weighing the entries, as numbers or as text, takes copies of them.
        room::ensure(4 * entries.iter().map(|entry| entry.cell.len()).sum::<usize>())?;
        if self.is_text {
            return Ok(None);
        }
        let cells: Vec<_> = entries.iter().map(|entry| &*entry.cell).collect();
        let mark = self.decimals.settle(&cells);
        let values: Vec<_> =
            cells.iter().map(|cell| self.value(cell, mark.unwrap_or(None))).collect();
        if number::are_rounded_together(cells.iter().copied().zip(values.iter().copied())) {
            return Ok(None);
        }
        let is_kept = |cell: &&[u8]| cell::is_missing(cell) && !self.is_missing(cell);
        if cells.iter().any(is_kept) && cells.iter().all(|cell| cell::is_missing(cell)) {
            return Ok(None);
        }
        let Some(word) = values.iter().position(Option::is_none) else {
            let mark = mark.map_err(|at| self.ambiguous(cells[at], entries[at].line))?;
            return Ok(Some((values.into_iter().flatten().collect(), mark)));
        };
        let is_word = |at: usize| values[at].is_none() && !number::is_decorated(cells[at]);
        let words: Vec<_> = (0..cells.len()).map(is_word).collect();
        let missing = values.iter().flatten().filter(|value| value.is_nan()).count();
        let numbers = words.iter().filter(|&&is_word| !is_word).count() - missing;
        let word_rows = || codes.iter().filter(|&&code| words[usize::from(code)]).count();
        match numbers > FEW_NUMBERS && 10 * word_rows() < codes.len() {
            true => Err(self.not_a_number(cells[word], entries[word].line)),
            false => Ok(None),
        }
    }

    /// Numbers the texts in sorted order, with missing values last.
    fn as_text(&self, entries: &[Entry], mut codes: Vec<u8>, notes: &mut Vec<String>) -> Values {
        let key = |entry: &Entry| match cell::text(&entry.cell) {
            text if self.is_missing(text.as_bytes()) => (true, String::new()),
            text => (false, text),
        };
        let keys: Vec<_> = entries.iter().map(key).collect();
        let mut sorted = keys.clone();
        sorted.sort_unstable();
        sorted.dedup();
        let classes: Vec<_> =
            keys.iter().map(|key| sorted.partition_point(|other| other < key) as u8).collect();
        codes.iter_mut().for_each(|code| *code = classes[usize::from(*code)]);

        let texts = sorted.iter().filter(|(is_missing, _)| !is_missing).map(|(_, text)| text);
        let mut spellings = HashMap::new();
        let twins = texts.clone().filter(|text| text.len() > 1).find_map(|text| {
            let plain: String = text.trim_end_matches('.').nfkc().collect();
            Some((spellings.insert(plain.to_lowercase(), text)?, text))
        });
        if let Some((one, other)) = twins {
            let (one, other) = (cell::quote(one), cell::quote(other));
            notes.push(format!("{} has both {one} and {other}, as two classes", self.label));
        }
        let mut missing = entries.iter().map(|it| &*it.cell).filter(|cell| self.is_missing(cell));
        if missing.clone().count() > 1 && missing.any(|cell| cell == b"NA") {
            notes.push(format!(
                "{} has both `NA` and another missing value, as one class; if `NA` is a code, give \
                 it to option `keep`",
                self.label
            ));
        }
        Values::Text { codes, distinct: texts.count() }
    }

    /// The state that follows when the last entry of the dictionary does not fit in a byte.
    #[cold]
    fn outgrow(&self, dictionary: Dictionary, codes: &[u8]) -> Result<State> {
        let entries = dictionary.entries();
        let rows = codes.iter().map(|&code| usize::from(code)).chain([MAX_CLASSES]);
        if let Some((numbers, mark)) = self.as_numbers(entries, codes)? {
            return Ok(State::Numbers {
                values: room::collect(rows.map(|code| numbers[code]))?,
                mark,
            });
        }
        let present = rows.filter(|&code| !self.is_missing(&entries[code].cell)).count();
        Ok(State::Crowded { dictionary, present })
    }

    #[cold]
    pub fn ambiguous(&self, cell: &[u8], line: u64) -> Error {
        malformed(format!(
            "line {line}: {} in {} may have a decimal mark or grouped thousands; give the decimal \
             mark with option `decimal`",
            cell::quote(cell),
            self.label
        ))
    }

    #[cold]
    fn not_a_number(&self, cell: &[u8], line: u64) -> Error {
        let (label, found) = (&self.label, cell::quote(cell));
        let cause = match number::is_number(cell) {
            true => "has another decimal mark",
            false => "is not a plain number",
        };
        malformed(format!(
            "line {line}: {label} holds numbers, but {found} {cause}; mend it, give that value to \
             option `missing`, or give the column to option `text` or option `ignore`"
        ))
    }
}
