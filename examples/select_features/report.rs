//! A selection, with what it takes to show it.

use kernelsmith::selection::{Selection, Stop};

use crate::input::Legend;

#[derive(Debug)]
pub struct Report {
    pub device: String,
    pub legend: Legend,
    pub found: Selection,
}

impl Report {
    /// The features with the most informative first, and of equals the one further left.
    pub fn ranked(&self) -> Vec<usize> {
        let information = |feature: usize| self.found.alone[feature].information;
        let mut ranked: Vec<_> = (0..self.found.alone.len()).collect();
        ranked.sort_by(|&one, &other| information(other).total_cmp(&information(one)));
        ranked
    }

    /// The columns in the order picked.
    pub fn selected(&self) -> Vec<usize> {
        self.found.picks.iter().map(|pick| self.legend.columns[pick.feature]).collect()
    }

    /// Why the selection ended, as a word for JSON and a phrase for people.
    pub fn stop(&self) -> (&'static str, &'static str) {
        match self.found.stop {
            Stop::NoCandidates => ("no_candidates", "no other column adds more than chance would"),
            Stop::SmallGain => ("small_gain", "no other column adds 0.00001 nats"),
            Stop::Rejections => ("rejections", "ten candidates in a row were rejected"),
            Stop::MaxFeatures => {
                ("max_features", "--max-features leaves no room for another pick or pair")
            }
            Stop::TimeLimit => ("time_limit", "the time ran out"),
            _ => ("interrupted", "it was interrupted"),
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let is_partial = matches!(self.found.stop, Stop::TimeLimit | Stop::Interrupted);
        let (why, shuffles) = (self.stop().1, self.found.shuffles);
        let partial =
            format!("{why}: picks may be missing, and the ranking has {shuffles} shuffles");
        self.legend.notes.iter().cloned().chain(is_partial.then_some(partial))
    }
}

/// A name from a file, cut to `width`. It must not move the cursor or colour the terminal.
pub fn printable(name: &str, width: usize) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let name = name.replace(is_unsafe, " ");
    match name.chars().nth(width) {
        Some(_) => name.chars().take(width - 1).chain(['…']).collect(),
        None => name,
    }
}
