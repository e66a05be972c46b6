//! Times work on a device, without the flattery of a warm cache or the host's delays.

use std::time::{Duration, Instant};

use super::streams::scope;
use super::{Access, Buffer, Device, Event, Flow};
use crate::error::{Result, bail};

/// Work is sampled for about this long, within the bounds on the count.
const PATIENCE: Duration = Duration::from_millis(100);
const SAMPLES: [usize; 2] = [5, 101];

/// The settings of [`Device::time`].
///
/// ```
/// # use kernelsmith_core::{Array, Device, Timer};
/// let device = Device::auto()?;
/// let x = Array::<f32>::zeros(&device, [1000])?;
/// let timing = Timer::new(&device).warm_cache().samples(9).time(|| x.to_owned())?;
/// assert_eq!(timing.samples(), 9);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Timer {
    device: Device,
    flushes: bool,
    samples: Option<usize>,
}

/// How long some work takes.
#[derive(Clone, Debug)]
pub struct Timing {
    timer: Timer,
    /// In order, and never empty.
    samples: Vec<Duration>,
}

impl Device {
    /// Times what `work` queues on the current stream. It is called many times, and first to warm up.
    ///
    /// On a GPU, each sample starts with the L2 cache flushed, and the stream is held until `work`
    /// has returned, so that the host's own time does not count. [`Timer`] has the settings.
    pub fn time<R>(&self, work: impl FnMut() -> Result<R>) -> Result<Timing> {
        Timer::new(self).time(work)
    }

    /// Copies between two ranges of this device's buffers.
    ///
    /// # Safety
    /// Each address and the `bytes` after it must lie in its buffer.
    pub(crate) unsafe fn copy_bytes(
        &self,
        from: (&Buffer, u64),
        to: (&Buffer, u64),
        bytes: usize,
    ) -> Result<()> {
        let copy = || match bytes {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            _ => unsafe { self.backend().copy(from.1, to.1, bytes) },
        };
        self.submit_with([(from.0, Access::Read), (to.0, Access::Write)], Flow::plain(false), copy)
            .map(drop)
    }
}

impl Timer {
    /// The settings that [`Device::time`] uses.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), flushes: true, samples: None }
    }

    /// Leaves the L2 cache as the last sample left it.
    #[must_use]
    pub fn warm_cache(self) -> Self {
        Self { flushes: false, ..self }
    }

    /// Takes this many samples, and not as many as fit in a tenth of a second.
    #[must_use]
    pub fn samples(self, count: usize) -> Self {
        Self { samples: Some(count), ..self }
    }

    /// As [`Device::time`].
    pub fn time<R>(&self, mut work: impl FnMut() -> Result<R>) -> Result<Timing> {
        self.time_after(&|| Ok(()), &mut || work().map(drop))
    }

    /// `prepare` comes before each run of `work`, and is not timed.
    pub(crate) fn time_after(
        &self,
        prepare: &dyn Fn() -> Result<()>,
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Timing> {
        let (device, gpu) = (&self.device, self.device.gpu());
        device.refuse_in_recording("time work")?;
        if self.samples == Some(0) {
            bail!(Argument, "time: the number of samples is 0");
        }
        let filler_bytes = gpu.filter(|_| self.flushes).map_or(0, |gpu| 2 * gpu.cache_bytes);
        let filler = Buffer::new(device, filler_bytes, 1)?;
        // Work that waits for the device is let go once the host has had its usual time.
        let mut sample = |hold: Duration| -> Result<(Duration, Duration)> {
            prepare()?;
            let held =
                gpu.map(|gpu| gpu.hold(scope::timeline(device).handle(), hold)).transpose()?;
            let queueing = Instant::now();
            // SAFETY: the buffer has this size.
            unsafe { filler.zero(filler.address(), filler_bytes) }?;
            let start = Event::record(device)?;
            work()?;
            let (end, on_the_host) = (Event::record(device)?, queueing.elapsed());
            drop(held);
            Ok((end.since(&start)?, on_the_host))
        };
        // The first run compiles.
        sample(Duration::ZERO)?;
        let (once, on_the_host) = sample(Duration::ZERO)?;
        let fitting = (PATIENCE.as_nanos() / once.as_nanos().max(1)) as usize;
        let count = self.samples.unwrap_or(fitting.clamp(SAMPLES[0], SAMPLES[1]));
        let mut samples =
            (0..count).map(|_| Ok(sample(2 * on_the_host)?.0)).collect::<Result<Vec<_>>>()?;
        samples.sort();
        Ok(Timing { timer: self.clone(), samples })
    }
}

impl Timing {
    /// The middle sample.
    pub fn median(&self) -> Duration {
        self.samples[self.samples.len() / 2]
    }

    /// The range of the middle half of the samples.
    pub fn spread(&self) -> Duration {
        let quarter = self.samples.len() / 4;
        self.samples[self.samples.len() - 1 - quarter] - self.samples[quarter]
    }

    /// How many there were.
    pub fn samples(&self) -> usize {
        self.samples.len()
    }

    /// The work's speed over that of a plain copy, if it reads and writes `bytes` in all.
    ///
    /// It times such a copy now, with the same settings. Near 1, memory is what limits the work.
    pub fn share_of_copy(&self, bytes: usize) -> Result<f64> {
        let (device, half) = (&self.timer.device, bytes.div_ceil(2));
        let (from, to) = (Buffer::new(device, half, 1)?, Buffer::new(device, half, 1)?);
        // SAFETY: both buffers have this size.
        let copy = unsafe {
            from.zero(from.address(), half)?;
            self.timer
                .time(|| device.copy_bytes((&from, from.address()), (&to, to.address()), half))?
        };
        Ok(copy.median().as_secs_f64() / self.median().as_secs_f64().max(f64::MIN_POSITIVE))
    }
}

impl std::fmt::Display for Timing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{:.2?}, with a spread of {:.2?} in {} samples",
            self.median(),
            self.spread(),
            self.samples()
        )
    }
}
