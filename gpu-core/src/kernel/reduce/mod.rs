//! `reduction!` kernels.

mod call;
mod launch;
mod laws;
mod plan;
#[cfg(test)]
mod tests;

pub use call::{reduce_all, reduce_along};

use super::definition::{Compiled, Form, Kernel, KernelKind, generated};
use super::walk::{FOLD_HEADER, Fold, Hardware, Track, Usage, Variant, walk};
use crate::compile::{Program, Snippet};
use crate::device::Device;
use crate::error::Result;
use plan::ReducePlan;

const HEADER: &str = include_str!("reduce.cuh");

walk!(ROWS = "Rows", [FOLD_HEADER, HEADER, include_str!("rows.cuh")], []);
walk!(COLUMNS = "Columns", [FOLD_HEADER, HEADER, include_str!("columns.cuh")], ["SWEEP"]);
walk!(PROBES = "Probes", [FOLD_HEADER, HEADER, include_str!("probes.cuh")], []);

/// The expressions of a `reduction!` kernel.
pub struct Reduction(pub Fold);

impl KernelKind for Reduction {
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program {
        self.0.program(kernel, variant, "const long long n")
    }

    fn usual_variant(&self, kernel: Kernel, hardware: Hardware) -> Variant {
        let mut space = kernel.usual_space(true, 1);
        let size = kernel.instance.result.map_or(1, |result| result.size);
        space.tracks[kernel.counter() + 1] = Track { usage: Usage::Written, size, start: 0 };
        ReducePlan::new(&mut space, hardware).variant
    }

    fn general_variants(&self, _: Kernel) -> Vec<Variant> {
        [ROWS, COLUMNS].map(plan::general).concat()
    }

    fn is_for_gpus(&self, variant: &Variant) -> bool {
        variant.walk != PROBES
    }

    fn element_code(&self) -> Option<&Snippet> {
        Some(&self.0.map)
    }

    fn load(&self, kernel: Kernel, device: &Device, variant: &Variant) -> Result<Compiled> {
        let mut compiled = self.0.load(kernel, device, variant)?;
        if device.is_gpu() {
            let threads = u32::from(variant.threads);
            let blocks = compiled.function.resident_blocks(threads, 0)?.max(1);
            let threads = (blocks * device.multiprocessors() * threads) as usize;
            compiled.hardware = Hardware::Parallel { threads };
        }
        Ok(compiled)
    }

    fn substitute(&self, name: &str, value: &str) -> Option<Form> {
        let map = format!("[&](const auto {name}) {{ return {}; }}({value})", self.0.map.text);
        Some(Form::leak(Self(Fold { map: generated(&map), ..self.0 })))
    }
}
