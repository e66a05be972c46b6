//! A kernel that is loaded on the CPU.

use std::ffi::{CStr, c_void};

use super::MAX_SHARED_BYTES;
use super::job::{Entry, Fault, Job, Outcome};
use super::runtime::Runtime;
use super::workers::{self, Pace};
use crate::compile::host::{self, Library};
use crate::compile::{Program, diagnostics};
use crate::device::Launch;
use crate::device::backend::{Function, Operands};
use crate::error::{Error, Result, bail, make_error};

pub(super) struct Kernel {
    runtime: &'static Runtime,
    library: Library,
    entry: Entry,
    static_shared_bytes: usize,
    pace: Pace,
    program: Program,
}

impl Kernel {
    pub fn load(program: &Program, checked: bool) -> Result<Self> {
        let library = host::load_kernel(program, checked)?;
        Ok(Self {
            runtime: Runtime::get()?,
            // SAFETY: the shim gives the entry this type, and the library lives as long as it.
            entry: unsafe { library.function(host::ENTRY) }?,
            static_shared_bytes: library.variables(true).map(|variable| variable.size).sum(),
            library,
            pace: Pace::default(),
            program: program.clone(),
        })
    }

    fn explain(&self, fault: &Fault, launch: &Launch) -> Error {
        let what = CStr::from_bytes_until_nul(&fault.what).unwrap_or_default().to_string_lossy();
        let thread = coordinates(fault.thread.into(), launch.block);
        let block = coordinates(fault.block, launch.grid);
        let mut message = format!("{what}, in thread {thread} of block {block}");
        if !fault.site.file.is_null() {
            // SAFETY: the name is a string literal of the loaded library.
            let file = unsafe { CStr::from_ptr(fault.site.file) }.to_string_lossy();
            let line = fault.site.line as usize;
            if let Some(position) = diagnostics::user_position(&self.program, &file, line) {
                message += &format!(" at {}:{}", position.file, position.line);
            }
        }
        make_error!(Fault, "{message}")
    }
}

fn coordinates(rank: u64, size: [u32; 3]) -> String {
    let [width, height, _] = size.map(u64::from);
    format!("({}, {}, {})", rank % width, rank / width % height, rank / width / height)
}

impl Function for Kernel {
    unsafe fn launch(
        &self,
        launch: &Launch,
        parameters: &[*const c_void],
        _operands: &Operands<'_>,
    ) -> Result<()> {
        if launch.shared_bytes.saturating_add(self.static_shared_bytes) > MAX_SHARED_BYTES {
            bail!(
                Launch,
                "{} static and {} dynamic bytes of shared memory exceed the limit of \
                 {MAX_SHARED_BYTES}",
                self.static_shared_bytes,
                launch.shared_bytes
            );
        }
        let mut job = Job::new(self.entry, launch, parameters, workers::count());
        let runtime = self.runtime;
        // SAFETY: the caller vouches for the kernel and its parameters.
        self.pace.spread(&job, |patience| unsafe { runtime.work(&job, patience) });
        match job.outcome() {
            Outcome::Sound => Ok(()),
            Outcome::Faulted(fault) => Err(self.explain(fault, launch)),
            Outcome::OutOfMemory => {
                bail!(OutOfMemory, "the host has no memory left for the threads' stacks")
            }
        }
    }

    fn global(&self, name: &str) -> Result<(u64, usize)> {
        let mut variables = self.library.variables(false);
        let Some(variable) = variables.find(|variable| variable.source_name() == name) else {
            bail!(
                Argument,
                "the source defines no `__device__` or `__constant__` variable `{name}`"
            );
        };
        Ok((self.library.base(host::ENTRY)? + variable.offset, variable.size))
    }
}
