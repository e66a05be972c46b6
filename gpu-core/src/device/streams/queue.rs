//! Queues work on the calling thread's stream, after whatever it depends on, or else records it.
//!
//! All work on a buffer passes through here. A buffer that was allocated in the same call needs no
//! mention, as allocating counts as a write.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{MutexGuard, PoisonError};

use super::history::Access;
use super::recording::Recording;
use super::scope;
use crate::device::{Buffer, Device, Flow, Taint};
use crate::error::{Result, bail};

/// The buffers that a piece of work uses.
pub(crate) trait Uses<'a>: IntoIterator<Item = (&'a Buffer, Access)> + Clone {}
impl<'a, T: IntoIterator<Item = (&'a Buffer, Access)> + Clone> Uses<'a> for T {}

impl Device {
    /// Has `work` call the backend now, or at each replay of the graph that is being recorded.
    ///
    /// It may only queue: it must not allocate, compile or wait.
    pub(crate) fn queue<'a>(
        &self,
        uses: impl Uses<'a>,
        flow: Flow<'_>,
        work: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        if !self.is_recording() {
            return self.submit_with(uses, flow, work).map(drop);
        }
        let record = |recording: &mut Recording| {
            recording
                .push(uses.clone(), Box::new(work))
                .map(|()| flow.record(recording, &mut uses.into_iter()))
        };
        scope::recording(self, record).unwrap_or(Ok(()))
    }

    /// As [`Self::submit`], for work that writes or reads data. Returns its taint.
    #[inline]
    pub(crate) fn submit_with<'a>(
        &self,
        uses: impl Uses<'a>,
        flow: Flow<'_>,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Taint> {
        self.submit(uses.clone(), || work().map(|()| flow.apply(uses)))
    }

    /// Has `work` call the backend now, even during a recording.
    #[inline]
    pub(crate) fn submit<'a, R>(
        &self,
        uses: impl Uses<'a>,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let mut all = uses.clone().into_iter();
        let is_contested = all.any(|(buffer, access)| buffer.history().takes_turns(access));
        let _turn = is_contested.then(|| self.turn());
        self.submit_in_turn(uses, work)
    }

    /// Keeps other threads from replaying a graph, and from using the buffers of one.
    pub(in crate::device) fn turn(&self) -> MutexGuard<'static, ()> {
        self.0.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(in crate::device) fn submit_in_turn<'a, R>(
        &self,
        uses: impl Uses<'a>,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let timeline = scope::timeline(self);
        for (buffer, access) in uses.clone() {
            buffer.history().prepare(self, timeline, access)?;
        }
        let outcome = work();
        let stamp = timeline.stamp();
        uses.into_iter()
            .for_each(|(buffer, access)| buffer.history().note(timeline, access, stamp));
        outcome
    }

    /// Whether this thread is recording a graph on this device.
    #[inline]
    pub(crate) fn is_recording(&self) -> bool {
        scope::recording(self, |_| ()).is_some()
    }

    /// Fails during a recording. `action` completes "cannot …".
    #[inline]
    pub(crate) fn refuse_in_recording(&self, action: &str) -> Result<()> {
        if self.is_recording() {
            bail!(
                Argument,
                "cannot {action} while a graph is being recorded, as nothing runs until it is replayed; do it outside `Graph::record`"
            );
        }
        Ok(())
    }

    /// Has `work` use memory that no history covers, such as a module's variables, while no other
    /// stream does, and no other thread through here.
    pub(crate) fn between_streams<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let _turn = self.turn();
        if !self.0.timelines.are_several() {
            return work();
        }
        self.finish()?;
        let result = work()?;
        self.backend().synchronize().map(|()| result)
    }
}

impl Buffer {
    /// Whether another thread could write the buffer between two pieces of this thread's work. A
    /// graph replays as one piece, so no replay can come between those that are being recorded.
    pub fn may_change(&self) -> bool {
        self.alarm_message().is_some()
            || self.history().is_contested(Access::Read) && !self.device().is_recording()
    }

    /// Notes that several threads may write parts of it at once.
    pub fn note_split(&self) {
        // A device with no streams keeps no order.
        self.history().is_split.store(self.device().streams().is_some(), Relaxed);
    }

    /// Sets bytes to zero.
    ///
    /// # Safety
    /// The range must lie in this buffer, and be the caller's to change.
    pub unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        let backend = self.device().backend();
        // SAFETY: the caller's promise.
        let zero = move || unsafe { backend.zero(address, bytes) };
        let flow = Flow::plain(self.is_covered_by(bytes));
        if bytes == 0 { Ok(()) } else { self.device().queue([(self, Access::Write)], flow, zero) }
    }

    /// Copies from the host, which may reuse `from` as soon as this returns.
    ///
    /// # Safety
    /// `to` must lie in this buffer and be the caller's to change, and both ranges must be valid
    /// for `bytes`.
    pub unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let (device, backend) = (self.device(), self.device().backend());
        let _span = tracing::debug_span!("upload", %device, bytes).entered();
        let flow = Flow::plain(self.is_covered_by(bytes));
        let upload = |buffer: &Buffer, to| {
            // SAFETY: the caller's promise, or else the buffer is new and of this size.
            let work = || unsafe { backend.upload(from, to, bytes) };
            device.submit_with([(buffer, Access::Write)], flow, work).map(drop)
        };
        if !device.is_recording() {
            return upload(self, to);
        }
        // The graph keeps the data on the device, and each replay copies it from there.
        let kept = Self::outside_recording(device, bytes)?;
        let source = kept.address();
        upload(&kept, source)?;
        // SAFETY: the graph holds both buffers.
        let copy = move || unsafe { backend.copy(source, to, bytes) };
        device.queue([(&kept, Access::Read), (self, Access::Write)], flow, copy)
    }

    /// Waits for the stream and copies to the host. The caller must report the taint.
    ///
    /// # Safety
    /// `from` must lie in this buffer, and both ranges must be valid for `bytes`.
    pub unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<Taint> {
        let (device, backend) = (self.device(), self.device().backend());
        device.refuse_in_recording("read an array back")?;
        let _span = tracing::debug_span!("download", %device, bytes).entered();
        device.submit_with([(self, Access::Read)], Flow::plain(false), || match bytes {
            0 => backend.synchronize(),
            // SAFETY: the caller's promise.
            _ => unsafe { backend.download(from, to, bytes) },
        })
    }

    /// Copies to another GPU without the host, and says whether the two devices can do that.
    ///
    /// # Safety
    /// `from` must lie in this buffer, `target` must be new, and both must have `bytes`.
    pub unsafe fn copy_to_peer(&self, from: u64, target: &Buffer, bytes: usize) -> Result<bool> {
        let (device, other) = (self.device(), target.device());
        let (Some(gpu), Some(peer)) = (device.gpu(), other.gpu()) else { return Ok(false) };
        if device.is_recording() || other.is_recording() || bytes == 0 {
            return Ok(false);
        }
        let _span = tracing::debug_span!("peer_copy", %device, to = %other, bytes).entered();
        // SAFETY: the caller's promise.
        let copy = || unsafe { gpu.copy_to_peer(from, peer, target.address(), bytes) };
        let write = || other.submit([(target, Access::Write)], copy);
        let uses = [(self, Access::Read), (target, Access::Write)];
        device
            .submit([(self, Access::Read)], || write().map(|()| Flow::plain(true).apply(uses)))?;
        Ok(true)
    }
}
