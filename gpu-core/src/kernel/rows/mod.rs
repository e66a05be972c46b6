//! `rowwise!` kernels.

mod call;
mod dense;
mod division;
mod launch;
mod passes;
mod plan;
mod recent;
mod source;
mod statements;
#[cfg(test)]
mod tests;
mod uniform;

pub use call::rowwise;

use super::definition::{Compiled, Kernel, KernelKind};
use super::walk::{Axis, FOLD_HEADER, Hardware, Space, Variant, walk};
use crate::compile::{Program, Snippet, diagnostics};
use crate::device::Device;
use crate::error::{Error, Result};
use dense::DensePlan;
use division::Chip;
use launch::fit;
use passes::Passes;
use plan::{CONSTANTS, RowPlan, has};

const RULES: &str = include_str!("rules.cuh");
const STATES: &str = include_str!("states.cuh");
const TEAM: &str = include_str!("team.cuh");
const PASSES: &str = include_str!("passes.cuh");

walk!(DENSE = "DenseRows", [FOLD_HEADER, RULES, STATES, include_str!("dense.cuh")], []);
walk!(
    SHORT = "ShortRows",
    [FOLD_HEADER, RULES, STATES, TEAM, PASSES, include_str!("short.cuh")],
    CONSTANTS
);
walk! {
    LONG = "LongRows",
    [FOLD_HEADER, RULES, STATES, TEAM, PASSES, include_str!("blocks.cuh"), include_str!("long.cuh")],
    CONSTANTS
}

/// The snippet of a `rowwise!` kernel.
pub struct Rowwise {
    /// The statements for one element.
    pub body: Snippet,
    /// A bit for each of the definition's parameters, set for a `#[per_row]` result.
    pub per_row: u32,
}

impl Rowwise {
    fn is_per_row(&self, track: usize) -> bool {
        has(self.per_row, track)
    }

    /// The space of a call on contiguous arrays of this shape.
    fn contiguous_space(&self, kernel: Kernel, [count, length]: [usize; 2]) -> Space {
        let mut space = kernel.usual_space(true, 0);
        let row = &mut space.axes[0];
        let mut rows = Axis { extent: count, ..Axis::UNIT };
        row.extent = length;
        row.strides[kernel.counter()] = kernel.counts().into();
        for track in 0..kernel.counter() {
            let is_per_row = self.is_per_row(track);
            rows.strides[track] = if is_per_row { 1 } else { row.strides[track] * length as isize };
            row.strides[track] *= isize::from(!is_per_row);
        }
        (space.axes[1], space.rank) = (rows, 2);
        space
    }

    fn passes(&self, kernel: Kernel) -> Result<Passes> {
        Passes::of(kernel, &self.body).map_err(|mistake| {
            diagnostics::refuse(kernel.name(), &mistake.snippet, mistake.offset, &mistake.message)
        })
    }
}

impl KernelKind for Rowwise {
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program {
        source::program(kernel, self, variant)
    }

    fn usual_variant(&self, kernel: Kernel, hardware: Hardware) -> Variant {
        let mut space = self.contiguous_space(kernel, [1 << 10, 1 << 10]);
        RowPlan::new(&mut space, kernel.row_roles(self), Chip::like(hardware)).variant
    }

    fn small_variant(&self, kernel: Kernel, hardware: Hardware) -> Option<Variant> {
        let (mut space, roles) = (self.contiguous_space(kernel, [2, 64]), kernel.row_roles(self));
        let chip = fit(Chip::like(hardware), kernel, &space, roles);
        let plan = RowPlan::new(&mut space, roles, chip);
        DensePlan::new(&space, &plan, roles, chip).map(|dense| dense.variant)
    }

    fn general_variants(&self, _: Kernel) -> Vec<Variant> {
        plan::general().into()
    }

    fn element_code(&self) -> Option<&Snippet> {
        Some(&self.body)
    }

    fn has_coordinates(&self) -> bool {
        true
    }

    fn load(&self, kernel: Kernel, device: &Device, variant: &Variant) -> Result<Compiled> {
        self.passes(kernel)?;
        Ok(Compiled::new(device.load(&self.program(kernel, variant))?, device))
    }

    fn explain(&self, kernel: Kernel, error: Error) -> Error {
        self.passes(kernel).err().unwrap_or(error)
    }
}
