//! The features that are still candidates by themselves.

use std::cmp::Reverse;

use super::Pick;
use super::chance::{MIN_GAIN, ticks};
use super::confirm::{Gain, Judge, least, suspects};
use super::outcome::Halt;
use super::ranking::Ranking;
use super::team::Team;
use crate::Result;

/// The most candidates that take a test before their turn.
const MAX_IN_LINE: usize = 7;
/// How far down the order they are looked for.
const LOOK_AHEAD: usize = 24;

pub(super) struct Singles {
    /// The best comes last, and of equals the one further left.
    order: Vec<usize>,
    /// Each feature's least gain, alone or given a pick.
    scores: Vec<f64>,
    /// Each pick, and every feature's gain given it.
    conditional: Vec<(usize, Vec<f64>)>,
}

impl Singles {
    pub fn new(ranking: &Ranking) -> Self {
        let scores: Vec<_> = ranking.alone.iter().map(|feature| feature.information).collect();
        let mut singles =
            Self { order: (0..scores.len()).collect(), scores, conditional: Vec::new() };
        singles.sort();
        singles
    }

    fn sort(&mut self) {
        self.order.sort_by_key(|&at| (ticks(self.scores[at]), Reverse(at)));
    }

    /// Lowers the scores to the gains given each new pick.
    pub fn update(&mut self, team: &mut Team, picks: &[Pick]) -> Result<()> {
        for &Pick { feature, .. } in &picks[self.conditional.len()..] {
            self.order.retain(|&at| at != feature);
            let gains = team.gains(0..self.scores.len(), &[feature])?;
            self.scores.iter_mut().zip(&gains).for_each(|(score, &gain)| *score = score.min(gain));
            self.conditional.push((feature, gains));
            self.sort();
        }
        Ok(())
    }

    /// The score of the best candidate. Those that noise could match are dropped first.
    pub fn best(&mut self, team: &mut Team, ranking: &mut Ranking) -> Result<Option<f64>, Halt> {
        while let Some(&best) = self.order.last() {
            match ranking.stands_out(best, team.sizes) {
                _ if self.scores[best] < MIN_GAIN => break,
                Some(true) => break,
                Some(false) => drop(self.order.pop()),
                None => ranking.advance(team)?,
            }
        }
        Ok(self.order.last().map(|&best| self.scores[best]))
    }

    /// Whether a feature has a gain that counts, be it a candidate or one that was dropped.
    pub fn any_gains(&self) -> bool {
        self.scores.iter().any(|&score| score >= MIN_GAIN)
    }

    /// Takes out the best candidate, and returns it if it passes. There is `room` for so many picks.
    pub fn try_best(
        &mut self,
        team: &mut Team,
        judge: &mut Judge,
        ranking: &Ranking,
        room: usize,
    ) -> Result<Option<Pick>, Halt> {
        let Some(feature) = self.order.pop() else { return Ok(None) };
        let sizes = team.sizes;
        let alone = Gain { nats: ranking.alone[feature].information, given: Vec::new() };
        let mut gains = self.gains(feature);
        // Once there are picks, only a test given one of them tells a copy from something new.
        if gains.is_empty() {
            gains.push(alone.clone());
        }
        let mut p_value = 0.0;
        for Gain { given, .. } in suspects(feature, &gains, sizes) {
            let needs_it = |&other: &usize| {
                ranking.stands_out(other, sizes) == Some(true)
                    && suspects(other, &self.gains(other), sizes)
                        .iter()
                        .any(|it| it.given == *given)
            };
            let next = self.order.iter().rev().copied().take(LOOK_AHEAD);
            let in_line: Vec<_> = next.filter(needs_it).take(MAX_IN_LINE.min(room - 1)).collect();
            let Some(found) = judge.test(team, feature, given, &in_line)? else { return Ok(None) };
            p_value = found.max(p_value);
        }
        gains.insert(0, alone);
        let pick = |Gain { nats, given }| Pick { feature, gain: nats, given, p_value };
        Ok(least(&gains).cloned().map(pick))
    }

    fn gains(&self, feature: usize) -> Vec<Gain> {
        let gain = |(pick, gains): &(_, Vec<_>)| Gain { nats: gains[feature], given: vec![*pick] };
        self.conditional.iter().map(gain).collect()
    }
}
