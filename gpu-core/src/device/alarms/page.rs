//! Sixty-four alarms in mapped memory, so that any set of them is one word.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Alarms, Cause};
use crate::device::streams::history::History;
use crate::device::streams::timeline::Timeline;
use crate::device::{Access, Device, Mapped};
use crate::error::{Error, Result};

pub(super) const PAGE_ALARMS: usize = u64::BITS as usize;
pub(in crate::device) const PAGE_BYTES: usize = PAGE_ALARMS * Alarms::BYTES;

/// The set of the first `count` alarms of a page.
pub(super) fn first_alarms(count: usize) -> u64 {
    u64::MAX.unbounded_shr((PAGE_ALARMS - count) as u32)
}

/// Each alarm serves one call. The page is used again only when nothing refers to it.
pub(super) struct Page {
    pub device: Device,
    pub memory: Mapped,
    /// One for each alarm that has been handed out.
    causes: Mutex<Vec<Cause>>,
    /// How many calls have alarms here and are yet to queue their work.
    unqueued: AtomicUsize,
    /// The work that may raise the alarms, as reads.
    history: History,
    /// The alarms that were raised, once all that work is known to have ended.
    outcome: OnceLock<u64>,
    /// The alarms that the launching thread has heard of.
    pub told: AtomicU64,
}

impl Page {
    pub fn new(device: &Device) -> Result<Self> {
        let (unqueued, history, outcome, told) = Default::default();
        let (memory, causes) = (Mapped::page(device)?, Vec::with_capacity(PAGE_ALARMS).into());
        let mut page =
            Self { device: device.clone(), memory, causes, unqueued, history, outcome, told };
        page.reset();
        Ok(page)
    }

    /// Makes the page as new. No work may be using it.
    pub fn reset(&mut self) {
        (0..PAGE_ALARMS).for_each(|number| self.words(number)[0].store(0, Ordering::Relaxed));
        self.causes().clear();
        self.history.note(&self.device.0.timelines.home, Access::Write, 0);
        (self.outcome, self.told) = Default::default();
    }

    fn causes(&self) -> MutexGuard<'_, Vec<Cause>> {
        self.causes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn words(&self, number: usize) -> &[AtomicU64; Alarms::WORDS] {
        assert!(number < PAGE_ALARMS);
        // SAFETY: the memory is aligned, large enough and initialised, and `self` keeps it.
        unsafe { &*self.memory.host().add(number * Alarms::BYTES).cast() }
    }

    /// Hands out `count` alarms and returns the first, if there is room.
    pub fn reserve(&self, new: impl Iterator<Item = Cause>, count: usize) -> Option<usize> {
        let mut causes = self.causes();
        let first = Some(causes.len()).filter(|first| first + count <= PAGE_ALARMS)?;
        causes.extend(new);
        self.unqueued.fetch_add(1, Ordering::AcqRel);
        Some(first)
    }

    /// The alarms that have been handed out.
    pub fn handed_out(&self) -> u64 {
        first_alarms(self.causes().len())
    }

    /// Ends what [`Self::reserve`] began.
    pub fn note_queued(&self, timeline: &'static Timeline) {
        self.history.note(timeline, Access::Read, timeline.stamp());
        self.unqueued.fetch_sub(1, Ordering::AcqRel);
    }

    /// Fixes the outcome of a page that hands out no more alarms, if its work has ended.
    pub fn settle(&self) -> Result<bool> {
        if self.outcome().is_none()
            && self.unqueued.load(Ordering::Acquire) == 0
            && self.history.has_ended(&self.device)?
        {
            let _ = self.outcome.set(self.raised(u64::MAX));
        }
        Ok(self.outcome().is_some())
    }

    pub fn outcome(&self) -> Option<u64> {
        self.outcome.get().copied()
    }

    /// Those of the alarms `among` that have been raised so far.
    pub fn raised(&self, among: u64) -> u64 {
        if let Some(outcome) = self.outcome() {
            return outcome & among;
        }
        let (mut raised, mut rest) = (0, among);
        while rest != 0 {
            let number = rest.trailing_zeros();
            raised |=
                u64::from(self.words(number as usize)[0].load(Ordering::Acquire) != 0) << number;
            rest &= rest - 1;
        }
        raised
    }

    /// The error of the first of some raised alarms, whose work has ended.
    pub fn error(&self, raised: u64) -> Error {
        let number = raised.trailing_zeros() as usize;
        let words = self.words(number).each_ref().map(|word| word.load(Ordering::Relaxed));
        self.causes()[number].error(words)
    }
}
