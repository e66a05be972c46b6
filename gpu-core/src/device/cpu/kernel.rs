//! A kernel that is loaded on the CPU.

use std::ffi::c_void;
use std::sync::Arc;

use super::job::{Entry, Job, Outcome};
use super::module::Module;
use super::profile::{self, Counts};
use super::route::Code;
use super::workers::{self, Pace};
use super::{MAX_SHARED_BYTES, host, report};
use crate::device::backend::{Function, Operands, Resources};
use crate::device::{Launch, Route};
use crate::error::{Result, bail};

/// A core stands for a multiprocessor, and holds what one of an H100's does.
const RESIDENT_THREADS: u32 = 2048;
const RESIDENT_BLOCKS: u32 = 32;
const MAX_THREADS: u32 = 1024;

pub(super) struct Kernel {
    module: Arc<Module>,
    /// Its place among the program's entry and its siblings.
    index: usize,
    entry: Entry,
    max_threads: u32,
    pace: Pace,
}

impl Kernel {
    /// The program's entry (0) or one of its siblings.
    pub fn of(module: Arc<Module>, index: usize) -> Result<Self> {
        let library = &module.code.library;
        // SAFETY: both routes give an entry this type, and the kernel keeps the library loaded.
        let entry = unsafe { library.function(&host::entry_name(index)) }?;
        // SAFETY: both give a bound this type, and it only returns a constant.
        let bound = unsafe { library.function::<extern "C" fn() -> u32>(&host::bound_name(index)) };
        let bound =
            bound.ok().map(|bound| bound()).filter(|bound| (1..MAX_THREADS).contains(bound));
        Ok(Self {
            module,
            index,
            entry,
            max_threads: bound.unwrap_or(MAX_THREADS),
            pace: Pace::default(),
        })
    }

    /// # Safety
    /// As for [`Function::launch`]. A profiled kernel needs one of `counts` for each instruction.
    unsafe fn run(
        &self,
        launch: &Launch,
        parameters: &[*const c_void],
        operands: &Operands<'_>,
        counts: &mut [Counts],
    ) -> Result<()> {
        let Module { runtime, checker, .. } = &*self.module;
        let mut job = Job::new(self.entry, launch, parameters, workers::count());
        self.check_limits(launch, &job)?;
        let run = |job: &Job| {
            // SAFETY: the caller vouches for the kernel and its parameters.
            let work = |patience| unsafe { runtime.work(job, patience) };
            match checker {
                _ if launch.cooperative => workers::one_for_each_block(job, || work(None)),
                // One block after another, so that a fault is reported the same way on every run.
                Some(_) => work(None),
                None => self.pace.spread(job, work),
            }
        };
        let mut found = Vec::new();
        match checker {
            Some(checker) => found = checker.watch(&mut job, &operands(), counts, run),
            None => run(&job),
        }
        match job.outcome() {
            Outcome::Sound if found.is_empty() => Ok(()),
            Outcome::Sound => report::conclude(&self.module, &found, None, launch),
            Outcome::Faulted(fault) => report::conclude(&self.module, &found, Some(fault), launch),
            Outcome::OutOfMemory => bail!(
                OutOfMemory,
                "the host is out of memory for the kernel's threads, or the records of their accesses"
            ),
        }
    }

    fn check_limits(&self, launch: &Launch, job: &Job) -> Result<()> {
        let (fixed, dynamic) = (self.module.static_shared_bytes, launch.shared_bytes);
        if fixed.saturating_add(dynamic) > MAX_SHARED_BYTES {
            bail!(
                Launch,
                "{fixed} static and {dynamic} dynamic bytes of shared memory exceed the limit of \
                 {MAX_SHARED_BYTES}"
            );
        }
        let threads = launch.block.iter().product();
        if threads > self.max_threads {
            bail!(
                Launch,
                "the block has {threads} threads, and this kernel's launch bounds set a limit of {}",
                self.max_threads
            );
        }
        if launch.cooperative {
            let resident = self.resident_blocks(threads, dynamic)?;
            let cores = workers::count() as u64;
            if job.unstarted_blocks() > u64::from(resident) * cores {
                bail!(
                    Launch,
                    "the grid {:?} is cooperative, and each of the {cores} cores holds only \
                     {resident} of its blocks; take the size from `full_launch`",
                    launch.grid
                );
            }
        }
        Ok(())
    }
}

impl Function for Kernel {
    unsafe fn launch(
        &self,
        launch: &Launch,
        parameters: &[*const c_void],
        operands: &Operands<'_>,
    ) -> Result<()> {
        if self.module.checker.is_none() || !profile::is_recording() {
            // SAFETY: the caller's promise.
            return unsafe { self.run(launch, parameters, operands, &mut []) };
        }
        let twin = Self::of(self.module.profiled()?.clone(), self.index)?;
        // SAFETY: the caller's promise. The twin has the same parameters, and gets its counts.
        profile::record(&twin.module, self.index, launch, |counts| unsafe {
            twin.module.copy_variables(&self.module);
            let outcome = twin.run(launch, parameters, operands, counts);
            self.module.copy_variables(&twin.module);
            outcome
        })
    }

    fn route(&self) -> (Route, Vec<&'static str>) {
        (self.module.code.route(), self.module.code.lost_checks.clone())
    }

    fn global(&self, name: &str) -> Result<(u64, usize)> {
        let Module { code: Code { library, .. }, extent, .. } = &*self.module;
        let Some(variable) = library.variables().find(|variable| variable.is_named(name)) else {
            bail!(Argument, "the source has no `__device__` or `__constant__` variable `{name}`");
        };
        Ok((extent.start + variable.offset, variable.size))
    }

    fn is_read_only(&self, name: &str) -> bool {
        self.module.code.library.variables().any(|it| it.is_named(name) && !it.is_writable)
    }

    fn sibling(&self, index: usize) -> Result<Box<dyn Function>> {
        Ok(Box::new(Self::of(self.module.clone(), index + 1)?))
    }

    fn resources(&self) -> Result<Resources> {
        let shared_bytes = self.module.static_shared_bytes;
        Ok(Resources { registers: 0, shared_bytes, local_bytes: 0, max_threads: self.max_threads })
    }

    fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        let shared = self.module.static_shared_bytes.saturating_add(shared_bytes);
        let by_memory = (MAX_SHARED_BYTES / shared.max(1)) as u32;
        Ok((RESIDENT_THREADS / threads.next_multiple_of(32)).min(RESIDENT_BLOCKS).min(by_memory))
    }
}
