//! `elementwise!` kernels.

mod dense;
mod launch;
mod plan;
mod source;
#[cfg(test)]
mod tests;
mod tiles;

pub use launch::elementwise;

use super::definition::{Form, Kernel, KernelKind, generated};
use super::walk::{Hardware, Variant, walk};
use crate::compile::{Program, Snippet};
use plan::MapPlan;

walk!(RUNS = "Runs", [include_str!("runs.cuh")], []);
walk!(TILES = "Tiles", [include_str!("tiles.cuh")], ["TILE"]);
walk! {
    /// Runs of dense arrays, whose source `dense.rs` writes out.
    DENSE = "Dense", [include_str!("dense.cuh")], []
}

/// The snippet of an `elementwise!` kernel.
pub struct Elementwise {
    /// The statements for one element.
    pub body: Snippet,
}

impl KernelKind for Elementwise {
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program {
        source::program(kernel, &self.body, variant)
    }

    fn usual_variant(&self, kernel: Kernel, hardware: Hardware) -> Variant {
        dense::variant(kernel)
            .unwrap_or_else(|| MapPlan::new(&mut kernel.usual_space(false, 0), hardware).variant)
    }

    fn general_variants(&self, _: Kernel) -> Vec<Variant> {
        Variant::general(RUNS, false).into()
    }

    fn element_code(&self) -> Option<&Snippet> {
        Some(&self.body)
    }

    fn substitute(&self, name: &str, value: &str) -> Option<Form> {
        let body = generated(&format!("const auto {name} = {value};\n{}", self.body.text));
        Some(Form::leak(Self { body }))
    }
}
