//! The work of a graph, as a list of calls to the backend and the buffers that they use.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use super::history::Access;
use super::queue::Uses;
use crate::device::alarms::RecordedFlows;
use crate::device::{Buffer, Flow};
use crate::error::{Result, bail};

pub(in crate::device) type Step = Box<dyn Fn() -> Result<()> + Send + Sync>;

#[derive(Default)]
pub(in crate::device) struct Recording {
    pub steps: Vec<Step>,
    pub holds: Vec<Hold>,
    pub flows: RecordedFlows,
    /// The place in `holds` of each buffer, by its identity.
    places: HashMap<usize, usize>,
    /// The places of those that were allocated during the recording, by their size class.
    temporaries: HashMap<usize, Vec<usize>>,
}

/// A graph's share in a buffer.
pub(in crate::device) struct Hold {
    pub buffer: Buffer,
    pub access: Access,
}

impl Hold {
    fn new(buffer: &Buffer, access: Access) -> Self {
        buffer.history().graphs(access).fetch_add(1, Ordering::AcqRel);
        Self { buffer: buffer.clone(), access }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.buffer.history().graphs(self.access).fetch_sub(1, Ordering::AcqRel);
    }
}

impl Recording {
    pub fn push<'a>(&mut self, uses: impl Uses<'a>, step: Step) -> Result<()> {
        for (buffer, access) in uses {
            if buffer.is_borrowed() {
                bail!(
                    Argument,
                    "a graph cannot keep memory that is only borrowed; copy it to an array first"
                );
            }
            self.hold(buffer, access);
        }
        self.steps.push(step);
        Ok(())
    }

    /// Keeps a buffer, and returns its place among the holds.
    pub fn hold(&mut self, buffer: &Buffer, access: Access) -> usize {
        let place = *self.places.entry(buffer.identity()).or_insert(self.holds.len());
        match self.holds.get_mut(place) {
            None => self.holds.push(Hold::new(buffer, access)),
            Some(hold) if hold.access < access => *hold = Hold::new(buffer, access),
            Some(_) => {}
        }
        place
    }

    /// Keeps a buffer that was allocated during the recording.
    pub fn adopt(&mut self, buffer: &Buffer) {
        let place = self.hold(buffer, Access::Write);
        self.start_afresh(buffer);
        if let Some(class) = buffer.size_class() {
            self.temporaries.entry(class).or_default().push(place);
        }
    }

    /// An adopted buffer that the recorded code has dropped. Steps run in order, so later ones may
    /// have it.
    pub fn reuse(&mut self, class: usize) -> Option<Buffer> {
        let places = self.temporaries.get(&class)?.iter().rev();
        let spare = places.map(|&place| &self.holds[place].buffer).find(|it| it.is_only_share())?;
        Some(spare.clone()).inspect(|spare| self.start_afresh(spare))
    }

    /// From here on, each replay finds a new array in the buffer.
    fn start_afresh(&mut self, buffer: &Buffer) {
        Flow::plain(true).record(self, &mut [(buffer, Access::Write)].into_iter());
    }
}
