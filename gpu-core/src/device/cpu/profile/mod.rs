//! Why a kernel would be slow on a GPU, found with none.

mod card;
mod listing;

use std::cell::RefCell;

use super::module::Module;
use super::route::Origin;
use crate::compile::{Program, diagnostics};
use crate::device::{Class, Device, Launch};
use crate::error::{Result, bail};

/// What the launches in a call of [`Device::profile`] would ask of a GPU's memory.
///
/// It prints as each kernel's source, with the worst lines marked and a remedy beside each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// That for which registers and occupancy are given.
    pub architecture: String,
    /// In the order of their first launches.
    pub kernels: Vec<KernelProfile>,
}

/// All the launches of one kernel with one size of block.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelProfile {
    /// Its name in Rust.
    pub name: String,
    /// How often it ran.
    pub launches: u64,
    /// Those of a block.
    pub threads: u32,
    /// The static and dynamic shared memory of a block.
    pub shared_bytes: usize,
    /// Those of a thread.
    pub registers: u32,
    /// What a thread stores for want of registers.
    pub spilled_bytes: usize,
    /// The share of a multiprocessor's threads that it can keep resident, from 0 to 1.
    pub occupancy: f64,
    /// Each of the user's lines that ran, in order.
    pub lines: Vec<LineProfile>,
}

/// The counts for one line, with those of any library's code that it calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineProfile {
    /// It is empty for the code that Kernelsmith generates around a snippet.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// The line's text.
    pub source: String,
    /// The loads, stores and atomics of global memory, counted once for each warp.
    pub global_requests: u64,
    /// The distinct aligned pieces of 32 bytes that each request touches.
    pub global_sectors: u64,
    /// The sectors beyond those that the same bytes would take if they were neighbours.
    pub excess_sectors: u64,
    /// As `global_requests`, for shared memory.
    pub shared_requests: u64,
    /// The passes in which the 32 banks serve those.
    pub shared_wavefronts: u64,
    /// The wavefronts that are due to lanes that want different words of one bank.
    pub bank_conflicts: u64,
    /// The lanes of atomics that had to wait for another lane of their request.
    pub colliding_atomics: u64,
    /// The instructions of PTX that ran, counted once for each lane.
    pub active_lanes: u64,
    /// The lanes that sat those instructions out.
    pub idle_lanes: u64,
}

impl Profile {
    /// The lines of all the kernels.
    pub fn lines(&self) -> impl Iterator<Item = &LineProfile> {
        self.kernels.iter().flat_map(|kernel| &kernel.lines)
    }

    /// The first line that holds `text`, for a test to assert on.
    pub fn line_with(&self, text: &str) -> Option<&LineProfile> {
        self.lines().find(|line| line.source.contains(text))
    }
}

/// Those of one instruction, as in `checker/traffic.h`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    global_requests: u64,
    global_sectors: u64,
    least_sectors: u64,
    shared_requests: u64,
    shared_wavefronts: u64,
    least_wavefronts: u64,
    colliding_atomics: u64,
    lanes: u64,
    idle_lanes: u64,
}

/// A kernel's counts so far, and what the assembler is to be asked of it.
struct Recorded {
    kernel: KernelProfile,
    program: Program,
    index: usize,
}

thread_local!(static RECORDED: RefCell<Option<Vec<Recorded>>> = const { RefCell::new(None) });

impl Device {
    /// Runs `work`, and profiles the kernels that this thread launches on a checked device, for an H100.
    ///
    /// They run as PTX, and so need NVRTC. They are still checked, and a finding is an `Err`.
    ///
    /// ```no_run
    /// # use kernelsmith_core::{Array, Device, Launch, raw_kernel};
    /// raw_kernel! {
    ///     unsafe fn gather(x: &[f32], y: &mut [f32]) { "y[threadIdx.x] = x[8 * threadIdx.x];" }
    /// }
    /// let device = Device::checked()?;
    /// let (x, mut y) = (Array::zeros(&device, [256])?, Array::zeros(&device, [32])?);
    /// // SAFETY: there is one thread for each element of `y`.
    /// let profile = device.profile(|| unsafe { gather(Launch::new(1, 32), &x, &mut y) })?;
    /// assert_eq!(profile.line_with("x[8").unwrap().global_sectors, 32 + 4);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn profile<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<Profile> {
        self.profile_for("sm_90", work)
    }

    /// As [`Self::profile`], with the registers and occupancy of another architecture.
    pub fn profile_for<R>(
        &self,
        architecture: &str,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<Profile> {
        struct Restore(Option<Vec<Recorded>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                RECORDED.set(self.0.take());
            }
        }
        if self.properties().class != Class::Checked {
            bail!(
                Argument,
                "profile: {self} counts nothing; use `Device::checked()`, with the arrays on it"
            );
        }
        let card = card::Card::named(architecture)?;
        let _outer = Restore(RECORDED.replace(Some(Vec::new())));
        work()?;
        let recorded = RECORDED.take().unwrap_or_default();
        if recorded.is_empty() {
            bail!(
                Argument,
                "profile: this thread launched no kernel on a checked device; are the arrays on {self}?"
            );
        }
        let complete = |Recorded { mut kernel, program, index }| {
            kernel
                .lines
                .sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
            card.fit(&mut kernel, &program, index).map(|()| kernel)
        };
        let kernels = recorded.into_iter().map(complete).collect::<Result<_>>()?;
        Ok(Profile { architecture: architecture.into(), kernels })
    }
}

pub(super) fn is_recording() -> bool {
    RECORDED.try_with(|recorded| recorded.borrow().is_some()).unwrap_or(false)
}

/// Has `run` launch a kernel of a module that is built to be profiled, and adds up its counts.
pub(super) fn record(
    module: &Module,
    index: usize,
    launch: &Launch,
    run: impl FnOnce(&mut [Counts]) -> Result<()>,
) -> Result<()> {
    let Origin::Ptx(lines) = &module.code.origin else {
        unreachable!("a profile takes the PTX route")
    };
    let mut counts = vec![Counts::default(); lines.steps.len()];
    run(&mut counts)?;
    let (program, threads) = (&module.program, launch.block.iter().product());
    RECORDED.with_borrow_mut(|all| {
        let all = all.get_or_insert_default();
        let is_same = |it: &Recorded| {
            (&it.program.source, it.index, it.kernel.threads, it.kernel.shared_bytes)
                == (&program.source, index, threads, launch.shared_bytes)
        };
        let at = all.iter().position(is_same).unwrap_or_else(|| {
            let kernel = KernelProfile {
                name: program.name.clone(),
                threads,
                shared_bytes: launch.shared_bytes,
                ..KernelProfile::default()
            };
            all.push(Recorded { kernel, program: program.clone(), index });
            all.len() - 1
        });
        let kernel = &mut all[at].kernel;
        kernel.launches += 1;
        let mut rows = vec![None; lines.sites.len()];
        for (step, own) in
            lines.steps.iter().zip(&counts).filter(|(step, _)| counts[step.leader].lanes > 0)
        {
            let row = *rows[step.site]
                .get_or_insert_with(|| row_of(kernel, program, &lines.sites[step.site]));
            kernel.lines[row].add(own, &counts[step.leader]);
        }
    });
    Ok(())
}

/// Finds or makes the row for the innermost of the user's lines in a chain of calls.
fn row_of(kernel: &mut KernelProfile, program: &Program, chain: &[(String, usize)]) -> usize {
    let position =
        chain.iter().find_map(|(file, line)| diagnostics::user_position(program, file, *line));
    let (file, line, source) =
        position.map_or(("", 0, "(generated code)".into()), |it| (it.file, it.line, it.quote));
    kernel.lines.iter().position(|row| row.file == file && row.line == line).unwrap_or_else(|| {
        kernel.lines.push(LineProfile {
            file: file.into(),
            line,
            source: source.trim_end().into(),
            ..LineProfile::default()
        });
        kernel.lines.len() - 1
    })
}

impl LineProfile {
    fn add(&mut self, own: &Counts, leader: &Counts) {
        self.global_requests += own.global_requests;
        self.global_sectors += own.global_sectors;
        self.excess_sectors += own.global_sectors.saturating_sub(own.least_sectors);
        self.shared_requests += own.shared_requests;
        self.shared_wavefronts += own.shared_wavefronts;
        self.bank_conflicts += own.shared_wavefronts - own.least_wavefronts;
        self.colliding_atomics += own.colliding_atomics;
        self.active_lanes += leader.lanes;
        self.idle_lanes += leader.idle_lanes;
    }
}
