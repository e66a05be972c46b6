//! The checked device. `events.h` lists what its C++ is told of a running kernel.

pub(super) mod heap;
pub(super) mod idioms;
mod regions;

use std::ffi::{CString, c_char, c_void};
use std::ops::Range;

use super::host::Library;
use super::job::{Fault, Job};
use super::profile::Counts;
use super::runtime::Runtime;
use crate::compile::Program;
use crate::compile::tokens::{Code, flat_tokens};
use crate::device::backend::Operand;
use crate::error::Result;
use regions::{Region, Rules, Survey};

/// What may yet show a race to be an accepted idiom, as in `state.h`.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "the C++ makes them")]
pub(super) enum Excuse {
    None,
    Look,
    Poll,
    Granted,
}

/// A fault after which the launch went on.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub fault: Fault,
    pub excuse: Excuse,
    /// The party that the excuse is about.
    pub reader: u32,
    kind: *const c_char,
}

/// What the checker needs to know of one instrumented library.
pub(super) struct Checker {
    own_memory: Vec<(Region, CString)>,
    rules: Rules,
    begin: unsafe extern "C" fn(*const Survey) -> *mut c_void,
    findings: unsafe extern "C" fn(*mut c_void, *mut usize) -> *const Found,
    end: unsafe extern "C" fn(*mut c_void),
}

impl Checker {
    /// `runtime` must be the checked one, and `library` must send it events. Its sites are addresses
    /// within `extent`, unless it `numbers_sites`.
    pub fn attach(
        runtime: &Runtime,
        (program, library, extent): (&Program, &Library, &Range<u64>),
        numbers_sites: bool,
        is_strict: bool,
    ) -> Result<Self> {
        let users = Code::of(program.snippets.iter().map(|snippet| snippet.text));
        let trusts_volatile = !users
            .names()
            .any(|name| ["volatile", "__ldcg", "__ldcv", "__stcg", "__stwt"].contains(&name));
        let sites = if numbers_sites { [0; 2] } else { [extent.start, extent.end] };
        // SAFETY: the types are those of `exports.h` and `interface.h`.
        unsafe {
            Ok(Self {
                own_memory: regions::of_library(
                    library,
                    extent,
                    &constants(&program.source),
                    numbers_sites,
                ),
                rules: Rules {
                    sites,
                    is_strict,
                    trusts_volatile,
                    locate: library.function("ks_cpu_locate")?,
                },
                begin: runtime.library.function("ks_new_checker")?,
                findings: runtime.library.function("ks_findings")?,
                end: runtime.library.function("ks_free_checker")?,
            })
        }
    }

    /// Calls `run` with a job whose kernel may touch `operands`, its own memory and nothing else.
    /// A profiled kernel adds to `counts`, of which it needs one for each instruction.
    pub fn watch(
        &self,
        job: &mut Job,
        operands: &[Operand],
        counts: &mut [Counts],
        run: impl FnOnce(&Job),
    ) -> Vec<Found> {
        let passed = regions::of_operands(operands);
        let named = |(region, name): &(Region, CString)| region.named(name);
        let regions: Vec<_> = passed.iter().chain(&self.own_memory).map(named).collect();
        let survey = Survey::new(&regions, self.rules, counts);
        // SAFETY: the regions and their names outlive the checker, which ends below.
        job.checker = unsafe { (self.begin)(&survey) };
        if job.checker.is_null() {
            job.run_out_of_memory();
            return Vec::new();
        }
        run(job);
        // SAFETY: `begin` made it, no worker is left, and the findings are copied before it ends.
        unsafe {
            let mut count = 0;
            let first = (self.findings)(job.checker, &mut count);
            let found = (0..count)
                .map(|at| *first.add(at))
                .filter(|it| it.excuse != Excuse::Granted)
                .collect();
            (self.end)(job.checker);
            found
        }
    }
}

/// The names of the `__constant__` variables.
fn constants(source: &str) -> Vec<&str> {
    let code: Vec<_> = flat_tokens(source)
        .filter(|token| !token.is_in_directive)
        .map(|token| token.text)
        .collect();
    let declarations = code.split(|&word| word == "__constant__").skip(1);
    declarations
        .filter_map(|rest| {
            Some(rest.windows(2).find(|two| matches!(two[1], "[" | "=" | ";" | "{"))?[0])
        })
        .collect()
}
