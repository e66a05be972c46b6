//! Streams, whose work may overlap.

use super::scope::{self, Change};
use super::timeline::{Timeline, UPCOMING};
use crate::device::{Access, Buffer, Device, Event, alarms};
use crate::error::{Result, bail};

/// A queue of work on one device, which may run at the same time as that of other streams.
///
/// Work outside any [`run`](Self::run) goes to the device's default stream. When two streams use one
/// array and either writes it, the later use waits for the earlier, so results are always those of
/// the order in which the calls were made. On the CPU, work is done by the time a call returns.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Stream};
/// let device = Device::auto()?;
/// let (left, right) = (Stream::new(&device)?, Stream::new(&device)?);
/// let x = left.run(|| Array::full(&device, 1000, 2i32))?;
/// let mut y = right.run(|| Array::full(&device, 1000, 3i32))?;
/// y.assign(&x)?; // waits for both
/// assert_eq!(y.sum()?, 2000);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub struct Stream {
    pub(in crate::device) device: Device,
    pub(in crate::device) timeline: &'static Timeline,
}

impl Stream {
    /// A new stream. Dropping it neither waits for its work nor cancels it.
    pub fn new(device: &Device) -> Result<Self> {
        device.backend().health()?;
        let timelines = &device.0.timelines;
        let timeline = device
            .streams()
            .map_or(Ok(&timelines.home), |it| device.with_room(|| timelines.take(it)))?;
        Ok(Self { device: device.clone(), timeline })
    }

    /// Sends all that `work` queues on this device, from this thread, to this stream.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let Some(streams) = self.device.streams() else { return work() };
        // These marks only let a later wait end early. Without them it makes its own, which suits
        // the many small calls in another library's stream.
        if let Some(handle) = self.timeline.guest_handle() {
            return scope::enter(&self.device, Change::Stream(self.timeline, handle), work);
        }
        let _ = scope::timeline(&self.device).mark(streams, UPCOMING);
        let result = self.enter(work);
        let _ = self.timeline.mark(streams, UPCOMING);
        result
    }

    /// As [`Self::run`], with no marks.
    pub(in crate::device) fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        scope::enter(&self.device, Change::Stream(self.timeline, self.timeline.handle()), work)
    }

    /// Orders this stream as if it accessed `buffer` now.
    pub(crate) fn follow(&self, buffer: &Buffer, access: Access) -> Result<()> {
        if *buffer.device() != self.device {
            bail!(
                DeviceMismatch,
                "the stream is on {} and the array on {}",
                self.device,
                buffer.device()
            );
        }
        self.device.refuse_in_recording("wait for an array")?;
        let history = buffer.history();
        if history.is_only_on(self.timeline) && !history.takes_turns(access) {
            history.note(self.timeline, access, self.timeline.stamp());
            return Ok(());
        }
        self.enter(|| self.device.submit([(buffer, access)], || Ok(())))
    }

    /// Waits until this stream's work has ended, and reports what went wrong in it.
    pub fn synchronize(&self) -> Result<()> {
        self.device.refuse_in_recording("wait for a stream")?;
        self.device.streams().map_or(Ok(()), |streams| self.timeline.finish(streams))?;
        alarms::report_to_thread(&self.device)
    }

    /// Holds this stream's later work back until `event`, of any device, has happened.
    ///
    /// Arrays need none of this. It orders what the library cannot see, such as a raw kernel's
    /// `__device__` variables.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.device.refuse_in_recording("wait for an event")?;
        match (self.device.streams(), event.handle()) {
            (Some(streams), Some(event)) => streams.wait(self.timeline.handle(), event),
            _ => event.wait(),
        }
    }

    /// The device that the stream belongs to.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(streams) = self.device.streams() {
            let _current = self.device.enter();
            self.device.0.timelines.give_back(streams, self.timeline);
        }
    }
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Stream on {}", self.device)
    }
}
