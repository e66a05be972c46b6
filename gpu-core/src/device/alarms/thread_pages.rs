//! Each thread's pages on each device, which it hands alarms out of with no shared lock.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::page::Page;
use super::{Cause, Place};
use crate::device::{Buffer, Device};
use crate::error::{Error, Result};

/// A thread that keeps up with its device never needs more pages than it starts with.
const FIRST_PAGES: usize = 4;
/// How many pages whose work has ended are kept, for reuse or for `synchronize`.
const KEPT_PAGES: usize = 32;

struct ThreadPages {
    device: Device,
    /// Oldest first. The last hands out alarms.
    busy: VecDeque<Arc<Page>>,
    /// Those whose work has ended, oldest first.
    settled: VecDeque<Arc<Page>>,
    /// An error that the thread has not heard of, from a page that was not kept.
    overdue: Option<Error>,
    stand_ins: Vec<Buffer>,
}

/// The pages of threads that have ended. New threads take them over, and so settle their pages.
#[derive(Default)]
pub(in crate::device) struct Retired(Mutex<Vec<ThreadPages>>);

struct Owned(Vec<ThreadPages>);

thread_local! {
    static OWNED: RefCell<Owned> = const { RefCell::new(Owned(Vec::new())) };
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.drain(..).for_each(ThreadPages::retire);
    }
}

fn retired(device: &Device) -> MutexGuard<'static, Vec<ThreadPages>> {
    device.0.retired_pages.0.lock().unwrap_or_else(PoisonError::into_inner)
}

impl ThreadPages {
    fn open(device: &Device) -> Result<Self> {
        if let Some(own) = retired(device).pop() {
            return Ok(own);
        }
        let mut settled = VecDeque::with_capacity(KEPT_PAGES + 1);
        for _ in 0..FIRST_PAGES {
            settled.push_back(Arc::new(Page::new(device)?));
        }
        let busy = VecDeque::with_capacity(KEPT_PAGES);
        Ok(Self { device: device.clone(), busy, settled, overdue: None, stand_ins: Vec::new() })
    }

    fn retire(mut self) {
        // The next thread hears of nothing that this one has launched.
        self.pages().for_each(|page| page.told.store(page.handed_out(), Ordering::Relaxed));
        self.overdue = None;
        retired(&self.device).push(self);
    }

    fn pages(&self) -> impl Iterator<Item = &Arc<Page>> {
        self.settled.iter().chain(&self.busy)
    }

    /// Starts a new page.
    #[cold]
    fn turn_page(&mut self) -> Result<()> {
        while self.busy.front().map_or(Ok(false), |page| page.settle())? {
            self.settled.extend(self.busy.pop_front());
            if self.settled.len() > KEPT_PAGES
                && let Some(oldest) = self.settled.pop_front()
                && self.overdue.is_none()
            {
                self.overdue = untold(&oldest).map(|raised| oldest.error(raised));
            }
        }
        let spare = self.settled.iter_mut().position(|page| {
            Arc::get_mut(page).filter(|page| untold(page).is_none()).map(Page::reset).is_some()
        });
        let page = match spare.and_then(|place| self.settled.remove(place)) {
            Some(page) => page,
            None => Arc::new(Page::new(&self.device)?),
        };
        self.busy.push_back(page);
        Ok(())
    }
}

/// The raised alarms that the page's thread has not heard of, if there are any.
fn untold(page: &Page) -> Option<u64> {
    let unheard = page.handed_out() & !page.told.load(Ordering::Relaxed);
    Some(page.raised(unheard)).filter(|&raised| raised != 0)
}

/// Passes this thread's pages to `action`. A thread that is ending borrows retired ones.
fn with_own<R>(device: &Device, action: impl Fn(&mut ThreadPages) -> Result<R>) -> Result<R> {
    let outcome = OWNED.try_with(|owned| {
        let all = &mut owned.borrow_mut().0;
        if let Some(own) = all.iter_mut().find(|own| own.device == *device) {
            return action(own);
        }
        let mut own = ThreadPages::open(device)?;
        let outcome = action(&mut own);
        all.push(own);
        outcome
    });
    outcome.unwrap_or_else(|_| {
        let mut own = ThreadPages::open(device)?;
        let outcome = action(&mut own);
        own.retire();
        outcome
    })
}

/// As [`with_own`], if the thread has any.
fn with_existing<R>(device: &Device, action: impl FnOnce(&mut ThreadPages) -> R) -> Option<R> {
    let find = |owned: &RefCell<Owned>| {
        owned.borrow_mut().0.iter_mut().find(|own| own.device == *device).map(action)
    };
    OWNED.try_with(find).ok().flatten()
}

/// Finds room for `count` alarms, and returns the number of the first too.
pub(super) fn reserve(
    device: &Device,
    causes: impl Iterator<Item = Cause> + Clone,
    count: usize,
) -> Result<(Place, usize)> {
    with_own(device, |own| {
        loop {
            if let Some(page) = own.busy.back()
                && let Some(first) = page.reserve(causes.clone(), count)
            {
                return Ok((Place::Page(page.clone()), first));
            }
            own.turn_page()?;
        }
    })
}

pub(super) fn stand_in(device: &Device, message: &'static str) -> Result<Buffer> {
    with_own(device, |own| {
        let is_it = |buffer: &&Buffer| buffer.alarm_message().is_some_and(|it| it == message);
        if let Some(buffer) = own.stand_ins.iter().find(is_it) {
            return Ok(buffer.clone());
        }
        Buffer::for_alarm(device, message).inspect(|buffer| own.stand_ins.push(buffer.clone()))
    })
}

/// Notes that this thread has heard of some alarms. That counts if it has launched their work.
pub(super) fn tell_thread(page: &Arc<Page>, alarms: u64) {
    with_existing(&page.device, |own| {
        if own.pages().any(|it| Arc::ptr_eq(it, page)) {
            page.told.fetch_or(alarms, Ordering::Relaxed);
        }
    });
}

/// Reports the first of the raised alarms that this thread has launched and not heard of, and
/// counts them all as heard.
pub(in crate::device) fn report_to_thread(device: &Device) -> Result<()> {
    let report = |own: &mut ThreadPages| {
        let mut first = own.overdue.take();
        for page in own.pages() {
            let Some(raised) = untold(page) else { continue };
            page.told.fetch_or(raised, Ordering::Relaxed);
            if first.is_none() {
                // The kernel may be on another stream, and not have written all its words yet.
                device.finish()?;
                first = Some(page.error(raised));
            }
        }
        first.map_or(Ok(()), Err)
    };
    with_existing(device, report).unwrap_or(Ok(()))
}
