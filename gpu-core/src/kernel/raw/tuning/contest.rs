//! Tries a kernel's candidates on the arguments of one call, and leaves those as it found them.

use std::time::Duration;

use super::Candidates;
use super::outputs::Outputs;
use crate::array::Argument;
use crate::device::{Device, Timer};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::kernel::raw::raw;

/// Every candidate is timed briefly, and then at length those within this factor of the best.
const CLOSE: f64 = 1.1;
const SAMPLES: [usize; 2] = [5, 25];

pub(super) struct Contest<'a> {
    pub candidates: &'a Candidates<'a>,
    pub arguments: &'a [Argument<'a>],
    pub device: &'a Device,
}

/// The safety of each method is that of [`tuned`](super::tuned).
#[allow(clippy::missing_safety_doc, reason = "they share one")]
impl Contest<'_> {
    unsafe fn launch(&self, number: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        let outcome = unsafe {
            raw((self.candidates.kernel)(number), (self.candidates.launch)(number), self.arguments)
        };
        outcome.map_err(|error| error.during(&format!("with {}", self.candidates.labels[number])))
    }

    /// Calls `visit` with each candidate that has been launched, until it returns false. Those that
    /// cannot be compiled or launched are passed over, unless all are.
    unsafe fn each_able(&self, mut visit: impl FnMut(usize) -> Result<bool>) -> Result<Vec<usize>> {
        let (mut able, mut refusal) = (Vec::new(), None::<Error>);
        for number in 0..self.candidates.labels.len() {
            // SAFETY: the caller's promise.
            match unsafe { self.launch(number) } {
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::Compile | ErrorKind::Launch | ErrorKind::Unavailable
                    ) =>
                {
                    refusal.get_or_insert(error);
                    continue;
                }
                outcome => outcome?,
            }
            able.push(number);
            if !visit(number)? {
                break;
            }
        }
        refusal
            .filter(|_| able.is_empty())
            .map_or(Ok(able), |error| Err(error.during("no candidate can run")))
    }

    /// Queues the first candidate that can be, and gives its number.
    pub unsafe fn launch_first(&self) -> Result<usize> {
        // SAFETY: the caller's promise.
        unsafe { self.each_able(|_| Ok(false)) }.map(|able| able[0])
    }

    /// The candidates that can run, if all of those agree.
    pub unsafe fn compare(&self) -> Result<Vec<usize>> {
        // SAFETY: the caller's promise.
        self.on_trial(|outputs| unsafe { self.agreeing(outputs) })
    }

    pub unsafe fn fastest(&self) -> Result<usize> {
        self.on_trial(|outputs| {
            // SAFETY: the caller's promise.
            let mut field = unsafe { self.agreeing(outputs) }?;
            for samples in SAMPLES {
                let time = |&number: &usize| -> Result<(Duration, usize)> {
                    let timer = Timer::new(self.device).samples(samples);
                    // SAFETY: the caller's promise.
                    Ok((
                        timer
                            .time_after(&|| outputs.restore(), &mut || unsafe {
                                self.launch(number)
                            })?
                            .median(),
                        number,
                    ))
                };
                let mut times = field.iter().map(time).collect::<Result<Vec<_>>>()?;
                times.sort();
                field = times
                    .iter()
                    .filter(|it| it.0 <= times[0].0.mul_f64(CLOSE))
                    .map(|it| it.1)
                    .collect();
            }
            Ok(field[0])
        })
    }

    fn on_trial<R>(&self, work: impl FnOnce(&Outputs) -> Result<R>) -> Result<R> {
        let kernel = (self.candidates.kernel)(0);
        let outputs = self
            .device
            .refuse_in_recording("tune a kernel")
            .and_then(|()| Outputs::save(self.candidates, self.arguments, self.device));
        let outputs = outputs.map_err(|error| error.during(kernel.name()))?;
        let (outcome, restored) = (work(&outputs), outputs.restore());
        outcome.and_then(|result| restored.map(|()| result))
    }

    unsafe fn agreeing(&self, outputs: &Outputs) -> Result<Vec<usize>> {
        let Candidates { labels, ignored, kernel, .. } = self.candidates;
        let mut reference = None;
        let compare = |number: usize| {
            let found = outputs.read(ignored).map_err(|error| {
                error.during(&format!("{}, with {}", kernel(0).name(), labels[number]))
            })?;
            let Some((first, expected)) = &reference else {
                reference = Some((number, found));
                return outputs.restore().map(|()| true);
            };
            if let Some((place, [one, other])) = outputs.difference(expected, &found) {
                bail!(
                    Fault,
                    "{}: the candidates disagree: {place} is {one} with {}, and {other} with {}. Mend the one \
                     that is wrong, or list an array that may differ in `#[tune(…, ignore = […])]`",
                    kernel(0).name(),
                    labels[*first],
                    labels[number]
                );
            }
            outputs.restore().map(|()| true)
        };
        // SAFETY: the caller's promise.
        unsafe { self.each_able(compare) }
    }
}
