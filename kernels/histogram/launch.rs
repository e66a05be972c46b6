//! Runs the histogram kernel.

use super::Rule;
use super::edges::{Guide, Line, Precision, Ruler};
use super::plan::{Method, Plan, Problem};
use crate::spread::Machine;
use crate::{Array, ArrayRef, Element, Result, raw_kernel};

// `Rule` in `binning.cuh`.
const INTEGERS: i32 = 0;
const EVEN_EDGES: i32 = 1;
const UNEVEN_EDGES: i32 = 2;

raw_kernel! {
    /// It reads `weights` only if `Total` is `f64`, and `edges` and `directory` only for the rules
    /// that have them. Any array can stand in for one that is not read.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("binning.cuh")]
    #[preamble = include_str!("tables.cuh")]
    #[preamble = include_str!("tally.cuh")]
    #[launch_bounds = "1024, 1"]
    unsafe fn tally_bins<T, Weight, Edge, Cell, Total, const RULE: i32, const METHOD: i32>(
        values: &[T], weights: &[Weight], rows: u64, len: u64, bins: u32,
        edges: &[Edge], directory: &[Cell], cells: u32, origin: f64, scale: f64, margin: f64,
        size: u32, totals: &mut [Total], alarm: &mut [u64],
    ) {
        r#"
        using namespace histogram;
        auto bin_of = binner<T, RULE>(bins, edges, directory, cells, origin, scale, margin);
        tally<METHOD>(values, weights, rows, len, bin_of, size, totals, alarm);
        "#
    }
}

/// Gives a bundle every method that other sizes or another GPU can lead to.
fn add_to_bundle<T: Element, W: Element, E: Element, C: Element, S: Element, const RULE: i32>(
    weighted: bool,
) -> Result<()> {
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Direct as i32 }>().add_to_bundle()?;
    if size_of::<T>() == 1 && !weighted {
        return tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Bytes as i32 }>()
            .add_to_bundle();
    }
    if !weighted {
        tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Halves as i32 }>().add_to_bundle()?;
    }
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Copies as i32 }>().add_to_bundle()?;
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Cache as i32 }>().add_to_bundle()
}

/// Gives a bundle the kernels of [`bincount`](crate::bincount).
pub(crate) fn add_bincount_to_bundle<T: Element>() -> Result<()> {
    add_to_bundle::<T, T, T, T, u64, INTEGERS>(false)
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
        let Rule::Intervals { ruler, .. } = self.rule else {
            let unread = self.values;
            add_to_bundle::<T, W, T, T, S, INTEGERS>(self.problem.weighted)?;
            return self.launch::<_, _, _, INTEGERS>(unread, unread, Line::default(), 0.0, totals);
        };
        if Precision::to_compare::<T>() == Precision::Single {
            let marks: Vec<f32> = ruler.marks.iter().map(|&mark| mark as f32).collect();
            self.measure(ruler, &marks, totals)
        } else {
            self.measure(ruler, &ruler.marks, totals)
        }
    }

    fn measure<E: Element, S: Element>(
        &self,
        ruler: &Ruler,
        marks: &[E],
        totals: &mut Array<S>,
    ) -> Result<()> {
        add_to_bundle::<T, W, E, E, S, EVEN_EDGES>(self.problem.weighted)?;
        add_to_bundle::<T, W, E, u32, S, UNEVEN_EDGES>(self.problem.weighted)?;
        let edges = Array::from_slice(self.values.device(), marks)?;
        match &ruler.guide {
            Guide::Margin(margin) => {
                self.launch::<_, _, _, EVEN_EDGES>(&edges, &edges, ruler.line, *margin, totals)
            }
            Guide::Directory(directory) => {
                let directory = Array::from_slice(edges.device(), directory)?;
                self.launch::<_, _, _, UNEVEN_EDGES>(&edges, &directory, ruler.line, 0.0, totals)
            }
        }
    }

    fn launch<E: Element, C: Element, S: Element, const RULE: i32>(
        &self,
        edges: &ArrayRef<E>,
        directory: &ArrayRef<C>,
        Line { origin, scale }: Line,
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
            Method::Bytes => tally_bins::<T, W, E, C, S, RULE, { Method::Bytes as i32 }>,
            Method::Copies => tally_bins::<T, W, E, C, S, RULE, { Method::Copies as i32 }>,
            Method::Halves => tally_bins::<T, W, E, C, S, RULE, { Method::Halves as i32 }>,
            Method::Cache => tally_bins::<T, W, E, C, S, RULE, { Method::Cache as i32 }>,
            Method::Direct => tally_bins::<T, W, E, C, S, RULE, { Method::Direct as i32 }>,
        };
        let (rows, len, bins) = (problem.rows as u64, problem.len as u64, problem.bins as u32);
        let cells = (directory.len() / 2) as u32;
        // SAFETY: the arrays have the problem's sizes, the plan gives the table its shared memory,
        // and a binner never returns more than `bins`, which the tables ignore.
        unsafe {
            kernel(
                launch, values, weights, rows, len, bins, edges, directory, cells, origin, scale,
                margin, size, totals, alarm,
            )
        }
    }
}
