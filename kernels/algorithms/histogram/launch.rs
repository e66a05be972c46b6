//! Runs a histogram by the method that suits it.

use super::Rule;
use super::edges::{Guide, Line, Precision, Ruler};
use super::partition::Partition;
use super::plan::{Method, Plan, Problem, Table};
use super::scratch::{self, Scratch};
use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Element, ErrorKind, Result, raw_kernel};

// `Rule` in `binning.cuh`.
pub(super) const INTEGERS: i32 = 0;
const EVEN_EDGES: i32 = 1;
const UNEVEN_EDGES: i32 = 2;
const INDICES: i32 = 3;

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
        span: u32, size: u32, totals: &mut [Total], alarm: &mut [u64],
    ) {
        r#"
        using namespace histogram;
        auto bin_of = binner<T, RULE>(bins, edges, directory, cells, origin, scale, margin);
        tally<METHOD>(values, weights, rows, len, bin_of, span, size, totals, alarm);
        "#
    }
}

/// Gives a bundle every method that other sizes or another GPU can lead to.
fn add_to_bundle<T: Element, W: Element, E: Element, C: Element, S: Element, const RULE: i32>(
    weighted: bool,
) -> Result<()> {
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Direct as i32 }>().add_to_bundle()?;
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Rows as i32 }>().add_to_bundle()?;
    if size_of::<T>() == 1 && !weighted {
        return tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Bytes as i32 }>()
            .add_to_bundle();
    }
    scratch::add_to_bundle::<T, W, E, C, S, RULE>(weighted)?;
    if weighted {
        tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Sums as i32 }>().add_to_bundle()?;
    } else {
        tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Halves as i32 }>().add_to_bundle()?;
    }
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Copies as i32 }>().add_to_bundle()?;
    tally_bins::kernel::<T, W, E, C, S, RULE, { Method::Cache as i32 }>().add_to_bundle()
}

/// Gives a bundle the kernels of [`bincount`](crate::bincount).
pub(crate) fn add_bincount_to_bundle<T: Element>() -> Result<()> {
    add_to_bundle::<T, T, T, T, u64, INTEGERS>(false)
}

/// Gives a bundle the kernels that weigh in [`Bins::indices`](super::Bins::indices).
pub(crate) fn add_index_sums_to_bundle<T: Element, W: Element>() -> Result<()> {
    add_to_bundle::<T, W, T, T, f64, INDICES>(true)
}

/// Contiguous values and weights, of `problem.rows` rows of `problem.len`.
pub(super) struct Tally<'a, T: Element, W: Element> {
    pub values: &'a ArrayRef<T>,
    pub weights: &'a ArrayRef<W>,
    pub problem: Problem,
    pub rule: &'a Rule,
    pub machine: Machine,
    /// That of the result, which has a row of bins for each row.
    pub shape: &'a [usize],
}

/// What `binner` in `binning.cuh` takes.
pub(super) struct Binner<'a, E: Element, C: Element, const RULE: i32> {
    pub edges: &'a ArrayRef<E>,
    pub directory: &'a ArrayRef<C>,
    pub line: Line,
    pub margin: f64,
}

impl<'a, T: Element, const RULE: i32> Binner<'a, T, T, RULE> {
    pub fn integers(unread: &'a ArrayRef<T>) -> Self {
        Self { edges: unread, directory: unread, line: Line::default(), margin: 0.0 }
    }
}

impl<T: Element, W: Element> Tally<'_, T, W> {
    pub fn totals<S: Element>(&self) -> Result<Array<S>> {
        let ruler = match self.rule {
            Rule::Intervals { ruler, .. } => ruler,
            Rule::Integers { wraps: true, .. } => {
                return self.launch(Binner::<_, _, INDICES>::integers(self.values));
            }
            Rule::Integers { .. } => {
                add_to_bundle::<T, W, T, T, S, INTEGERS>(self.problem.is_weighted())?;
                return self.launch(Binner::<_, _, INTEGERS>::integers(self.values));
            }
        };
        if Precision::to_compare::<T>() == Precision::Single {
            let marks: Vec<f32> = ruler.marks.iter().map(|&mark| mark as f32).collect();
            self.measure(ruler, &marks)
        } else {
            self.measure(ruler, &ruler.marks)
        }
    }

    fn measure<E: Element, S: Element>(&self, ruler: &Ruler, marks: &[E]) -> Result<Array<S>> {
        add_to_bundle::<T, W, E, E, S, EVEN_EDGES>(self.problem.is_weighted())?;
        add_to_bundle::<T, W, E, u32, S, UNEVEN_EDGES>(self.problem.is_weighted())?;
        let (edges, line) = (&*Array::from_slice(self.values.device(), marks)?, ruler.line);
        match &ruler.guide {
            &Guide::Margin(margin) => {
                self.launch(Binner::<_, _, EVEN_EDGES> { edges, directory: edges, line, margin })
            }
            Guide::Directory(directory) => {
                let directory = &*Array::from_slice(edges.device(), directory)?;
                self.launch(Binner::<_, _, UNEVEN_EDGES> { edges, directory, line, margin: 0.0 })
            }
        }
    }

    pub fn complaint(&self) -> &'static str {
        match self.rule {
            Rule::Integers { complaint, .. } => complaint,
            Rule::Intervals { .. } => "",
        }
    }

    fn launch<E: Element, C: Element, S: Element, const RULE: i32>(
        &self,
        binner: Binner<E, C, RULE>,
    ) -> Result<Array<S>> {
        let Self { values, weights, problem, machine, shape, .. } = *self;
        let device = values.device();
        let plan = problem.plan(&machine);
        let Plan { table: Table { method, span, size, .. }, launch, .. } = plan;
        let mut totals = match method {
            // SAFETY: this method writes every total.
            Method::Rows => unsafe { Array::uninit(device, shape) },
            _ => Array::zeros(device, shape),
        }?;
        if let Some(partition) = Partition::instead_of(&plan, &problem, &machine) {
            match Scratch::new(self, partition) {
                // The table is slower, but needs no scratch.
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
                scratch => return scratch?.add_to(&mut totals, &binner).map(|()| totals),
            }
        }
        let kernel = match method {
            Method::Bytes => tally_bins::<T, W, E, C, S, RULE, { Method::Bytes as i32 }>,
            Method::Copies => tally_bins::<T, W, E, C, S, RULE, { Method::Copies as i32 }>,
            Method::Halves => tally_bins::<T, W, E, C, S, RULE, { Method::Halves as i32 }>,
            Method::Cache => tally_bins::<T, W, E, C, S, RULE, { Method::Cache as i32 }>,
            Method::Direct => tally_bins::<T, W, E, C, S, RULE, { Method::Direct as i32 }>,
            Method::Rows => tally_bins::<T, W, E, C, S, RULE, { Method::Rows as i32 }>,
            Method::Sums => tally_bins::<T, W, E, C, S, RULE, { Method::Sums as i32 }>,
        };
        let Binner { edges, directory, line: Line { origin, scale }, margin } = binner;
        let (rows, len, bins) = (problem.rows as u64, problem.len as u64, problem.bins as u32);
        let (cells, alarm) = ((directory.len() / 2) as u32, device.alarm(self.complaint())?);
        let (span, size, out) = (span as u32, size as u32, &mut totals);
        // SAFETY: the arrays have the problem's sizes, the plan gives the table its shared memory,
        // and a binner never returns more than `bins`, which the tables ignore.
        unsafe {
            kernel(
                launch, values, weights, rows, len, bins, edges, directory, cells, origin, scale,
                margin, span, size, out, alarm,
            )
        }?;
        Ok(totals)
    }
}
