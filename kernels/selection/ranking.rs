//! Tests every feature by itself, and against the best of all of them under each shuffle.
//!
//! The best of many features of noise passes a test of its own. So a feature is also compared with
//! the largest excess that any feature has under a shuffle, which is Westfall and Young's max-T.
//! An excess is a strength less that feature's mean, which the first shuffles estimate.

use super::Stage;
use super::chance::{Level, PILOT_SHUFFLES, Sizes};
use super::outcome::Halt;
use super::team::Team;
use crate::{Result, Significance};

/// Excesses closer than this are a tie.
const TIE: f64 = 1e-6;

pub(super) struct Ranking {
    pub alone: Vec<Significance>,
    level: Level,
    /// How many shuffles have been run, and how many of them the p-values are to rest on.
    done: usize,
    wanted: usize,
    /// Each feature's strengths under the pilot shuffles, in all.
    pilot_sums: Vec<f64>,
    /// For each feature, the later shuffles under which some excess reached its own.
    outdone: Vec<usize>,
}

impl Ranking {
    pub fn new(team: &mut Team, level: Level) -> Result<Self> {
        let count = team.sizes.classes.len();
        let untested =
            |information| Significance { information, p_value: 1.0, ..Default::default() };
        Ok(Self {
            alone: team.gains(0..count, &[])?.into_iter().map(untested).collect(),
            level,
            done: 0,
            wanted: team.settings.shuffles,
            pilot_sums: vec![0.0; count],
            outdone: vec![0; count],
        })
    }

    /// The shuffles that the p-values rest on so far.
    pub fn shuffles(&self) -> usize {
        self.done.min(self.wanted)
    }

    /// Whether a feature stands out from the best of as many shuffled ones, if that is known yet.
    /// A strong one is known early, so that picks need not wait for the whole ranking.
    pub fn stands_out(&self, feature: usize, sizes: Sizes) -> Option<bool> {
        let margin = self.level.margin(self.alone.len());
        if self.done >= PILOT_SHUFFLES && self.excess(feature, sizes) >= margin {
            return Some(true);
        }
        (self.done == self.total()).then(|| self.outdone[feature] <= self.level.allowed)
    }

    /// Runs the pilot shuffles, or else all that remain.
    pub fn advance(&mut self, team: &mut Team) -> Result<(), Halt> {
        self.run_to(if self.done < PILOT_SHUFFLES { PILOT_SHUFFLES } else { self.total() }, team)
    }

    /// Runs the shuffles that the p-values still lack.
    pub fn finish(&mut self, team: &mut Team) -> Result<(), Halt> {
        self.run_to(self.wanted, team)
    }

    fn total(&self) -> usize {
        PILOT_SHUFFLES + self.level.shuffles
    }

    fn centre(&self, feature: usize) -> f64 {
        self.pilot_sums[feature] / PILOT_SHUFFLES as f64
    }

    fn excess(&self, feature: usize, sizes: Sizes) -> f64 {
        sizes.strength(self.alone[feature].information) - self.centre(feature)
    }

    fn run_to(&mut self, goal: usize, team: &mut Team) -> Result<(), Halt> {
        let features: Vec<_> = (0..self.alone.len()).collect();
        let (round, sizes) = (team.round(&features, &[], goal), team.sizes);
        while self.done < goal {
            team.check_in(Stage::Ranking, self.done, self.total())?;
            // No round crosses a point at which the use of the shuffles changes.
            let turns = [PILOT_SHUFFLES, self.wanted].into_iter().filter(|&turn| turn > self.done);
            let numbers = self.done..turns.fold(goal.min(self.done + round), usize::min);
            let tallies = team.shuffle(&features, &[], numbers.clone(), true)?;
            let nulls = tallies.iter().map(|tally| &tally.null[..]);
            if numbers.end <= PILOT_SHUFFLES {
                for (sum, null) in self.pilot_sums.iter_mut().zip(nulls) {
                    *sum = null.iter().fold(*sum, |sum, &nats| sum + sizes.strength(nats));
                }
            } else {
                self.compare_with_best(nulls, numbers.len(), sizes);
            }
            if numbers.end <= self.wanted {
                for (feature, tally) in self.alone.iter_mut().zip(tallies) {
                    feature.as_informative += tally.as_informative;
                    feature.p_value =
                        (1 + feature.as_informative) as f64 / (1 + numbers.end) as f64;
                    if team.settings.keep_null {
                        feature.null.extend(tally.null);
                    }
                }
            }
            self.done = numbers.end;
        }
        Ok(())
    }

    fn compare_with_best<'a>(
        &mut self,
        nulls: impl Iterator<Item = &'a [f64]>,
        shuffles: usize,
        sizes: Sizes,
    ) {
        let mut best = vec![f64::NEG_INFINITY; shuffles];
        for (feature, null) in nulls.enumerate() {
            let centre = self.centre(feature);
            for (best, &nats) in best.iter_mut().zip(null) {
                *best = best.max(sizes.strength(nats) - centre);
            }
        }
        best.sort_unstable_by(f64::total_cmp);
        for feature in 0..self.alone.len() {
            let own = self.excess(feature, sizes);
            self.outdone[feature] += shuffles - best.partition_point(|&best| best + TIE < own);
        }
    }
}
