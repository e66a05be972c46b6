//! Launches that are recorded once and replayed as one.
//!
//! Recording only makes a list, so kernels may compile and memory may be allocated meanwhile. A GPU's
//! driver captures the finished list.

use std::cell::RefCell;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use super::queue::Uses;
use super::recording::Recording;
use super::scope::{self, Change};
use crate::device::alarms::RecordedFlows;
use crate::device::cuda::Executable;
use crate::device::{Device, select};
use crate::error::{Error, Result};

/// A sequence of launches that replays for a fraction of what launching each of them costs.
///
/// A graph works on the very arrays that it was recorded with, and keeps their memory alive. To give
/// it new input, write into those arrays. Scalars and shapes are fixed.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Graph, elementwise};
/// elementwise! {
///     fn square(x: i32) -> (y: i32) { "y = x * x;" }
/// }
/// let device = Device::auto()?;
/// let mut x = Array::zeros(&device, 2)?;
/// let (graph, fourth) = Graph::record(&device, || square(square(&x)?))?;
/// x.copy_from_slice(&[2, 3])?;
/// graph.replay()?;
/// assert_eq!(fourth.to_vec()?, [16, 81]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
pub struct Graph {
    device: Device,
    /// The driver's form, with the count of [`Device::note_new_module`] at which it was made.
    captured: Mutex<Option<(usize, Executable)>>,
    recording: Arc<Recording>,
}

impl Graph {
    /// Records what `work` queues on `device` from this thread, and returns its result too.
    ///
    /// Nothing runs yet, so the arrays that `work` makes hold zeros until the first replay, and
    /// whatever waits for the device is an `Err`. Data from the host is recorded as it is now.
    pub fn record<R>(device: &Device, work: impl FnOnce() -> Result<R>) -> Result<(Self, R)> {
        let recording = RefCell::default();
        let result = scope::enter(device, Change::Record(&recording), work)?;
        let recording = Arc::new(recording.into_inner());
        let graph = Self { device: device.clone(), captured: Mutex::default(), recording };
        graph.with_executable(|_| Ok(())).map_err(|error| error.during("Graph::record"))?;
        Ok((graph, result))
    }

    /// Queues all the recorded work on the current stream, and does not wait.
    pub fn replay(&self) -> Result<()> {
        let (device, steps) = (&self.device, self.recording.steps.len());
        let _span = tracing::trace_span!("replay", %device, steps).entered();
        let pass_taints_on = || RecordedFlows::replay(&self.recording, device);
        let nest = |outer: &mut Recording| {
            let recording = self.recording.clone();
            outer.push(self.uses(), Box::new(move || run(&recording)))
        };
        if let Some(nested) = scope::recording(device, nest) {
            return nested.and_then(|()| pass_taints_on());
        }
        let _turn = device.turn();
        // Only a replay step by step can tell which kernel faulted.
        let replay = |executable: Option<&Executable>| match executable {
            Some(whole) if !select::launches_wait() => device.with_room(|| whole.launch()),
            _ => run(&self.recording).map_err(|error| self.recover(error)),
        };
        device.submit_in_turn(self.uses(), || {
            self.with_executable(replay).and_then(|()| pass_taints_on())
        })?;
        if select::launches_wait() { device.backend().synchronize() } else { Ok(()) }
    }

    /// The device that the graph runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    fn uses(&self) -> impl Uses<'_> {
        self.recording.holds.iter().map(|hold| (&hold.buffer, hold.access))
    }

    /// A kernel that stopped halfway has not reset its counters.
    fn recover(&self, error: Error) -> Error {
        self.recording.holds.iter().for_each(|hold| hold.buffer.reset_if_counters());
        error
    }

    /// Passes the driver's form to `action`, if this is a GPU.
    fn with_executable(
        &self,
        action: impl FnOnce(Option<&Executable>) -> Result<()>,
    ) -> Result<()> {
        let Some(gpu) = self.device.gpu().filter(|_| !self.recording.steps.is_empty()) else {
            return action(None);
        };
        let mut captured = self.captured.lock().unwrap_or_else(PoisonError::into_inner);
        let modules = self.device.0.new_modules.load(Ordering::Acquire);
        if captured.as_ref().is_none_or(|(made_at, _)| *made_at != modules) {
            let steps = || run(&self.recording);
            let capture = |stream| scope::enter(&self.device, Change::Capture(stream), steps);
            *captured =
                Some((modules, self.device.with_room(|| Executable::capture(gpu, capture))?));
        }
        action(captured.as_ref().map(|(_, executable)| executable))
    }
}

fn run(recording: &Recording) -> Result<()> {
    recording.steps.iter().try_for_each(|step| step())
}

impl Device {
    /// Whether a recorded kernel that runs now must wait, as [`Self::launch`] then does.
    pub(crate) fn steps_wait(&self) -> bool {
        select::launches_wait() && !scope::is_capturing()
    }

    /// Tells the graphs that some kernels now run from another module, with other variables.
    pub(crate) fn note_new_module(&self) {
        self.0.new_modules.fetch_add(1, Ordering::AcqRel);
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Graph of {} steps on {}", self.recording.steps.len(), self.device)
    }
}
