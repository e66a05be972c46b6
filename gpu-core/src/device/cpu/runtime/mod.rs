//! The scheduler of a block's threads. It is C++, so that debug builds run it optimised too.

use std::cell::Cell;
use std::ffi::c_void;
use std::time::Duration;

use once_cell::sync::OnceCell;

use super::job::Job;
use crate::device::cpu::from_cuda;
use crate::device::cpu::host::{self, Library, SourceFile, source_files};
use crate::error::{Result, make_error};

const BASE: &[SourceFile] = source_files!(".": "job.h", "fibers.h", "worker.h", "signals.h");
const UNOBSERVED: &[SourceFile] = source_files!(".": "unobserved.h");
const OBSERVER: &[SourceFile] = source_files!("../checker":
    "list.h", "shadow.h", "knowledge.h", "state.h", "findings.h", "order.h", "bounds.h", "locals.h",
    "races.h", "spinning.h", "allocations.h", "traffic.h", "events.h", "observer.h");
const SCHEDULER: &[SourceFile] = source_files!(".": "scheduler.h", "collectives.h", "division.h", "indices.h", "crashes.h", "exports.h");
const CHECKER_EXPORTS: &[SourceFile] = source_files!("../checker": "exports.h");

/// The functions of `runtime/exports.h`, built with the checker or without.
pub(super) struct Runtime {
    new_worker: unsafe extern "C" fn() -> *mut c_void,
    free_worker: unsafe extern "C" fn(*mut c_void),
    work: unsafe extern "C" fn(*mut c_void, *const Job, u64),
    checked: bool,
    pub library: Library,
}

/// A host thread's scheduler and dynamic shared memory.
struct Worker(Cell<Option<(&'static Runtime, *mut c_void)>>);

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((runtime, worker)) = self.0.get() {
            // SAFETY: this runtime made the worker, and its thread is ending.
            unsafe { (runtime.free_worker)(worker) };
        }
    }
}

impl Runtime {
    pub fn get(checked: bool) -> Result<&'static Self> {
        static LOADED: [OnceCell<Runtime>; 2] = [const { OnceCell::new() }; 2];
        LOADED[usize::from(checked)].get_or_try_init(|| {
            let files = match checked {
                true => [BASE, OBSERVER, SCHEDULER, CHECKER_EXPORTS, from_cuda::HOOKS].concat(),
                false => [BASE, UNOBSERVED, SCHEDULER].concat(),
            };
            let options = ["-O2", "-pthread", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE"];
            let library = host::load(&files, "", &options, |compiler, log| {
                make_error!(
                    Unavailable,
                    "{compiler} cannot build the CPU device's runtime; set CXX to g++ 11, clang++ 14 \
                     or a later one\n{log}"
                )
            })?;
            // SAFETY: the types are those of `exports.h`, and the library is never unloaded.
            unsafe {
                let start = library.function::<unsafe extern "C" fn()>("ks_start")?;
                let runtime = Self {
                    new_worker: library.function("ks_new_worker")?,
                    free_worker: library.function("ks_free_worker")?,
                    work: library.function("ks_work")?,
                    checked,
                    library,
                };
                start();
                Ok(runtime)
            }
        })
    }

    /// Runs the job's blocks on this thread until none is left, or `patience` has run out.
    ///
    /// # Safety
    /// The job's kernel must be loaded, built for this runtime, and sound with its parameters.
    pub unsafe fn work(&'static self, job: &Job, patience: Option<Duration>) {
        thread_local! {
            static WORKERS: [Worker; 2] = const { [const { Worker(Cell::new(None)) }; 2] };
        }
        let work_as = |Worker(slot): &Worker| {
            // SAFETY: making a worker has no conditions.
            let worker = slot.get().map_or_else(|| unsafe { (self.new_worker)() }, |kept| kept.1);
            if worker.is_null() {
                return job.run_out_of_memory();
            }
            slot.set(Some((self, worker)));
            // SAFETY: the worker is this thread's own, and the caller vouches for the job.
            unsafe { (self.work)(worker, job, patience.map_or(0, |time| time.as_nanos() as u64)) }
        };
        // A launch from a thread-local's destructor may come after the worker has gone.
        if WORKERS.try_with(|workers| work_as(&workers[usize::from(self.checked)])).is_err() {
            work_as(&Worker(Cell::new(None)));
        }
    }
}
