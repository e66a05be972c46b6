//! Exact counts of values in bins.

mod edges;
mod launch;
mod partition;
mod plan;
mod scratch;

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use self::edges::{Precision, Ruler, refuse};
use self::launch::Tally;
pub(crate) use self::launch::{add_bincount_to_bundle, add_index_sums_to_bundle};
use self::plan::Problem;
use crate::algorithms::packed::Packed;
use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Element, Error, ErrorKind, Number, Ordered, Result, Source};

const MAX_BINS: usize = i32::MAX as usize;

/// How often each of the integers `0..bins` occurs in `x`, an array of integers or `bool`.
///
/// It does not wait for the device. Any other value in `x` fails the first read-back of the counts.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let dice = Array::from_slice(&Device::auto()?, &[1u8, 3, 3, 0])?;
/// assert_eq!(kernelsmith::bincount(&dice, 5)?.to_vec()?, [1, 1, 0, 2, 0]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn bincount<T: Ordered + Ord>(x: impl Source<T>, bins: usize) -> Result<Array<u64>> {
    Bins::integers(bins)?.count(x)
}

/// The counts of `x` in `bins` bins of equal width, as `numpy.histogram` gives them.
///
/// A bin holds its left edge, and the last one holds both. NaN and values outside the range are
/// in no bin. [`Bins`] offers weights, rows and other edges.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[0.1f32, 0.5, 1.0, 7.0])?;
/// assert_eq!(kernelsmith::histogram(&x, 2, 0.0..=1.0)?.to_vec()?, [1, 2]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn histogram<T: Number, R: Number>(
    x: impl Source<T>,
    bins: usize,
    range: RangeInclusive<R>,
) -> Result<Array<u64>> {
    Bins::even(bins, range)?.count(x)
}

/// Bins for values of type `T`, in which to count them or to sum their weights.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let ages = Array::from_slice(&device, &[4u8, 35, 70, 41])?;
/// let spent = Array::from_slice(&device, &[1.0f32, 20.0, 5.0, 30.0])?;
/// let bins = kernelsmith::Bins::from_edges(&[0.0, 18.0, 65.0, f64::INFINITY])?;
/// assert_eq!(bins.count(&ages)?.to_vec()?, [1, 2, 1]);
/// assert_eq!(bins.weigh(&ages, &spent)?.to_vec()?, [1.0, 50.0, 5.0]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bins<T> {
    bins: usize,
    rule: Rule,
    values: PhantomData<T>,
}

#[derive(Clone, Debug)]
enum Rule {
    /// A value is its own bin. `complaint` is the error for one that has none.
    Integers {
        complaint: &'static str,
        /// Whether a negative value counts from the end.
        wraps: bool,
    },
    Intervals {
        edges: Vec<f64>,
        ruler: Ruler,
    },
}

impl<T: Ordered + Ord> Bins<T> {
    /// One bin for each of the integers `0..bins`, as in [`bincount`].
    pub fn integers(bins: usize) -> Result<Self> {
        Self::codes(bins, "bincount: found {}, but every value must be in 0..bins")
    }

    /// As [`integers`](Self::integers), with the caller's own error for a value out of range.
    pub(crate) fn codes(bins: usize, complaint: &'static str) -> Result<Self> {
        let bins = checked_bins("bincount", bins)?;
        Ok(Self { bins, rule: Rule::Integers { complaint, wraps: false }, values: PhantomData })
    }

    /// As [`codes`](Self::codes), but a negative value counts from the end.
    pub(crate) fn indices(bins: usize, complaint: &'static str) -> Result<Self> {
        Ok(Self {
            rule: Rule::Integers { complaint, wraps: true },
            ..Self::codes(bins, complaint)?
        })
    }
}

impl<T: Number> Bins<T> {
    /// Bins of equal width, as in [`histogram`].
    ///
    /// The edges are NumPy's, to the last bit. Bounds of type `f64` or of an integer type act as
    /// Python's numbers do there, and `f32` bounds as `numpy.float32`.
    pub fn even<R: Number>(bins: usize, range: RangeInclusive<R>) -> Result<Self> {
        let bins = checked_bins("histogram", bins)?;
        Ok(Self::between(edges::even::<T, R>(bins, *range.start(), *range.end())?))
    }

    /// The bins between `edges`, which must not descend. Values are compared with them as `f64`.
    pub fn from_edges(edges: &[f64]) -> Result<Self> {
        if edges.len() < 2 {
            return refuse(format!("a bin needs two edges, but there are {}", edges.len()));
        }
        checked_bins("histogram", edges.len() - 1)?;
        if let Some(at) = edges.windows(2).position(|pair| !pair.is_sorted()) {
            let (left, right) = (edges[at], edges[at + 1]);
            return refuse(format!(
                "edges must ascend, but edge {at} is {left} and the next {right}"
            ));
        }
        Ok(Self::between(edges.to_vec()))
    }

    fn between(edges: Vec<f64>) -> Self {
        let ruler = Ruler::new(&edges, Precision::to_compare::<T>());
        Self { bins: edges.len() - 1, rule: Rule::Intervals { edges, ruler }, values: PhantomData }
    }
}

impl<T: Ordered> Bins<T> {
    /// The edges, of which there is one more than bins. [`Bins::integers`] has none.
    pub fn edges(&self) -> Option<&[f64]> {
        match &self.rule {
            Rule::Integers { .. } => None,
            Rule::Intervals { edges, .. } => Some(edges),
        }
    }

    /// The number of elements of `x` in each bin.
    pub fn count(&self, x: impl Source<T>) -> Result<Array<u64>> {
        let x = x.as_array_ref();
        // The order does not matter, so a transposed array needs no copy.
        let transposed = x.t();
        self.tally::<T, _>(if x.is_contiguous() { x } else { &transposed }, None, &[])
    }

    /// The counts along the last axis of `x`: shape `[…, n]` gives `[…, bins]`.
    pub fn count_rows(&self, x: impl Source<T>) -> Result<Array<u64>> {
        let x = x.as_array_ref();
        self.tally::<T, _>(x, None, leading_axes(x)?)
    }

    /// The sum of `weights`, which has the shape of `x`, over the elements in each bin.
    ///
    /// The sums are taken in `f64` and in no fixed order, so their last bits can vary.
    pub fn weigh<W: Number>(
        &self,
        x: impl Source<T>,
        weights: impl Source<W>,
    ) -> Result<Array<f64>> {
        self.tally(x.as_array_ref(), Some(weights.as_array_ref()), &[])
    }

    /// The sums of [`weigh`](Self::weigh) along the last axis: shape `[…, n]` gives `[…, bins]`.
    pub fn weigh_rows<W: Number>(
        &self,
        x: impl Source<T>,
        weights: impl Source<W>,
    ) -> Result<Array<f64>> {
        let x = x.as_array_ref();
        self.tally(x, Some(weights.as_array_ref()), leading_axes(x)?)
    }

    /// One histogram for each index of `kept`, the first axes of `x`. `S` is `f64` with weights.
    fn tally<W: Element, S: Element>(
        &self,
        x: &ArrayRef<T>,
        weights: Option<&ArrayRef<W>>,
        kept: &[usize],
    ) -> Result<Array<S>> {
        if let Some(weights) = weights.filter(|weights| weights.shape() != x.shape()) {
            let (found, wanted) = (weights.shape(), x.shape());
            let message = format!("histogram: `weights` {found:?} differs from `x` {wanted:?}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let shape = &[kept, &[self.bins]].concat()[..];
        if x.is_empty() {
            return Array::zeros(x.device(), shape);
        }
        let rows = kept.iter().product();
        let problem = Problem {
            rows,
            len: x.len() / rows,
            bins: self.bins,
            value_bytes: size_of::<T>(),
            weight_bytes: weights.map_or(0, |_| size_of::<W>()),
        };
        let (values, rule, machine) = (&*Packed::new(x)?, &self.rule, Machine::of(x.device()));
        match weights.map(Packed::new).transpose()?.as_deref() {
            Some(weights) => Tally { values, weights, problem, rule, machine, shape }.totals(),
            None => Tally { values, weights: values, problem, rule, machine, shape }.totals(),
        }
    }
}

fn leading_axes<T: Element>(x: &ArrayRef<T>) -> Result<&[usize]> {
    let axes = x.shape().split_last().map(|(_, leading)| leading);
    axes.ok_or_else(|| Error::new(ErrorKind::Shape, "histogram: `x` has no axis to count along"))
}

fn checked_bins(operation: &str, bins: usize) -> Result<usize> {
    if (1..=MAX_BINS).contains(&bins) {
        return Ok(bins);
    }
    let message = format!("{operation}: cannot make {bins} bins; ask for 1 to {MAX_BINS}");
    Err(Error::new(ErrorKind::Argument, message))
}
