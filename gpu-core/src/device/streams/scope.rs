//! Where the calling thread's work goes: to which stream, or into which recording.

use std::cell::{Cell, RefCell};

use super::recording::Recording;
use super::timeline::Timeline;
use crate::device::Device;
use crate::device::backend::{Backend, Handle};

/// Holds for one device while a closure runs. The scopes of a thread form a list on its stack.
struct Scope<'a> {
    device: &'a Device,
    change: Change<'a>,
    outer: *const Scope<'a>,
}

/// What a scope does to the work that is queued in it.
#[derive(Clone, Copy)]
pub(in crate::device) enum Change<'a> {
    /// Sends it to this timeline, whose handle this is.
    Stream(&'static Timeline, Handle),
    /// Sends the backend's calls to a stream that the driver is capturing.
    Capture(Handle),
    /// Keeps it for later.
    Record(&'a RefCell<Recording>),
}

thread_local! {
    static INNERMOST: Cell<*const Scope<'static>> = const { Cell::new(std::ptr::null()) };
}

pub(in crate::device) fn enter<R>(
    device: &Device,
    change: Change<'_>,
    work: impl FnOnce() -> R,
) -> R {
    struct Leave(*const Scope<'static>);
    impl Drop for Leave {
        fn drop(&mut self) {
            INNERMOST.set(self.0);
        }
    }
    let scope = Scope { device, change, outer: INNERMOST.get().cast() };
    let _leave = Leave(INNERMOST.replace((&raw const scope).cast()));
    work()
}

/// The first answer that `ask` gives, from the innermost scope outwards.
#[inline]
fn find<R>(mut ask: impl FnMut(&Scope<'_>) -> Option<R>) -> Option<R> {
    let mut next = INNERMOST.get();
    // SAFETY: a scope leaves the list before its frame ends, and `ask` cannot keep the reference.
    while let Some(scope) = unsafe { next.as_ref() } {
        if let Some(answer) = ask(scope) {
            return Some(answer);
        }
        next = scope.outer;
    }
    None
}

/// The timeline of this thread's work on `device`.
#[inline]
pub(in crate::device) fn timeline(device: &Device) -> &'static Timeline {
    let chosen = find(|scope| match scope.change {
        Change::Stream(timeline, _) if scope.device == device => Some(timeline),
        _ => None,
    });
    chosen.unwrap_or(&device.0.timelines.home)
}

/// The stream for this thread's calls to `backend`, unless it is the default one.
#[inline]
pub(in crate::device) fn handle(backend: &dyn Backend) -> Option<Handle> {
    find(|scope| match scope.change {
        Change::Stream(_, handle) | Change::Capture(handle) => {
            std::ptr::addr_eq(scope.device.backend(), backend).then_some(handle)
        }
        Change::Record(_) => None,
    })
}

/// Whether the driver is capturing this thread's calls, which then must not wait.
pub(in crate::device) fn is_capturing() -> bool {
    find(|scope| matches!(scope.change, Change::Capture(_)).then_some(())).is_some()
}

/// Passes this thread's recording on `device` to `action`, if there is one.
#[inline]
pub(in crate::device) fn recording<R>(
    device: &Device,
    action: impl FnOnce(&mut Recording) -> R,
) -> Option<R> {
    let mut action = Some(action);
    find(|scope| match scope.change {
        Change::Record(recording) if scope.device == device => {
            action.take().map(|action| action(&mut recording.borrow_mut()))
        }
        _ => None,
    })
}
