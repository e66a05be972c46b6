//! Which streams have used an allocation since it was last written, and so who must wait for whom.
//!
//! Rust's borrows keep a write from being queued at the same time as any other use. Graphs escape
//! them, and so do the halves of a split view, so the uses of such buffers take turns under a lock.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::timeline::{Stamp, Timeline, UPCOMING};
use crate::device::Device;
use crate::error::Result;

/// What a piece of work does to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The part of its home is in atomics, so a buffer that stays there takes no lock.
#[derive(Default)]
pub(in crate::device) struct History {
    /// The default stream, unless it is another library's memory that was lent in this one.
    lender: Option<&'static Timeline>,
    home_written: AtomicU64,
    home_read: AtomicU64,
    has_visits: AtomicBool,
    visits: Mutex<Vec<Visit>>,
    /// The number of graphs that hold the buffer, for each [`Access`].
    graphs: [AtomicUsize; 2],
    /// Whether there may be several mutable views of it.
    pub is_split: AtomicBool,
}

/// The last write and the last read on one timeline.
#[derive(Clone, Copy)]
struct Visit {
    timeline: &'static Timeline,
    written: Stamp,
    read: Stamp,
}

impl Visit {
    /// The stamp of the last work here that `access` must not overtake, or 0.
    fn conflict(&self, access: Access) -> Stamp {
        if access == Access::Write { self.written.max(self.read) } else { self.written }
    }
}

impl History {
    /// That of memory which the work so far in `timeline` may be writing.
    pub fn lent_in(timeline: &'static Timeline) -> Self {
        Self { lender: Some(timeline), home_written: UPCOMING.into(), ..Self::default() }
    }

    #[inline]
    fn is_home(&self, timeline: &Timeline) -> bool {
        self.lender.map_or(timeline.is_home, |lender| std::ptr::eq(lender, timeline))
    }

    fn visits(&self) -> MutexGuard<'_, Vec<Visit>> {
        self.visits.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn home(&self, device: &Device) -> Visit {
        let (written, read) = (self.home_written.load(Acquire), self.home_read.load(Acquire));
        Visit { timeline: self.lender.unwrap_or(&device.0.timelines.home), written, read }
    }

    /// Whether `timeline` is the only one that has used the buffer.
    #[inline]
    pub fn is_only_on(&self, timeline: &Timeline) -> bool {
        if self.is_home(timeline) {
            return !self.has_visits.load(Acquire);
        }
        self.home_written.load(Acquire) == 0
            && self.home_read.load(Acquire) == 0
            && self.visits().iter().all(|visit| std::ptr::eq(visit.timeline, timeline))
    }

    /// Makes `timeline` wait for the uses on other timelines that conflict with `access`.
    #[inline]
    pub fn prepare(&self, device: &Device, timeline: &Timeline, access: Access) -> Result<()> {
        if self.is_only_on(timeline) {
            Ok(())
        } else {
            self.wait_for_others(device, timeline, access)
        }
    }

    fn wait_for_others(&self, device: &Device, timeline: &Timeline, access: Access) -> Result<()> {
        let Some(streams) = device.streams() else { return Ok(()) };
        let visits = self.visits();
        let all = visits.iter().copied().chain([self.home(device)]);
        let is_own = |visit: &Visit| std::ptr::eq(visit.timeline, timeline);
        // A timeline that has been here since the last write has waited for it already.
        if access == Access::Read && all.clone().any(|it| is_own(&it) && it.written | it.read != 0)
        {
            return Ok(());
        }
        for visit in all.filter(|visit| !is_own(visit) && visit.conflict(access) != 0) {
            streams
                .wait(timeline.handle(), visit.timeline.mark(streams, visit.conflict(access))?)?;
        }
        Ok(())
    }

    /// Notes work that was queued after [`Self::prepare`].
    #[inline]
    pub fn note(&self, timeline: &'static Timeline, access: Access, stamp: Stamp) {
        if access == Access::Write {
            self.home_written.store(if self.is_home(timeline) { stamp } else { 0 }, Release);
            self.home_read.store(0, Release);
            if !self.is_home(timeline) || self.has_visits.load(Relaxed) {
                self.note_visit(timeline, access, stamp);
            }
        } else if !self.is_home(timeline) {
            self.note_visit(timeline, access, stamp);
        } else if self.home_read.load(Relaxed) < stamp {
            self.home_read.fetch_max(stamp, AcqRel);
        }
    }

    fn note_visit(&self, timeline: &'static Timeline, access: Access, stamp: Stamp) {
        let mut visits = self.visits();
        if access == Access::Write {
            visits.clear();
            visits.extend((!self.is_home(timeline)).then_some(Visit {
                timeline,
                written: stamp,
                read: 0,
            }));
        } else if let Some(visit) = visits.iter_mut().find(|it| std::ptr::eq(it.timeline, timeline))
        {
            visit.read = visit.read.max(stamp);
        } else {
            visits.push(Visit { timeline, written: 0, read: stamp });
        }
        self.has_visits.store(!visits.is_empty(), Release);
    }

    /// Makes the host wait for the uses that conflict with `access`.
    pub fn finish(&self, device: &Device, access: Access) -> Result<()> {
        let Some(streams) = device.streams() else { return Ok(()) };
        let visits = self.visits().clone();
        let all = visits.into_iter().chain([self.home(device)]);
        all.filter(|visit| visit.conflict(access) != 0).try_for_each(|visit| {
            streams.finish_event(visit.timeline.mark(streams, visit.conflict(access))?)
        })
    }

    /// Whether all the uses have ended. Does not wait.
    pub fn has_ended(&self, device: &Device) -> Result<bool> {
        let Some(streams) = device.streams() else { return Ok(true) };
        for visit in self.visits().iter().copied().chain([self.home(device)]) {
            let stamp = visit.conflict(Access::Write);
            if stamp != 0 && !streams.is_done(visit.timeline.mark(streams, stamp)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The number of graphs that hold the buffer for `access`.
    pub fn graphs(&self, access: Access) -> &AtomicUsize {
        &self.graphs[access as usize]
    }

    /// Whether a replay could conflict with `access`.
    #[inline]
    pub fn is_contested(&self, access: Access) -> bool {
        self.graphs(Access::Write).load(Acquire) != 0
            || access == Access::Write && self.graphs(Access::Read).load(Acquire) != 0
    }

    /// Whether such a use must hold the device's lock.
    #[inline]
    pub fn takes_turns(&self, access: Access) -> bool {
        self.is_contested(access) || self.is_split.load(Relaxed)
    }
}
