//! Errors that a kernel raises while it runs, and that belong to the data which it writes.
//!
//! Each launch that can raise one gets [alarms](Alarms) of its own, in a [page](page) of its thread's
//! [own](thread_pages). Each buffer has a [taint](taint): the alarms of all the work that led to it.
//! Queueing passes taints on and waits for nothing. A read-back looks at its buffer's alarms, and
//! `synchronize` at its thread's.

mod flow;
mod page;
mod taint;
mod thread_pages;

use std::sync::Arc;

pub(crate) use flow::Flow;
pub(super) use flow::RecordedFlows;
pub(super) use page::PAGE_BYTES;
pub(super) use taint::SharedTaint;
pub(crate) use taint::{Taint, peek};
pub(super) use thread_pages::{Retired, report_to_thread};

use super::streams::scope;
use super::{Buffer, Device};
use crate::error::{Error, Result, bail, make_error};
use page::{PAGE_ALARMS, Page};

/// Why an alarm is raised.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    /// An index into a whole array or a window is out of range.
    Index { kernel: &'static str, parameter: &'static str },
    /// `coordinate` is given an axis that the shape lacks.
    Coordinate { kernel: &'static str },
    /// A raw kernel's own reason. `{}` stands for the value.
    Message(&'static str),
}

impl Cause {
    /// The error for the words that `ks::raise` has written.
    fn error(self, [mark, bits, bound]: [u64; Alarms::WORDS]) -> Error {
        const UNSIGNED: u64 = 1;
        const ABSENT_AXIS: u64 = 3;
        const WRONG_COUNT: u64 = 4;
        const PAST_RADIUS: u64 = 5;
        const ALONG_AXIS: u64 = 6;
        let value = if mark == UNSIGNED { i128::from(bits) } else { i128::from(bits as i64) };
        match self {
            Self::Index { kernel, parameter } if mark == ABSENT_AXIS => make_error!(
                Fault,
                "{kernel}: axis {value} is out of range for `{parameter}`, whose `ndim()` is {bound}"
            ),
            Self::Index { kernel, parameter } if mark == WRONG_COUNT => make_error!(
                Fault,
                "{kernel}: `{parameter}` takes one index for each axis, so {bound} and not {value}"
            ),
            Self::Index { kernel, parameter } if mark == PAST_RADIUS => make_error!(
                Fault,
                "{kernel}: offset {value} is out of range for the window of `{parameter}`, whose radius is {bound}"
            ),
            Self::Index { kernel, parameter } if mark >= ALONG_AXIS => make_error!(
                Fault,
                "{kernel}: index {value} is out of range for axis {} of `{parameter}`, whose length is {bound}",
                mark - ALONG_AXIS
            ),
            Self::Coordinate { kernel } => make_error!(
                Fault,
                "{kernel}: axis {value} is out of range for `coordinate`, as the shape has {bound} axes"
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
            thread_pages::reserve(device, causes, count)?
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
        thread_pages::stand_in(self, message)
    }
}
