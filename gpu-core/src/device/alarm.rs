//! Errors that a kernel raises while it runs, and that the next read-back reports.
//!
//! Each host thread has its own alarm for each cause, so one thread's mistake is not reported to
//! another. An array remembers the alarm of the kernels that led to it, so a thread that is handed
//! a spoiled array hears of it too.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::memory::mapped::Mapped;
use super::{Buffer, Device};
use crate::error::{Result, bail};

/// Why an alarm is raised.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    /// An index into a whole-array parameter is out of range.
    Index { kernel: &'static str, parameter: &'static str },
    /// A raw kernel's own reason. `{}` stands for the value.
    Message(&'static str),
}

impl Cause {
    /// Compares addresses, as this is on the launch path. At worst a cause gets two alarms.
    fn is(&self, other: &Self) -> bool {
        use std::ptr::eq;
        match (*self, *other) {
            (Self::Index { kernel: a, parameter: x }, Self::Index { kernel: b, parameter: y }) => {
                eq(a, b) && eq(x, y)
            }
            (Self::Message(a), Self::Message(b)) => eq(a, b),
            _ => false,
        }
    }
}

/// The words that `ks::raise` writes: whether it was called, the value and the bound.
pub(crate) struct AlarmSlot {
    cause: Cause,
    memory: Mapped,
    buffer: Buffer,
}

/// The alarms of threads that have ended.
#[derive(Default)]
pub(super) struct Retired(Mutex<Vec<&'static AlarmSlot>>);

struct Owned(Vec<&'static AlarmSlot>);

thread_local! {
    static OWNED: RefCell<Owned> = const { RefCell::new(Owned(Vec::new())) };
    /// The alarms of the graphs that this thread has replayed.
    static HEARD: RefCell<Vec<&'static AlarmSlot>> = const { RefCell::new(Vec::new()) };
    /// Whether a report leaves the alarms raised.
    static IS_PEEKING: Cell<bool> = const { Cell::new(false) };
}

impl Drop for Owned {
    fn drop(&mut self) {
        for &slot in &self.0 {
            retired(slot.buffer.device()).push(slot);
        }
    }
}

fn retired(device: &Device) -> MutexGuard<'static, Vec<&'static AlarmSlot>> {
    device.0.retired_alarms.0.lock().unwrap_or_else(PoisonError::into_inner)
}

impl AlarmSlot {
    pub const WORDS: usize = 3;
    /// The first word, if the value is to be read with no sign.
    const UNSIGNED: u64 = 1;

    /// This thread's alarm for `cause`.
    pub fn of(device: &Device, cause: Cause) -> Result<&'static Self> {
        let found = OWNED.try_with(|owned| {
            let owned = &mut owned.borrow_mut().0;
            if let Some(slot) =
                owned.iter().find(|slot| slot.cause.is(&cause) && slot.buffer.device() == device)
            {
                return Ok(*slot);
            }
            Self::adopt(device, cause).inspect(|slot| owned.push(slot))
        });
        found.unwrap_or_else(|_| Self::adopt(device, cause)).inspect(|slot| device.may_raise(slot))
    }

    /// Takes over a quiet alarm from a thread that has ended, or makes one.
    fn adopt(device: &Device, cause: Cause) -> Result<&'static Self> {
        let spare = {
            let mut retired = retired(device);
            retired.iter().position(|slot| slot.cause.is(&cause)).map(|at| retired.swap_remove(at))
        };
        if let Some(slot) = spare {
            device.finish()?;
            if slot.check().is_ok() {
                return Ok(slot);
            }
        }
        let memory = Mapped::new(device)?;
        let buffer = Buffer::of_alarm(device, memory.address());
        let slot: &'static Self = Box::leak(Box::new(Self { cause, memory, buffer }));
        slot.buffer.watch(slot);
        slot.words()[0].store(0, Ordering::Relaxed);
        Ok(slot)
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    fn words(&self) -> &[AtomicU64; Self::WORDS] {
        // SAFETY: the slot is aligned, large enough and initialised, and `self` keeps it.
        unsafe { &*self.memory.host().cast() }
    }

    fn check(&self) -> Result<()> {
        if self.words()[0].load(Ordering::Acquire) == 0 {
            return Ok(());
        }
        // The kernel may be on another stream, and not have written the rest yet.
        self.buffer.device().finish()?;
        let [mark, bits, bound] = self.words().each_ref().map(|word| word.load(Ordering::Relaxed));
        let value = if mark == Self::UNSIGNED { i128::from(bits) } else { i128::from(bits as i64) };
        match self.cause {
            Cause::Index { kernel, parameter } => {
                bail!(
                    Fault,
                    "{kernel}: index {value} is out of range for `{parameter}`, whose indexed length is {bound}"
                )
            }
            Cause::Message(message) => {
                bail!(Fault, "{}", message.replace("{}", &value.to_string()))
            }
        }
    }
}

/// Makes an alarm count among this thread's, whichever thread it was made for.
pub(super) fn listen(alarm: &'static AlarmSlot) {
    let _ = HEARD.try_with(|heard| {
        let mut heard = heard.borrow_mut();
        if !heard.iter().any(|known| std::ptr::eq(*known, alarm)) {
            heard.push(alarm);
        }
    });
}

/// Reports the first raised alarm among this thread's and `watched`, and resets this thread's.
/// The caller has waited for its stream.
pub(crate) fn report(device: &Device, watched: Option<&AlarmSlot>) -> Result<()> {
    let mut outcome = watched.map_or(Ok(()), AlarmSlot::check);
    let mut collect = |slots: &[&AlarmSlot]| {
        for slot in slots.iter().filter(|slot| slot.buffer.device() == device) {
            if let Err(error) = slot.check() {
                if !IS_PEEKING.get() {
                    slot.words()[0].store(0, Ordering::Relaxed);
                }
                if outcome.is_ok() {
                    outcome = Err(error);
                }
            }
        }
    };
    // A thread that is ending has retired its alarms.
    let _ = OWNED.try_with(|owned| collect(&owned.borrow().0));
    let _ = HEARD.try_with(|heard| collect(&heard.borrow()));
    outcome
}

impl Buffer {
    /// Has `read` read the buffer back for a caller that cannot pass an error on. What it hears of is
    /// reported again by the next read-back.
    pub(crate) fn peek<R>(&self, read: impl FnOnce() -> Result<R>) -> Result<R> {
        struct Leave(bool);
        impl Drop for Leave {
            fn drop(&mut self) {
                IS_PEEKING.set(self.0);
            }
        }
        let (watched, _leave) = (self.alarm(), Leave(IS_PEEKING.replace(true)));
        read().inspect_err(|_| watched.into_iter().for_each(|alarm| self.watch(alarm)))
    }
}

/// A buffer's link to an alarm.
#[derive(Default)]
pub(super) struct Watch(AtomicPtr<AlarmSlot>);

impl Watch {
    pub fn get(&self) -> Option<&'static AlarmSlot> {
        // SAFETY: `set` stores only null or a `&'static`.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, slot: Option<&'static AlarmSlot>) {
        let pointer = slot.map_or(std::ptr::null(), std::ptr::from_ref);
        self.0.store(pointer.cast_mut(), Ordering::Release);
    }
}
