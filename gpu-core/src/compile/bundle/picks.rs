//! The tuner's picks in a bundle.
//!
//! Each is an entry of version 1 whose fingerprint names a tuned call and no kernel, and whose image
//! is the number of the winner, as a `u32`.

use super::format::{self, Entry};
use super::{RELEASE, bundles, fingerprints, writer};
use crate::compile::Program;
use crate::error::Result;

/// A kernel's candidates, and a class of calls of it.
pub(crate) struct Question {
    name: String,
    pub fingerprint: format::Fingerprint,
}

impl Question {
    pub fn new(candidates: &[Program], class: &[u8]) -> Self {
        let parts = candidates.iter().flat_map(fingerprints).map(|it| format!("{it:?}"));
        let name = candidates.first().map(|program| program.name.clone()).unwrap_or_default();
        Self {
            name,
            fingerprint: format::fingerprint(parts.chain([format!("tuned for {class:?}")])),
        }
    }

    /// The winner that a loaded bundle has for an architecture such as `sm_90`.
    pub fn find(&self, architecture: &str) -> Result<Option<usize>> {
        let mut entries = bundles()?.into_iter().flatten();
        let found =
            entries.find(|it| it.architecture == architecture && it.holds(&[self.fingerprint]));
        Ok(found
            .and_then(|entry| Some(u32::from_le_bytes(entry.image[..].try_into().ok()?) as usize)))
    }

    /// Adds the winner to the bundle that is being made, if one is.
    pub fn answer(&self, architecture: &str, winner: usize) -> Result<()> {
        writer::add_entry(&Entry {
            name: self.name.clone(),
            release: RELEASE.into(),
            architecture: architecture.into(),
            cuda: 0,
            image: (winner as u32).to_le_bytes().into(),
            kernels: vec![(self.fingerprint, Vec::new())],
        })
    }
}
