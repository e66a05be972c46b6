//! The pairs of features that say more together than apart.
//!
//! A pair's score starts as its synergy, I(a, b; target) − I(a; target) − I(b; target). It is
//! lowered to the least gain of a new member, given its partner merged with any one pick.

use std::cmp::Reverse;

use super::chance::{Level, PILOT_SHUFFLES, ticks};
use super::confirm::{Gain, Judge, least, suspects};
use super::outcome::Halt;
use super::ranking::Ranking;
use super::team::Team;
use super::{Pick, Stage};

/// The most features whose pairs are tried.
pub(super) const MAX_FEATURES: usize = 10_000;
/// The most pairs that are kept as candidates.
const MAX_PAIRS: usize = 4096;
/// No column is conditioned on a merge that makes its table larger than three columns can.
const MAX_CELLS: usize = 1 << 24;

struct Pair {
    members: [usize; 2],
    score: f64,
    /// Each member's gain given its partner, and then given its partner and each pick.
    gains: [Vec<Gain>; 2],
    /// How many picks `gains` covers.
    seen: usize,
}

#[derive(Default)]
pub(super) struct Pairs {
    /// The best comes last. A score is only an upper bound until its pair has seen every pick.
    order: Vec<Pair>,
    /// How far a gain must be above chance to stand out among all the pairs.
    margin: f64,
}

impl Pairs {
    /// Measures every pair, and keeps those that have a hope of standing out.
    pub fn find(team: &mut Team, ranking: &Ranking, level: Level) -> Result<Self, Halt> {
        let (sizes, count) = (team.sizes, ranking.alone.len());
        let pairs_among = |features: usize| features * features.saturating_sub(1) / 2;
        let total = pairs_among(count);
        let mut pairs = Self { order: Vec::new(), margin: level.margin(total) };
        let alone = |feature: usize| ranking.alone[feature].information;
        for first in 0..count - 1 {
            team.check_in(Stage::Pairing, total - pairs_among(count - first), total)?;
            let others = first + 1..count;
            for (second, nats) in others.clone().zip(team.gains(others, &[first])?) {
                let score = (nats - alone(second)).max(0.0);
                if sizes.excess(score, second, sizes.classes[first] - 1) >= pairs.margin / 2.0 {
                    let gain = |nats, partner| vec![Gain { nats, given: vec![partner] }];
                    let gains = [gain(score + alone(first), second), gain(nats, first)];
                    pairs.order.push(Pair { members: [first, second], score, gains, seen: 0 });
                }
            }
            if pairs.order.len() > MAX_PAIRS {
                pairs.sort();
                pairs.order.drain(..pairs.order.len() - MAX_PAIRS);
            }
        }
        pairs.sort();
        Ok(pairs)
    }

    fn sort(&mut self) {
        self.order.sort_by_key(|pair| (ticks(pair.score), Reverse(pair.members)));
    }

    /// The score of the best pair that fits in `room`, unless it is at most `rival`. Only the
    /// pairs that might be that one are brought up to date.
    pub fn best(
        &mut self,
        team: &mut Team,
        picks: &[Pick],
        room: usize,
        rival: f64,
    ) -> Result<Option<f64>, Halt> {
        self.order.retain(|pair| (1..=room).contains(&pair.new_sides(picks).len()));
        while let Some(pair) = self.order.last_mut().filter(|it| ticks(it.score) > ticks(rival)) {
            let Some(pick) = picks.get(pair.seen).map(|pick| pick.feature) else {
                return Ok(Some(pair.score));
            };
            team.check_in(Stage::Confirming(pair.members[0]), 0, 1)?;
            for side in pair.new_sides(picks) {
                let (member, given) = (pair.members[side], vec![pair.members[1 - side], pick]);
                if given[0] != pick && team.sizes.cells(member, &given) <= MAX_CELLS {
                    let nats = team.gains(member..member + 1, &given)?[0];
                    pair.score = pair.score.min(nats);
                    pair.gains[side].push(Gain { nats, given });
                }
            }
            pair.seen += 1;
            self.sort();
        }
        Ok(None)
    }

    /// Takes out the best pair, and returns its new members if they all pass.
    pub fn try_best(
        &mut self,
        team: &mut Team,
        judge: &mut Judge,
        picks: &[Pick],
    ) -> Result<Vec<Pick>, Halt> {
        let Some(pair) = self.order.pop() else { return Ok(Vec::new()) };
        let (sizes, mut passed) = (team.sizes, Vec::new());
        for side in pair.new_sides(picks) {
            let (feature, gains) = (pair.members[side], &pair.gains[side]);
            // Shuffles of every pair would cost a whole search each, so a bound stands in for them.
            let pilot = team.shuffle(&[feature], &gains[0].given, 0..PILOT_SHUFFLES, true)?;
            if sizes.strength(gains[0].nats) - sizes.mean_strength(&pilot[0].null) < self.margin {
                return Ok(Vec::new());
            }
            let mut p_value = 0.0;
            for Gain { given, .. } in suspects(feature, gains, sizes) {
                let Some(found) = judge.test(team, feature, given, &[])? else {
                    return Ok(Vec::new());
                };
                p_value = found.max(p_value);
            }
            let pick = |Gain { nats, given }| Pick { feature, gain: nats, given, p_value };
            passed.extend(least(gains).cloned().map(pick));
        }
        Ok(passed)
    }
}

impl Pair {
    /// The places in `members` of those that are not picked yet.
    fn new_sides(&self, picks: &[Pick]) -> Vec<usize> {
        (0..2).filter(|&side| picks.iter().all(|pick| pick.feature != self.members[side])).collect()
    }
}
