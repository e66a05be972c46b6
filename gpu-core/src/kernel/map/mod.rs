//! `elementwise!` kernels.

mod dense;
mod launch;
mod patches;
mod plan;
mod source;
#[cfg(test)]
mod tests;
mod tiles;
mod windows;

pub use launch::elementwise;
pub use windows::Window;

use super::definition::{Form, Kernel, KernelKind, generated};
use super::walk::{Hardware, Variant, walk};
use crate::compile::{Program, Snippet};
use plan::MapPlan;

walk!(RUNS = "Runs", [include_str!("runs.cuh")], []);
walk!(TILES = "Tiles", [include_str!("tiles.cuh")], ["TILE"]);
walk! {
    PATCHES = "Patches",
    [include_str!("runs.cuh"), include_str!("patches.cuh"), include_str!("windows.cuh")],
    patches::CONSTANTS
}
walk! {
    /// Runs of dense arrays, whose source `dense.rs` writes out.
    DENSE = "Dense", [include_str!("dense.cuh")], []
}

/// The snippet of an `elementwise!` kernel.
pub struct Elementwise {
    /// The statements for one element.
    pub body: Snippet,
    /// The parameters that have a `#[window]`.
    pub windows: &'static [Window],
}

impl KernelKind for Elementwise {
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program {
        source::program(kernel, self, variant)
    }

    fn usual_variant(&self, kernel: Kernel, hardware: Hardware) -> Variant {
        if !self.windows.is_empty() {
            return patches::usual(kernel, self.windows, hardware);
        }
        dense::variant(kernel)
            .unwrap_or_else(|| MapPlan::new(&mut kernel.usual_space(false, 0), hardware).variant)
    }

    fn general_variants(&self, _: Kernel) -> Vec<Variant> {
        if self.windows.is_empty() { Variant::general(RUNS, false) } else { patches::general() }
            .into()
    }

    fn element_code(&self) -> Option<&Snippet> {
        Some(&self.body)
    }

    fn has_coordinates(&self) -> bool {
        true
    }

    fn has_window(&self, position: usize) -> bool {
        self.windows.iter().any(|window| window.parameter == position)
    }

    fn substitute(&self, name: &str, value: &str) -> Option<Form> {
        let body = generated(&format!("const auto {name} = {value};\n{}", self.body.text));
        Some(Form::leak(Self { body, windows: &[] }))
    }
}
