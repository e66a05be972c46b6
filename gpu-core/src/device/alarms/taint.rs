//! The alarms of the work that has led to some data.
//!
//! A taint stays small: an alarm leaves it once its page has settled and shows it quiet, and of the
//! settled pages with raised ones it keeps one.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::page::Page;
use super::thread_pages;
use crate::device::Buffer;
use crate::error::Result;

/// Some alarms of one page.
struct Entry {
    page: Arc<Page>,
    alarms: u64,
    /// Those that a read-back has reported, of this very buffer or of each that the work has read.
    reported: u64,
}

/// Finds the entry for `page`, or makes an empty one.
fn entry<'a>(entries: &'a mut Vec<Entry>, page: &Arc<Page>) -> &'a mut Entry {
    let place = entries.iter().position(|entry| Arc::ptr_eq(&entry.page, page));
    let place = place.unwrap_or_else(|| {
        entries.push(Entry { page: page.clone(), alarms: 0, reported: 0 });
        entries.len() - 1
    });
    &mut entries[place]
}

/// Drops what can no longer decide whether a read-back fails.
fn prune(entries: &mut Vec<Entry>) {
    let mut has_raised = [false; 2];
    entries.retain_mut(|entry| {
        let Some(outcome) = entry.page.outcome() else { return entry.alarms != 0 };
        entry.alarms &= outcome;
        let is_reported = entry.alarms & !entry.reported == 0;
        entry.alarms != 0 && !std::mem::replace(&mut has_raised[usize::from(is_reported)], true)
    });
}

/// A buffer's taint. Most buffers have none, and then nothing takes the lock.
#[derive(Default)]
pub(in crate::device) struct SharedTaint {
    is_tainted: AtomicBool,
    entries: Mutex<Vec<Entry>>,
}

impl SharedTaint {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.is_tainted.load(Ordering::Acquire)
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Entry>)) {
        let mut entries = self.entries();
        change(&mut entries);
        prune(&mut entries);
        self.is_tainted.store(!entries.is_empty(), Ordering::Release);
    }

    #[inline]
    pub fn clear(&self) {
        if !self.is_empty() {
            self.change(Vec::clear);
        }
    }

    pub(super) fn absorb(&self, taint: &Taint) {
        self.change(|own| taint.0.iter().for_each(|it| entry(own, &it.page).alarms |= it.alarms));
    }
}

/// The taint of a piece of work, as it was when that was queued.
#[derive(Default)]
pub(crate) struct Taint(Vec<Entry>);

thread_local! {
    /// The room of the last taint that was dropped, so that a launch allocates none.
    static SPARE: Cell<Vec<Entry>> = const { Cell::new(Vec::new()) };
    /// Whether a report leaves everything as it is.
    static IS_PEEKING: Cell<bool> = const { Cell::new(false) };
}

impl Taint {
    /// A buffer's, now.
    pub fn of(buffer: &Buffer) -> Self {
        let mut taint = Self::default();
        taint.include(buffer);
        taint
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds alarms, of which some have been reported.
    pub(super) fn add(&mut self, page: &Arc<Page>, alarms: u64, reported: u64) {
        if self.0.capacity() == 0 {
            self.0 = SPARE.try_with(Cell::take).unwrap_or_default();
        }
        let own = entry(&mut self.0, page);
        let news = own.alarms & !own.reported | alarms & !reported;
        own.alarms |= alarms;
        own.reported = own.alarms & !news;
    }

    #[inline]
    pub(super) fn include(&mut self, buffer: &Buffer) {
        if !buffer.taint().is_empty() {
            let entries = buffer.taint().entries();
            entries.iter().for_each(|it| self.add(&it.page, it.alarms, it.reported));
        }
    }

    /// This taint of an array, with whatever more a later copy of it has.
    pub fn with_copy(mut self, copy: Self) -> Self {
        if self.is_empty() {
            return copy;
        }
        copy.0.iter().for_each(|it| entry(&mut self.0, &it.page).alarms |= it.alarms);
        self
    }

    /// Ends a read-back of `sources`, whose work has this taint and has ended.
    ///
    /// It fails if an alarm is raised that no earlier read-back of them has reported.
    pub fn report<'a>(&self, sources: impl Iterator<Item = &'a Buffer> + Clone) -> Result<()> {
        let first = |skips_told: bool| {
            self.0.iter().try_for_each(|Entry { page, alarms, reported }| {
                let told = if skips_told { page.told.load(Ordering::Relaxed) } else { 0 };
                let news = page.raised(alarms & !reported & !told);
                if news == 0 { Ok(()) } else { Err(page.error(news)) }
            })
        };
        // An error that nobody has heard of comes before one that another array has reported.
        let outcome = first(true).and_then(|()| first(false));
        if !IS_PEEKING.get() {
            self.0.iter().for_each(|entry| entry.conclude(sources.clone()));
        }
        outcome
    }
}

impl Entry {
    /// Takes the quiet alarms off the sources, and marks the raised ones as reported.
    fn conclude<'a>(&self, sources: impl Iterator<Item = &'a Buffer>) {
        let raised = self.page.raised(self.alarms);
        if raised != 0 {
            thread_pages::tell_thread(&self.page, raised);
        }
        for taint in sources.map(Buffer::taint).filter(|taint| !taint.is_empty()) {
            taint.change(|entries| {
                if let Some(own) = entries.iter_mut().find(|it| Arc::ptr_eq(&it.page, &self.page)) {
                    own.alarms &= raised | !self.alarms;
                    own.reported |= raised & own.alarms;
                }
            });
        }
    }
}

impl Drop for Taint {
    #[inline]
    fn drop(&mut self) {
        if self.0.capacity() > 0 {
            self.0.clear();
            let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
        }
    }
}

/// Has `read` read back for a caller that cannot pass an error on. The next read-back gets it again.
pub(crate) fn peek<R>(read: impl FnOnce() -> R) -> R {
    struct Leave(bool);
    impl Drop for Leave {
        fn drop(&mut self) {
            IS_PEEKING.set(self.0);
        }
    }
    let _leave = Leave(IS_PEEKING.replace(true));
    read()
}
