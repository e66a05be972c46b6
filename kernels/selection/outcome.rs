//! What a selection reports, while it runs and at its end.

use crate::{Error, Significance};

/// What a [`Selector`](super::Selector) found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// The confirmed features, in the order picked.
    pub picks: Vec<Pick>,
    /// The test of each feature by itself, in the order of the table.
    pub alone: Vec<Significance>,
    /// The shuffles behind the p-values in `alone`: fewer than asked for, if time ran out.
    pub shuffles: usize,
    /// Why there are no more picks.
    pub stop: Stop,
}

impl Selection {
    /// The positions of the picked features, in the order picked.
    pub fn features(&self) -> Vec<usize> {
        self.picks.iter().map(|pick| pick.feature).collect()
    }
}

/// A confirmed feature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// Its position among the features.
    pub feature: usize,
    /// The least information, in nats, that it has alone or given an earlier pick.
    pub gain: f64,
    /// The features given which it has that gain. For one of a pair, the first is its partner.
    pub given: Vec<usize>,
    /// The largest p-value of the tests that confirmed it.
    pub p_value: f64,
}

/// Why a selection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// Each feature was picked, rejected, or no better than the best of as many shuffled ones.
    NoCandidates,
    /// No other feature has a gain of 10⁻⁵ nats.
    SmallGain,
    /// Ten candidates in a row failed their tests.
    Rejections,
    /// There are as many picks as were asked for, or only a pair could follow and it would not fit.
    MaxFeatures,
    /// The time ran out.
    TimeLimit,
    /// The watcher asked to stop.
    Interrupted,
}

/// How far a selection has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing.
    pub stage: Stage,
    /// How many steps of that are done.
    pub done: usize,
    /// How many steps there are, at most.
    pub total: usize,
    /// How many features it has picked.
    pub picks: usize,
}

/// A part of the work of a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Testing every feature by itself.
    Ranking,
    /// Measuring every pair of features.
    Pairing,
    /// Testing the candidate at this position.
    Confirming(usize),
}

/// What cuts the work short.
pub(super) enum Halt {
    Stopped(Stop),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
