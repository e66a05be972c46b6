//! The checked device. `events.h` lists what its C++ is told of a running kernel.

pub(super) mod heap;
mod regions;

use std::ffi::{CString, c_void};
use std::ops::Range;

use super::job::Job;
use super::runtime::Runtime;
use crate::device::backend::Operand;
use crate::device::cpu::from_cuda::Library;
use crate::error::Result;
use regions::{Region, Survey};

/// What the checker needs to know of one instrumented library.
pub(super) struct Checker {
    own_memory: Vec<(Region, CString)>,
    extent: Range<u64>,
    locate: unsafe extern "C" fn(*mut c_void),
    begin: unsafe extern "C" fn(*const Survey) -> *mut c_void,
    end: unsafe extern "C" fn(*mut c_void),
}

impl Checker {
    /// `runtime` must be the checked one, and `library` must send it events.
    pub fn attach(runtime: &Runtime, library: &Library, extent: Range<u64>) -> Result<Self> {
        // SAFETY: the types are those of `exports.h` and `interface.h`.
        unsafe {
            Ok(Self {
                own_memory: regions::of_library(library, &extent),
                extent,
                locate: library.function("ks_cpu_locate")?,
                begin: runtime.library.function("ks_new_checker")?,
                end: runtime.library.function("ks_free_checker")?,
            })
        }
    }

    /// Calls `run` with a job whose kernel may touch `operands`, its own memory and nothing else.
    pub fn watch(
        &self,
        job: &mut Job,
        operands: &[Operand],
        dynamic_shared_bytes: usize,
        run: impl FnOnce(&Job),
    ) {
        let passed = regions::of_operands(operands);
        let named = |(region, name): &(Region, CString)| region.named(name);
        let regions: Vec<_> = passed.iter().chain(&self.own_memory).map(named).collect();
        let survey = Survey::new(&regions, dynamic_shared_bytes, &self.extent, self.locate);
        // SAFETY: the regions and their names outlive the checker, which ends below.
        job.checker = unsafe { (self.begin)(&survey) };
        if job.checker.is_null() {
            return job.run_out_of_memory();
        }
        run(job);
        // SAFETY: `begin` made it, and no worker is left.
        unsafe { (self.end)(job.checker) };
    }
}
