//! The arithmetic of telling a gain from chance.
//!
//! Gains are compared across tables of different sizes by their *strength*, √(2 · rows · nats).
//! With no dependence it is nearly a chi variable, whose mean grows with the table but whose
//! spread stays under 0.71.

use crate::{Error, ErrorKind, Result};

/// Smaller gains, in nats, end a selection.
pub(super) const MIN_GAIN: f64 = 1e-5;
/// So many failures in a row end a search.
pub(super) const MAX_REJECTIONS: usize = 10;
/// The shuffles that estimate a mean strength, to about 0.09.
pub(super) const PILOT_SHUFFLES: usize = 64;

const MAX_CONFIDENCE: f64 = 0.999_999;

/// A gain as a whole number of 2⁻⁴⁰ nats, so that last bits seldom part gains that are equal.
pub(super) fn ticks(nats: f64) -> u64 {
    (nats * (1u64 << 40) as f64).round() as u64
}

/// The dimensions of a table.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Sizes<'a> {
    pub rows: usize,
    pub classes: &'a [usize],
    pub target_classes: usize,
}

impl Sizes<'_> {
    pub fn strength(self, nats: f64) -> f64 {
        (2.0 * self.rows as f64 * nats).sqrt()
    }

    pub fn mean_strength(self, nats: &[f64]) -> f64 {
        nats.iter().map(|&nats| self.strength(nats)).sum::<f64>() / nats.len() as f64
    }

    /// The most classes that merging these features can give.
    pub fn strata(self, given: &[usize]) -> usize {
        given.iter().map(|&at| self.classes[at]).product::<usize>().min(self.rows)
    }

    /// The most cells in the table that tests a feature.
    pub fn cells(self, feature: usize, given: &[usize]) -> usize {
        self.classes[feature].saturating_mul(self.target_classes).saturating_mul(self.strata(given))
    }

    /// About how far a gain stands above chance, if `strata` tables with no empty line add up to
    /// it. It only decides what to test.
    pub fn excess(self, nats: f64, feature: usize, strata: usize) -> f64 {
        let freedom = (self.classes[feature] - 1) * (self.target_classes - 1);
        self.strength(nats) - (freedom as f64 * strata as f64).sqrt()
    }
}

/// What a test must show.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    risk: f64,
    /// Enough for the smallest p-value to pass.
    pub shuffles: usize,
    /// A test passes if no more shuffles than this are as informative.
    pub allowed: usize,
}

impl Level {
    pub fn new(confidence: f64, shuffles: usize) -> Result<Self> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Argument, message));
        if !(0.0..=MAX_CONFIDENCE).contains(&confidence) {
            return refuse(format!(
                "option `confidence` must be from 0 to {MAX_CONFIDENCE}, not {confidence}"
            ));
        }
        if shuffles > i32::MAX as usize {
            return refuse(format!("{shuffles} shuffles are over the limit of {}", i32::MAX));
        }
        // In billionths, 1 − 0.9 is exactly a tenth.
        const WHOLE: u64 = 1_000_000_000;
        let risk = ((1.0 - confidence) * WHOLE as f64).round() as u64;
        let draws = WHOLE.div_ceil(risk).max(shuffles as u64 + 1);
        Ok(Self {
            risk: risk as f64 / WHOLE as f64,
            shuffles: draws as usize - 1,
            allowed: (draws * risk / WHOLE) as usize - 1,
        })
    }

    pub fn p_value(self, as_informative: usize) -> f64 {
        (1 + as_informative) as f64 / (1 + self.shuffles) as f64
    }

    /// How far above its mean a strength must be to stand out among so many candidates. A chi
    /// variable exceeds its mean by `t` with a chance of at most exp(−t²/2).
    pub fn margin(self, candidates: usize) -> f64 {
        // Counting whole bits keeps a platform's logarithm out of the result.
        let odds = (candidates.max(1) as f64 / self.risk) as u64;
        (2.0 * std::f64::consts::LN_2 * f64::from(odds.ilog2() + 1)).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_allows_exactly_the_p_values_up_to_its_risk() {
        for (confidence, asked, shuffles, allowed) in [
            (0.99, 1000, 1000, 9),
            (0.99, 999, 999, 9),
            (0.99, 998, 998, 8),
            (0.99, 0, 99, 0),
            (0.9, 9, 9, 0),
            (0.999_999, 1000, 999_999, 0),
            (0.0, 7, 7, 7),
        ] {
            let level = Level::new(confidence, asked).unwrap();
            assert_eq!([level.shuffles, level.allowed], [shuffles, allowed], "{confidence}");
        }
    }
}
