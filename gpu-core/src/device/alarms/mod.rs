//! Errors that a kernel raises while it runs, and that belong to the data which it writes.
//!
//! Each launch that can raise one gets [alarms](Alarms) of its own, in a [page](page) of its thread's
//! [ledger](ledger). Each buffer has a [taint](taint): the alarms of all the work that led to it.
//! Queueing passes taints on and waits for nothing. A read-back looks at its buffer's alarms, and
//! `synchronize` at its thread's.

mod flow;
mod ledger;
mod page;
mod taint;

use std::sync::Arc;

pub(crate) use flow::Flow;
pub(super) use flow::RecordedFlows;
pub(super) use ledger::{Retired, report_to_thread};
pub(super) use page::PAGE_BYTES;
pub(super) use taint::SharedTaint;
pub(crate) use taint::{Taint, peek};

use super::streams::scope;
use super::{Buffer, Device};
use crate::error::{Error, Result, bail, make_error};
use page::{PAGE_ALARMS, Page};

/// Why an alarm is raised.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    /// An index into a whole-array parameter is out of range.
    Index { kernel: &'static str, parameter: &'static str },
    /// A raw kernel's own reason. `{}` stands for the value.
    Message(&'static str),
}

impl Cause {
    /// The error for the words that `ks::raise` has written.
    fn error(self, [mark, bits, bound]: [u64; Alarms::WORDS]) -> Error {
        const UNSIGNED: u64 = 1;
        const ABSENT_AXIS: u64 = 3;
        let value = if mark == UNSIGNED { i128::from(bits) } else { i128::from(bits as i64) };
        match self {
            Self::Index { kernel, parameter } if mark == ABSENT_AXIS => make_error!(
                Fault,
                "{kernel}: axis {value} is out of range for `{parameter}`, whose `ndim()` is {bound}"
            ),
            Self::Index { kernel, parameter } => make_error!(
                Fault,
                "{kernel}: index {value} is out of range for `{parameter}`, whose indexed length is {bound}"
            ),
            Self::Message(message) => {
                make_error!(Fault, "{}", message.replace("{}", &value.to_string()))
            }
        }
    }
}

/// Adjacent alarms, for work that is queued on the current stream before they are dropped.
pub(crate) struct Alarms {
    place: Place,
    first: usize,
    count: usize,
}

enum Place {
    Page(Arc<Page>),
    /// The page with this number of the graph that is being recorded.
    Graph(usize, Buffer),
}

impl Alarms {
    /// What `ks::raise` writes: whether it was called, the value and the bound.
    pub const WORDS: usize = 3;
    const BYTES: usize = Self::WORDS * size_of::<u64>();

    /// One quiet alarm for each cause.
    pub fn new(device: &Device, causes: impl Iterator<Item = Cause> + Clone) -> Result<Self> {
        let count = causes.clone().count();
        if count > PAGE_ALARMS {
            bail!(Launch, "{count} alarms are passed, and the limit is {PAGE_ALARMS}");
        }
        let (place, first) = if device.is_recording() {
            RecordedFlows::reserve(device, causes, count)?
        } else {
            ledger::reserve(device, causes, count)?
        };
        Ok(Self { place, first, count })
    }

    /// Where a kernel finds the alarm with this number.
    pub fn address(&self, number: usize) -> u64 {
        let start = match &self.place {
            Place::Page(page) => page.memory.address(),
            Place::Graph(_, buffer) => buffer.address(),
        };
        start + ((self.first + number) * Self::BYTES) as u64
    }

    /// The number of alarms.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl Drop for Alarms {
    fn drop(&mut self) {
        if let Place::Page(page) = &self.place {
            page.note_queued(scope::timeline(&page.device));
        }
    }
}

impl Device {
    /// What stands for an alarm among a kernel's arguments. Each launch puts its own in that place.
    pub(crate) fn alarm_stand_in(&self, message: &'static str) -> Result<Buffer> {
        ledger::stand_in(self, message)
    }
}
