//! How a piece of work passes taints on: at once, or at each replay of a graph.
//!
//! A graph's kernels always raise the same alarms, which lie in device memory. Each replay starts by
//! clearing them, and is followed by a copy of them to fresh ones, so replays are told apart.

use super::page::{PAGE_ALARMS, PAGE_BYTES, first_alarms};
use super::{Alarms, Cause, Place, Taint};
use crate::device::streams::queue::Uses;
use crate::device::streams::recording::Recording;
use crate::device::streams::scope;
use crate::device::{Access, Buffer, Device};
use crate::error::Result;

/// [`Uses`] for the slow paths, which are compiled once.
type AnyUses<'a, 'b> = &'a mut dyn Iterator<Item = (&'b Buffer, Access)>;

/// What a piece of work does to taints. All that it writes gets those of all that it reads.
#[derive(Clone, Copy)]
pub(crate) struct Flow<'a> {
    /// Alarms, and the set of those among them that the work may raise.
    alarms: Option<(&'a Alarms, u64)>,
    /// Whether the work overwrites all of a buffer that it writes, and reads none of it.
    replaces: &'a dyn Fn(&Buffer) -> bool,
}

impl<'a> Flow<'a> {
    pub fn new(alarms: Option<&'a Alarms>, replaces: &'a dyn Fn(&Buffer) -> bool) -> Self {
        Self { alarms: alarms.map(|alarms| (alarms, first_alarms(alarms.count))), replaces }
    }

    /// Of work with no alarms, which replaces all that it writes, or else none of it.
    pub fn plain(replaces: bool) -> Self {
        Self::new(None, if replaces { &|_| true } else { &|_| false })
    }

    /// Passes the taints on for work that has just been queued, and returns the work's own.
    #[inline]
    pub fn apply<'b>(&self, uses: impl Uses<'b>) -> Taint {
        let is_clean = uses.clone().into_iter().all(|(buffer, _)| buffer.taint().is_empty());
        if is_clean && self.alarms.is_none() {
            return Taint::default();
        }
        self.spread(&mut uses.clone().into_iter(), &mut uses.into_iter())
    }

    fn spread<'b>(&self, uses: AnyUses<'_, 'b>, uses_again: AnyUses<'_, 'b>) -> Taint {
        let mut taint = Taint::default();
        let is_replaced = |buffer, access| access == Access::Write && (self.replaces)(buffer);
        for (buffer, access) in uses.filter(|it| !it.0.taint().is_empty()) {
            if !is_replaced(buffer, access) {
                taint.include(buffer);
            }
        }
        if let Some((Alarms { place: Place::Page(page), first, .. }, which)) = self.alarms {
            taint.add(page, which << first, 0);
        }
        for (buffer, access) in uses_again.filter(|it| it.1 == Access::Write) {
            if !buffer.taint().is_empty() && is_replaced(buffer, access) {
                buffer.taint().clear();
            }
            buffer.taint().absorb(&taint);
        }
        taint
    }

    /// Leaves it to each replay to pass the taints on.
    pub(in crate::device) fn record(&self, recording: &mut Recording, uses: AnyUses) {
        let describe = |(buffer, access)| {
            let is_replaced = access == Access::Write && (self.replaces)(buffer);
            (recording.hold(buffer, access), access, is_replaced)
        };
        let uses = uses.map(describe).collect();
        let alarms = self.alarms.and_then(|(alarms, which)| match alarms.place {
            Place::Graph(number, _) => Some((number, which << alarms.first)),
            Place::Page(_) => None,
        });
        recording.flows.steps.push(RecordedFlow { uses, alarms });
    }
}

/// A graph's alarms, and the flows of its steps.
#[derive(Default)]
pub(in crate::device) struct RecordedFlows {
    pages: Vec<(Buffer, Vec<Cause>)>,
    steps: Vec<RecordedFlow>,
}

struct RecordedFlow {
    /// Each buffer's place among the holds, its use, and whether it is replaced.
    uses: Vec<(usize, Access, bool)>,
    /// The number of a page, and some of its alarms.
    alarms: Option<(usize, u64)>,
}

impl RecordedFlows {
    /// Finds room for `count` alarms in this thread's recording, and returns the first's number too.
    pub(super) fn reserve(
        device: &Device,
        causes: impl Iterator<Item = Cause> + Clone,
        count: usize,
    ) -> Result<(Place, usize)> {
        loop {
            let in_last_page = |recording: &mut Recording| {
                let (number, (buffer, known)) =
                    recording.flows.pages.iter_mut().enumerate().next_back()?;
                let first = Some(known.len()).filter(|first| first + count <= PAGE_ALARMS)?;
                known.extend(causes.clone());
                Some((Place::Graph(number, buffer.clone()), first))
            };
            if let Some(Some(found)) = scope::recording(device, in_last_page) {
                return Ok(found);
            }
            let buffer = Buffer::outside_recording(device, PAGE_BYTES)?;
            // SAFETY: the buffer is new, and of this size.
            unsafe { buffer.zero(buffer.address(), PAGE_BYTES) }?;
            scope::recording(device, |recording| recording.flows.pages.push((buffer, Vec::new())));
        }
    }

    /// Does what each step's launch would have done, for a replay that has just been queued or recorded.
    pub fn replay(recording: &Recording, device: &Device) -> Result<()> {
        let Recording { holds, flows, .. } = recording;
        let is_clean = || holds.iter().all(|hold| hold.buffer.taint().is_empty());
        if flows.pages.is_empty() && !device.is_recording() && is_clean() {
            return Ok(());
        }
        let mut copy: Option<(usize, Alarms)> = None;
        for RecordedFlow { uses, alarms } in &flows.steps {
            if let Some((number, _)) = *alarms
                && copy.as_ref().is_none_or(|(copied, _)| *copied != number)
            {
                copy = Some((number, flows.copy_page(number)?));
            }
            let replaces = |buffer: &Buffer| {
                let is_it = |place: usize| holds[place].buffer.identity() == buffer.identity();
                uses.iter().any(|&(place, _, is_replaced)| is_replaced && is_it(place))
            };
            let alarms = alarms.zip(copy.as_ref()).map(|((_, which), (_, copy))| (copy, which));
            let flow = Flow { alarms, replaces: &replaces };
            let uses = uses.iter().map(|&(place, access, _)| (&holds[place].buffer, access));
            if scope::recording(device, |outer| flow.record(outer, &mut uses.clone())).is_none() {
                flow.apply(uses);
            }
        }
        Ok(())
    }

    /// Fresh alarms, which will be as the replay leaves those of one page.
    fn copy_page(&self, number: usize) -> Result<Alarms> {
        let (source, causes) = &self.pages[number];
        let (device, from, bytes) =
            (source.device(), source.address(), causes.len() * Alarms::BYTES);
        let copy = Alarms::new(device, causes.iter().copied())?;
        match &copy.place {
            // SAFETY: both have room for the alarms, and the page is not reused before the copy ends.
            Place::Page(page) => unsafe {
                device.start_download(
                    from,
                    page.memory.host().add(copy.first * Alarms::BYTES),
                    bytes,
                )
            },
            Place::Graph(_, target) => {
                let (backend, to) = (device.backend(), copy.address(0));
                // SAFETY: both have room for the alarms, and the graph holds them.
                let work = move || unsafe { backend.copy(from, to, bytes) };
                let uses = [(source, Access::Read), (target, Access::Write)];
                device.queue(uses, Flow::plain(false), work)
            }
        }?;
        Ok(copy)
    }
}
