//! A program that is loaded on the CPU, which its kernels share.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;

use super::checker::Checker;
use super::from_ptx::Reporting;
use super::route::{self, Code, Origin};
use super::runtime::Runtime;
use super::{Mode, from_cuda, host};
use crate::compile::Program;
use crate::error::Result;

pub(super) struct Module {
    pub program: Program,
    pub code: Code,
    pub extent: Range<u64>,
    pub runtime: &'static Runtime,
    pub checker: Option<Checker>,
    /// That of all its kernels together.
    pub static_shared_bytes: usize,
    mode: Mode,
    chains: Mutex<HashMap<u64, Vec<(String, usize)>>>,
    profiled: OnceCell<Arc<Self>>,
}

impl Module {
    pub fn load(program: &Program, mode: Mode) -> Result<Self> {
        let module = Self::reporting(
            program,
            mode,
            if mode == Mode::Plain { Reporting::Nothing } else { Reporting::Accesses },
        )?;
        if mode != Mode::Plain && route::forced(program)?.is_none() {
            // A kernel may be loaded for several devices, or once to list its parameters.
            static TOLD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
            for lost in &module.code.lost_checks {
                let note = format!("kernelsmith: {}: {lost}", program.name);
                if TOLD.lock().unwrap_or_else(PoisonError::into_inner).insert(note.clone()) {
                    eprintln!("{note}");
                }
            }
        }
        Ok(module)
    }

    fn reporting(program: &Program, mode: Mode, reporting: Reporting) -> Result<Self> {
        let code = route::load(program, reporting)?;
        let (library, runtime) = (&code.library, Runtime::get(mode != Mode::Plain)?);
        let extent = library.extent(&host::entry_name(0))?;
        let checker = (mode != Mode::Plain).then(|| {
            let is_translated = matches!(code.origin, Origin::Ptx(_));
            if !is_translated {
                from_cuda::install_hooks(&runtime.library, library)?;
            }
            Checker::attach(
                runtime,
                (program, library, &extent),
                is_translated,
                mode == Mode::Strict,
            )
        });
        let shared = library.thread_locals().filter(|symbol| !symbol.is_internal());
        Ok(Self {
            program: program.clone(),
            checker: checker.transpose()?,
            static_shared_bytes: shared.map(|symbol| symbol.size).sum(),
            code,
            extent,
            runtime,
            mode,
            chains: Mutex::default(),
            profiled: OnceCell::new(),
        })
    }

    /// The same program, built to be profiled.
    pub fn profiled(&self) -> Result<&Arc<Self>> {
        self.profiled.get_or_try_init(|| {
            Self::reporting(&self.program, self.mode, Reporting::Traffic).map(Arc::new)
        })
    }

    /// The file and line of a site, and then those of each call that was inlined to get there.
    pub fn call_chain(&self, site: u64) -> Vec<(String, usize)> {
        // A number counts from 1, and an address is that of the instruction after a call.
        let site = site.wrapping_sub(1);
        match &self.code.origin {
            Origin::Ptx(lines) => lines.sites.get(site as usize).cloned().unwrap_or_default(),
            Origin::Shim(recipe) if self.extent.contains(&site) => {
                let mut chains = self.chains.lock().unwrap_or_else(PoisonError::into_inner);
                let look_up =
                    || from_cuda::call_chain(&self.program, *recipe, site - self.extent.start);
                chains.entry(site).or_insert_with(look_up).clone()
            }
            Origin::Shim(_) => Vec::new(),
        }
    }

    /// Gives its variables the values that they have in `other`, a module of the same program.
    ///
    /// # Safety
    /// No kernel of either may be running.
    pub unsafe fn copy_variables(&self, other: &Self) {
        let holds_addresses = |name: &str| {
            [self, other].iter().any(|it| matches!(&it.code.origin, Origin::Ptx(lines) if lines.with_addresses.iter().any(|it| it == name)))
        };
        for to in
            self.code.library.variables().filter(|it| it.is_writable && !holds_addresses(it.name()))
        {
            if let Some(from) = other
                .code
                .library
                .variables()
                .find(|it| it.name() == to.name() && it.size == to.size)
            {
                let (source, target) =
                    (other.extent.start + from.offset, self.extent.start + to.offset);
                // SAFETY: both variables have this size, and the caller vouches that nothing uses them.
                unsafe { std::ptr::copy(source as *const u8, target as *mut u8, to.size) };
            }
        }
    }
}
