//! Runs the histogram kernel.

use super::Rule;
use super::edges::{Precision, Ruler};
use super::plan::{Method, Plan, Problem};
use crate::spread::Machine;
use crate::{Array, ArrayRef, Element, Result, raw_kernel};

raw_kernel! {
    /// `weights` is read only if `Total` is `f64`, and `edges` only if `INTERVALS`.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("binning.cuh")]
    #[preamble = include_str!("tables.cuh")]
    #[preamble = include_str!("tally.cuh")]
    #[launch_bounds = "1024, 1"]
    unsafe fn tally_bins<T, Weight, Edge, Total, const INTERVALS: bool, const METHOD: i32>(
        values: &[T], weights: &[Weight], rows: u64, len: u64,
        bins: u32, edges: &[Edge], scale: f64, margin: f64,
        size: u32, totals: &mut [Total], alarm: &mut [u64],
    ) {
        r#"
        using namespace histogram;
        auto bin_of = binner<T, INTERVALS>(bins, edges, scale, margin);
        tally<METHOD>(values, weights, rows, len, bin_of, size, totals, alarm);
        "#
    }
}

/// Contiguous values and weights, of `problem.rows` rows of `problem.len`.
pub(super) struct Tally<'a, T: Element, W: Element> {
    pub values: &'a ArrayRef<T>,
    pub weights: &'a ArrayRef<W>,
    pub problem: Problem,
    pub rule: &'a Rule,
}

impl<T: Element, W: Element> Tally<'_, T, W> {
    /// Adds to `totals`, which has a row of bins for each row.
    pub fn add_to<S: Element>(&self, totals: &mut Array<S>) -> Result<()> {
        let device = self.values.device();
        let Rule::Intervals { ruler: Ruler { marks, scale, margin }, .. } = self.rule else {
            return self.launch::<_, _, false>(self.values, 0.0, 0.0, totals);
        };
        if Precision::to_compare::<T>() == Precision::Single {
            let marks: Vec<f32> = marks.iter().map(|&mark| mark as f32).collect();
            self.launch::<_, _, true>(&*Array::from_slice(device, &marks)?, *scale, *margin, totals)
        } else {
            self.launch::<_, _, true>(&*Array::from_slice(device, marks)?, *scale, *margin, totals)
        }
    }

    fn launch<E: Element, S: Element, const INTERVALS: bool>(
        &self,
        edges: &ArrayRef<E>,
        scale: f64,
        margin: f64,
        totals: &mut Array<S>,
    ) -> Result<()> {
        let Self { values, weights, problem, rule } = *self;
        let device = values.device();
        let Plan { method, size, launch } = problem.plan(&Machine::of(device));
        let alarm = device.alarm(match rule {
            Rule::Integers { complaint } => complaint,
            Rule::Intervals { .. } => "",
        })?;
        let kernel = match method {
            Method::Bytes => tally_bins::<T, W, E, S, INTERVALS, { Method::Bytes as i32 }>,
            Method::Copies => tally_bins::<T, W, E, S, INTERVALS, { Method::Copies as i32 }>,
            Method::Halves => tally_bins::<T, W, E, S, INTERVALS, { Method::Halves as i32 }>,
            Method::Cache => tally_bins::<T, W, E, S, INTERVALS, { Method::Cache as i32 }>,
            Method::Direct => tally_bins::<T, W, E, S, INTERVALS, { Method::Direct as i32 }>,
        };
        let (rows, len, bins) = (problem.rows as u64, problem.len as u64, problem.bins as u32);
        // SAFETY: the arrays have the problem's sizes, the plan gives the table its shared memory,
        // and a binner never returns more than `bins`, which the tables ignore.
        unsafe {
            kernel(
                launch, values, weights, rows, len, bins, edges, scale, margin, size, totals, alarm,
            )
        }
    }
}
