//! The `__device__` variables that candidates may write: saved and restored.

use std::collections::HashSet;

use super::Candidates;
use crate::device::{Device, Function};
use crate::error::Result;
use crate::kernel::raw::binding::sharing;
use crate::kernel::raw::{globals, source};

pub(super) struct Variables<'a> {
    device: &'a Device,
    /// Each with a kernel that has it, its symbol and its value.
    saved: Vec<(&'static dyn Function, String, Vec<u8>)>,
}

impl<'a> Variables<'a> {
    pub fn save(candidates: &Candidates<'_>, device: &'a Device) -> Result<Self> {
        let mut all = globals::expose(&mut source((candidates.kernel)(0), &[]).program.source);
        all.retain(|variable| !variable.is_const);
        let mut variables = Self { device, saved: Vec::new() };
        if all.is_empty() {
            return Ok(variables);
        }
        // Candidates that share their variables move them as each is loaded.
        let kernels = (0..candidates.labels.len()).map(candidates.kernel);
        let functions: Vec<_> = kernels.filter_map(|kernel| kernel.function(device).ok()).collect();
        let (_held, mut seen) = (sharing::hold_variables(), HashSet::new());
        for function in functions {
            for variable in all.iter().filter(|it| !function.is_read_only(&it.symbol)) {
                // The optimiser may have removed it.
                let place = function.global(&variable.symbol).ok();
                let Some((address, bytes)) = place.filter(|it| seen.insert(it.0)) else { continue };
                let mut value = vec![0; bytes];
                // SAFETY: both ranges have this size.
                device.between_streams(|| unsafe {
                    device.backend().download(address, value.as_mut_ptr(), bytes)
                })?;
                variables.saved.push((function, variable.symbol.clone(), value));
            }
        }
        Ok(variables)
    }

    pub fn restore(&self) -> Result<()> {
        self.saved.iter().try_for_each(|(function, symbol, value)| {
            let _held = sharing::hold_variables();
            let (address, _) = function.global(symbol)?;
            // SAFETY: the variable is writable, and has the size that it had.
            self.device.between_streams(|| unsafe {
                self.device.backend().upload(value.as_ptr(), address, value.len())
            })
        })
    }
}
