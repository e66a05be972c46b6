//! A device's streams, and the marks in them that other streams wait for.
//!
//! Work is stamped with the number of its timeline's next mark. So queueing records no event, and a
//! stream that needs the work later waits for that mark and for nothing after it.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::device::Device;
use crate::device::backend::{Handle, Streams};
use crate::error::Result;

/// The number of the first mark that comes after a piece of work. 0 stands for no work.
pub(in crate::device) type Stamp = u64;

/// The stamp of work that is about to be queued, which only a new mark is sure to cover.
pub(in crate::device) const UPCOMING: Stamp = Stamp::MAX;

/// Work that is older than all the marks waits for the oldest.
const KEPT_MARKS: usize = 64;

/// The stream that is ordered with every thread's own, and the handle that means the caller's own.
pub(in crate::device) const LEGACY: Handle = 1;
const PER_THREAD: Handle = 2;

/// A stream of another library's.
#[derive(Clone)]
pub(in crate::device) struct Guest {
    handle: Handle,
    /// The thread that has named it.
    thread: u64,
    /// What keeps it alive.
    pub keeper: Arc<dyn Any + Send + Sync>,
}

impl Guest {
    pub fn new(handle: Handle, keeper: Arc<dyn Any + Send + Sync>) -> Self {
        Self { handle, thread: this_thread(), keeper }
    }

    fn handle(&self) -> Handle {
        if self.handle == PER_THREAD && self.thread != this_thread() { LEGACY } else { self.handle }
    }
}

/// A number that no other thread has had. It can be asked for while the thread ends.
fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    thread_local!(static OWN: u64 = NEXT.fetch_add(1, Ordering::Relaxed));
    OWN.with(|own| *own)
}

/// One stream. It is never destroyed, but serves one [`Stream`](crate::device::Stream) after another.
pub(in crate::device) struct Timeline {
    pub is_home: bool,
    own: Handle,
    next_mark: AtomicU64,
    state: Mutex<State>,
}

struct State {
    marks: VecDeque<(Stamp, Handle)>,
    guest: Option<Guest>,
}

/// All the timelines of one device.
pub(in crate::device) struct Timelines {
    /// Where work goes outside any [`Stream::run`](crate::device::Stream::run).
    pub home: Timeline,
    /// Each with whether it is taken.
    others: Mutex<Vec<(&'static Timeline, bool)>>,
}

impl Timeline {
    fn new(own: Handle, is_home: bool) -> Self {
        let state = State { marks: VecDeque::with_capacity(KEPT_MARKS), guest: None };
        Self { is_home, own, next_mark: AtomicU64::new(1), state: state.into() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn handle_in(&self, state: &State) -> Handle {
        state.guest.as_ref().map_or(self.own, Guest::handle)
    }

    /// The driver's stream. It is valid for as long as the timeline is taken.
    pub fn handle(&self) -> Handle {
        self.handle_in(&self.state())
    }

    pub fn guest_handle(&self) -> Option<Handle> {
        self.state().guest.as_ref().map(Guest::handle)
    }

    pub fn guest(&self) -> Option<Guest> {
        self.state().guest.clone()
    }

    /// The stamp of the work that the caller has queued so far.
    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.next_mark.load(Ordering::SeqCst)
    }

    /// An event that ends no earlier than the work with this stamp.
    pub fn mark(&self, streams: &dyn Streams, stamp: Stamp) -> Result<Handle> {
        let mut state = self.state();
        if let Some(&(_, event)) = state.marks.iter().find(|(number, _)| *number >= stamp) {
            return Ok(event);
        }
        let oldest = (state.marks.len() == KEPT_MARKS).then(|| state.marks.pop_front()).flatten();
        let event = oldest.map_or_else(|| streams.new_event(false), |(_, event)| Ok(event))?;
        // The number moves on first, so that work which misses the event cannot carry its number.
        let number = self.next_mark.fetch_add(1, Ordering::SeqCst);
        streams.record(event, self.handle_in(&state))?;
        state.marks.push_back((number, event));
        Ok(event)
    }

    /// Waits until all the work queued so far has ended.
    pub fn finish(&self, streams: &dyn Streams) -> Result<()> {
        let guest = self.guest();
        streams.finish_stream(guest.as_ref().map_or(self.own, Guest::handle))
    }

    /// Goes on in a guest's stream or in its own, after all the work so far.
    pub fn move_to(&self, streams: &dyn Streams, guest: Option<Guest>) -> Result<()> {
        let to = guest.as_ref().map_or(self.own, Guest::handle);
        streams.wait(to, self.mark(streams, UPCOMING)?)?;
        self.state().guest = guest;
        Ok(())
    }
}

impl Timelines {
    pub fn new(streams: Option<&dyn Streams>) -> Self {
        Self {
            home: Timeline::new(streams.map_or(0, Streams::home), true),
            others: Mutex::default(),
        }
    }

    fn others(&self) -> MutexGuard<'_, Vec<(&'static Timeline, bool)>> {
        self.others.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A timeline that nobody else has, until it is [given back](Self::give_back).
    pub fn take(&self, streams: &dyn Streams) -> Result<&'static Timeline> {
        let mut others = self.others();
        if let Some((timeline, is_taken)) = others.iter_mut().find(|(_, is_taken)| !is_taken) {
            *is_taken = true;
            return Ok(timeline);
        }
        let timeline = Box::leak(Box::new(Timeline::new(streams.new_stream()?, false)));
        others.push((timeline, true));
        Ok(timeline)
    }

    pub fn give_back(&self, streams: &dyn Streams, timeline: &'static Timeline) {
        if timeline.guest_handle().is_some() && timeline.move_to(streams, None).is_err() {
            return;
        }
        let mut others = self.others();
        others.iter_mut().filter(|it| std::ptr::eq(it.0, timeline)).for_each(|it| it.1 = false);
    }

    /// Whether there has ever been a stream but the default one.
    pub fn are_several(&self) -> bool {
        !self.others().is_empty()
    }
}

impl Device {
    /// Waits for the work on every stream.
    pub(crate) fn finish(&self) -> Result<()> {
        let Some(streams) = self.streams() else { return self.backend().synchronize() };
        let others = self.0.timelines.others().clone();
        others.iter().try_for_each(|(timeline, _)| timeline.finish(streams))?;
        self.0.timelines.home.finish(streams)
    }
}
