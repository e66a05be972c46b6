//! Runs closures when a stream gets to them, on one thread for the whole process.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use once_cell::sync::OnceCell;

use super::driver::check;
use super::{Cuda, sys};
use crate::device::backend::Handle;
use crate::error::{Result, make_error};

type Action = Box<dyn FnOnce() + Send>;

/// The driver's own thread may not call the driver, and a closure may do anything.
static RUNNER: OnceCell<Sender<Action>> = OnceCell::new();

fn start_runner() -> Result<Sender<Action>> {
    let (sender, actions) = channel::<Action>();
    // A waker that panics must not stop the others.
    let run = move || actions.into_iter().for_each(|it| drop(catch_unwind(AssertUnwindSafe(it))));
    match std::thread::Builder::new().name("kernelsmith-waker".into()).spawn(run) {
        Ok(_) => Ok(sender),
        Err(error) => {
            Err(make_error!(Unavailable, "cannot start the thread that wakes tasks: {error}"))
        }
    }
}

/// Runs on the driver's thread, which holds the stream meanwhile.
unsafe extern "system" fn run_at_once(_: sys::CUstream, _: sys::CUresult, action: *mut c_void) {
    // SAFETY: `queue` has leaked this box, and the driver calls once.
    unsafe { Box::from_raw(action.cast::<Action>())() };
}

impl Cuda {
    /// Keeps the later work of `stream` from starting until the result is dropped, or for `limit`.
    pub fn hold(&self, stream: Handle, limit: Duration) -> Result<Sender<()>> {
        let (sender, receiver) = channel();
        self.queue(stream, Box::new(move || _ = receiver.recv_timeout(limit))).map(|()| sender)
    }

    /// Runs `action` once the work now in `stream` has ended, or the GPU has faulted.
    pub fn when_reached(&self, stream: Handle, action: Action) -> Result<()> {
        let runner = RUNNER.get_or_try_init(start_runner)?;
        self.queue(stream, Box::new(|| drop(runner.send(action))))
    }

    /// `action` must not call the driver.
    fn queue(&self, stream: Handle, action: Action) -> Result<()> {
        let _current = self.enter()?;
        let action = Box::into_raw(Box::new(action));
        // SAFETY: the stream is live, and the box is freed either by the callback or here. The newer
        // `cuLaunchHostFunc` would never call back after a fault.
        unsafe {
            let status = sys::cuStreamAddCallback(stream as _, run_at_once, action.cast(), 0);
            check(status, "wait for the GPU").inspect_err(|_| drop(Box::from_raw(action)))
        }
    }
}
