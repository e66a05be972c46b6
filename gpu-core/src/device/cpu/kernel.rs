//! A kernel that is loaded on the CPU.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use super::checker::Checker;
use super::from_cuda::{self, Library};
use super::job::{Entry, Job, Outcome};
use super::runtime::Runtime;
use super::workers::{self, Pace};
use super::{MAX_SHARED_BYTES, report};
use crate::compile::Program;
use crate::device::Launch;
use crate::device::backend::{Function, Operands, Resources};
use crate::error::{Result, bail};

/// A core stands for a multiprocessor, and holds what one of an H100's does.
const RESIDENT_THREADS: u32 = 2048;
const RESIDENT_BLOCKS: u32 = 32;
const MAX_THREADS: u32 = 1024;

/// A loaded program, which its kernels share.
pub(super) struct Module {
    pub program: Program,
    pub extent: Range<u64>,
    runtime: &'static Runtime,
    checker: Option<Checker>,
    /// That of all its kernels together.
    static_shared_bytes: usize,
    library: Library,
}

impl Module {
    pub fn load(program: &Program, checked: bool) -> Result<Self> {
        let library = from_cuda::load_kernels(program, checked)?;
        let runtime = Runtime::get(checked)?;
        let extent = library.extent(&from_cuda::entry_name(0))?;
        let checker = checked.then(|| {
            from_cuda::install_hooks(&runtime.library, &library)?;
            Checker::attach(runtime, &library, extent.clone())
        });
        let shared = library.thread_locals().filter(|symbol| !symbol.is_internal());
        Ok(Self {
            program: program.clone(),
            extent,
            runtime,
            checker: checker.transpose()?,
            static_shared_bytes: shared.map(|symbol| symbol.size).sum(),
            library,
        })
    }

    pub fn is_checked(&self) -> bool {
        self.checker.is_some()
    }

    /// The program's entry (0) or one of its siblings.
    pub fn kernel(self: Arc<Self>, index: usize) -> Result<Box<dyn Function>> {
        // SAFETY: the shim gives an entry this type, and the kernel keeps the library loaded.
        let entry = unsafe { self.library.function(&from_cuda::entry_name(index)) }?;
        // SAFETY: the shim gives a bound this type, and it only returns a constant.
        let bound = unsafe {
            self.library.function::<extern "C" fn() -> u32>(&from_cuda::bound_name(index))
        };
        let bound =
            bound.ok().map(|bound| bound()).filter(|bound| (1..MAX_THREADS).contains(bound));
        let max_threads = bound.unwrap_or(MAX_THREADS);
        Ok(Box::new(Kernel { module: self, entry, max_threads, pace: Pace::default() }))
    }
}

struct Kernel {
    module: Arc<Module>,
    entry: Entry,
    max_threads: u32,
    pace: Pace,
}

impl Kernel {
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
        match checker {
            Some(checker) => checker.watch(&mut job, &operands(), launch.shared_bytes, run),
            None => run(&job),
        }
        match job.outcome() {
            Outcome::Sound => Ok(()),
            Outcome::Faulted(fault) => Err(report::explain(&self.module, fault, launch)),
            Outcome::OutOfMemory => bail!(
                OutOfMemory,
                "the host is out of memory for the kernel's threads, or the records of their accesses"
            ),
        }
    }

    fn global(&self, name: &str) -> Result<(u64, usize)> {
        let Module { library, extent, .. } = &*self.module;
        let Some(variable) = library.variables().find(|variable| variable.is_named(name)) else {
            bail!(Argument, "the source has no `__device__` or `__constant__` variable `{name}`");
        };
        Ok((extent.start + variable.offset, variable.size))
    }

    fn is_read_only(&self, name: &str) -> bool {
        self.module.library.variables().any(|it| it.is_named(name) && !it.is_writable)
    }

    fn sibling(&self, index: usize) -> Result<Box<dyn Function>> {
        self.module.clone().kernel(index + 1)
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
