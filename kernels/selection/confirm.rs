//! Confirms that a candidate adds to the features that were picked before it.

use std::collections::HashMap;

use super::Stage;
use super::chance::{Level, Sizes, ticks};
use super::outcome::Halt;
use super::team::Team;

/// An excess that a test all but surely confirms.
const SAFE_EXCESS: f64 = 6.0;

/// A candidate's information, given some features.
#[derive(Clone, Debug)]
pub(super) struct Gain {
    pub nats: f64,
    pub given: Vec<usize>,
}

/// The smallest of some gains, and of equals the first.
pub(super) fn least(gains: &[Gain]) -> Option<&Gain> {
    gains.iter().min_by_key(|gain| ticks(gain.nats))
}

/// The gains of a feature that need a test: the least, and the one nearest to chance if that is in
/// doubt. They differ where a given feature has so many classes that its gain is mostly bias.
pub(super) fn suspects<'a>(feature: usize, gains: &'a [Gain], sizes: Sizes) -> Vec<&'a Gain> {
    let excess = |gain: &Gain| sizes.excess(gain.nats, feature, sizes.strata(&gain.given));
    let nearest = gains.iter().min_by(|one, other| excess(one).total_cmp(&excess(other)));
    let doubtful = nearest.filter(|gain| excess(gain) < SAFE_EXCESS);
    let mut suspects: Vec<_> = least(gains).into_iter().chain(doubtful).collect();
    suspects.dedup_by_key(|gain| gain.given.clone());
    suspects
}

/// Runs permutation tests, each at most once.
pub(super) struct Judge {
    pub level: Level,
    /// For a feature and those given, the p-value if it passed.
    verdicts: HashMap<(usize, Vec<usize>), Option<f64>>,
}

impl Judge {
    pub fn new(level: Level) -> Self {
        Self { level, verdicts: HashMap::new() }
    }

    /// The p-value of a feature given some others, or `None` as soon as it cannot pass.
    ///
    /// Shuffling costs more than counting, so the features `in_line` for the same test take it now.
    pub fn test(
        &mut self,
        team: &mut Team,
        feature: usize,
        given: &[usize],
        in_line: &[usize],
    ) -> Result<Option<f64>, Halt> {
        let key = |feature: usize| (feature, given.to_vec());
        if let Some(&verdict) = self.verdicts.get(&key(feature)) {
            return Ok(verdict);
        }
        let untested = in_line.iter().filter(|&&other| !self.verdicts.contains_key(&key(other)));
        let mut running: Vec<_> =
            [&feature].into_iter().chain(untested).map(|&at| (at, 0)).collect();
        let Level { shuffles, allowed, .. } = self.level;
        let mut done = 0;
        while done < shuffles && running.first().is_some_and(|&(first, _)| first == feature) {
            team.check_in(Stage::Confirming(feature), done, shuffles)?;
            let features: Vec<_> = running.iter().map(|&(at, _)| at).collect();
            // Most failures show within a few times the shuffles that may be as informative.
            let enough = done.max(allowed + 1).saturating_mul(4);
            let end = shuffles.min(done + team.round(&features, given, enough));
            let tallies = team.shuffle(&features, given, done..end, false)?;
            for ((at, count), tally) in running.iter_mut().zip(tallies) {
                *count += tally.as_informative;
                if *count > allowed {
                    self.verdicts.insert(key(*at), None);
                }
            }
            running.retain(|&(_, count)| count <= allowed);
            done = end;
        }
        if done == shuffles {
            let passed = |(at, count)| (key(at), Some(self.level.p_value(count)));
            self.verdicts.extend(running.into_iter().map(passed));
        }
        Ok(self.verdicts[&key(feature)])
    }
}
