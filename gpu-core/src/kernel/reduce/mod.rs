//! `reduction!` kernels.

mod call;
mod keys;
mod launch;
mod laws;
mod plan;
mod results;
mod segments;
#[cfg(test)]
mod tests;

pub(crate) use call::reduce_along;
pub use call::{reduce_all, reduce_axes, reduce_into};
pub use segments::{reduce_by_key, reduce_by_key_into};

use super::definition::{Compiled, Form, Kernel, KernelKind, generated};
use super::walk::{FOLD_HEADER, Fold, Hardware, Variant, walk};
use crate::compile::{Program, Snippet};
use crate::device::Device;
use crate::error::Result;
use plan::ReducePlan;
use results::Destination;

const HEADER: &str = include_str!("reduce.cuh");
const RESULTS: &str = include_str!("results.cuh");

walk!(SEGMENTS = "Segments", [FOLD_HEADER, HEADER, RESULTS, include_str!("segments.cuh")], ["FAN"]);
walk!(ROWS = "Rows", [FOLD_HEADER, HEADER, RESULTS, include_str!("rows.cuh")], []);
walk!(COLUMNS = "Columns", [FOLD_HEADER, HEADER, RESULTS, include_str!("columns.cuh")], ["SWEEP"]);
walk!(PROBES = "Probes", [FOLD_HEADER, HEADER, RESULTS, include_str!("probes.cuh")], []);

/// The expressions of a `reduction!` kernel.
pub struct Reduction(pub Fold);

impl KernelKind for Reduction {
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program {
        self.0.program(kernel, variant, "const long long n")
    }

    fn usual_variant(&self, kernel: Kernel, hardware: Hardware) -> Variant {
        let mut space = kernel.usual_space(true, kernel.results().count());
        Destination::Scratch(0, 1).describe(kernel, &mut space);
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
