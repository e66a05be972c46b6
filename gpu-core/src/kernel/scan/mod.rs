//! `scan!` kernels.

mod launch;
mod plan;

pub use launch::{scan, scan_into};

use super::definition::{Compiled, Kernel, KernelKind};
use super::walk::{FOLD_HEADER, Fold, Hardware, Track, Usage, Variant, walk};
use crate::compile::{Program, Snippet};
use crate::device::Device;
use crate::error::Result;

const HEADER: &str = include_str!("scan.cuh");
const WARP_SCAN: &str = include_str!("warp_scan.cuh");
const TILE_STATUS: &str = include_str!("lookback.cuh");

walk!(LINES = "Lines", [FOLD_HEADER, HEADER], []);
walk!(LOGICAL_WARPS = "LogicalWarps", [FOLD_HEADER, HEADER, WARP_SCAN], []);
walk!(LOOKBACK = "Lookback", [FOLD_HEADER, HEADER, WARP_SCAN, TILE_STATUS], []);
walk!(
    COLUMN_LOOKBACK = "ColumnLookback",
    [FOLD_HEADER, HEADER, WARP_SCAN, TILE_STATUS, include_str!("column_lookback.cuh")],
    []
);

/// The expressions of a `scan!` kernel.
pub struct Scan(pub Fold);

impl KernelKind for Scan {
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program {
        self.0.program(kernel, variant, "const long long n, const long long i")
    }

    fn usual_variant(&self, kernel: Kernel, hardware: Hardware) -> Variant {
        let (mut space, track) = (kernel.usual_space(true, 1), kernel.counter() + 1);
        let size = launch::result_type(kernel).size;
        space.tracks[track] = Track { usage: Usage::Written, size, start: 0 };
        space.axes[0].strides[track] = 1;
        launch::plan(kernel, &mut space, hardware).variant
    }

    fn general_variants(&self, _: Kernel) -> Vec<Variant> {
        [LINES, LOOKBACK].map(|walk| Variant::general(walk, true)).concat()
    }

    fn element_code(&self) -> Option<&Snippet> {
        Some(&self.0.map)
    }

    fn load(&self, kernel: Kernel, device: &Device, variant: &Variant) -> Result<Compiled> {
        self.0.load(kernel, device, variant)
    }
}
