//! Points in a stream, to wait for and to time.

use std::time::{Duration, Instant};

use super::scope;
use crate::device::Device;
use crate::device::backend::{Handle, Streams};
use crate::error::{Result, bail};

/// The moment at which a stream gets to a certain point in its work.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Event};
/// let device = Device::auto()?;
/// let start = Event::record(&device)?;
/// let _ones = Array::full(&device, 1 << 20, 1.0f32)?;
/// println!("filled in {:?}", Event::record(&device)?.since(&start)?);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub struct Event {
    device: Device,
    moment: Moment,
}

enum Moment {
    Past(Instant),
    Queued(&'static dyn Streams, Handle),
}

impl Event {
    /// An event that happens when the work queued so far on the current stream has ended.
    pub fn record(device: &Device) -> Result<Self> {
        device.refuse_in_recording("record an event")?;
        let Some(streams) = device.streams() else {
            return Ok(Self { device: device.clone(), moment: Moment::Past(Instant::now()) });
        };
        let handle = streams.new_event(true)?;
        let event = Self { device: device.clone(), moment: Moment::Queued(streams, handle) };
        streams.record(handle, scope::timeline(device).handle()).map(|()| event)
    }

    /// Whether the event has happened. Does not wait.
    pub fn is_done(&self) -> Result<bool> {
        match self.moment {
            Moment::Past(_) => Ok(true),
            Moment::Queued(streams, event) => streams.is_done(event),
        }
    }

    /// Waits until the event has happened.
    pub fn wait(&self) -> Result<()> {
        match self.moment {
            Moment::Past(_) => Ok(()),
            Moment::Queued(streams, event) => streams.finish_event(event),
        }
    }

    /// Waits for both events, and returns the device's time from `start` to this one, or zero if
    /// this one came first.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        match (&start.moment, &self.moment) {
            (Moment::Past(from), Moment::Past(to)) if start.device == self.device => {
                Ok(to.saturating_duration_since(*from))
            }
            (Moment::Queued(streams, from), Moment::Queued(_, to))
                if start.device == self.device =>
            {
                start.wait()?;
                self.wait()?;
                streams.elapsed(*from, *to)
            }
            _ => bail!(
                DeviceMismatch,
                "since: one event is on {} and the other on {}, and their clocks differ",
                start.device,
                self.device
            ),
        }
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub(in crate::device) fn handle(&self) -> Option<Handle> {
        match self.moment {
            Moment::Past(_) => None,
            Moment::Queued(_, event) => Some(event),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Moment::Queued(streams, event) = self.moment {
            streams.free_event(event);
        }
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Event on {}", self.device)
    }
}
