//! The permutation test of mutual information.

use super::plan::{Group, Method, Problem, SLAB_ROWS};
use super::planes::{self, Product};
use super::score::{self, Observed, Scale};
use super::step::{Members, ShuffleBatch, Step, Table};
use super::tally::{self, Pass};
use super::target::TargetClasses;
use super::{Strata, checked_classes, checked_rows};
use crate::algorithms::packed::Packed;
use crate::{ArrayRef, Error, ErrorKind, Integer, Result, Source};

/// Tests many features at once for whether they say more about a target than chance would.
///
/// Shuffle number `k` depends only on the seed and `k`, and scores are compared as integers. So
/// the results are the same on every device, under any limit on memory, and in any company of
/// other features.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let target: Vec<u8> = (0..60).map(|row| row % 2).collect();
/// let features: Vec<u8> = [4, 3].iter().flat_map(|k| (0..60).map(move |row| row % k)).collect();
/// let features = Array::from_slice(&device, &features)?.reshape([2, 60])?;
/// let target = Array::from_slice(&device, &target)?;
///
/// let found = kernelsmith::PermutationTest::new(99).seed(7).run(&features, &[4, 3], &target, 2)?;
/// assert_eq!([found[0].p_value, found[1].p_value], [0.01, 1.0]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PermutationTest<'a> {
    shuffles: usize,
    first_shuffle: u64,
    seed: u64,
    strata: Option<&'a Strata>,
    keep_null: bool,
    scratch_bytes: usize,
    tensor_cores: bool,
}

/// What a [`PermutationTest`] found for one feature.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Significance {
    /// The mutual information with the target, in nats; given the strata, if there are any.
    pub information: f64,
    /// How many shuffles were at least as informative. Rounding never breaks a tie.
    pub as_informative: usize,
    /// `(1 + as_informative) / (1 + shuffles)`.
    pub p_value: f64,
    /// The information under each shuffle, if [`PermutationTest::keep_null`] asked for it.
    pub null: Vec<f64>,
}

impl<'a> PermutationTest<'a> {
    /// A test with this many shuffles of the target, and the seed 0.
    pub fn new(shuffles: usize) -> Self {
        Self {
            shuffles,
            first_shuffle: 0,
            seed: 0,
            strata: None,
            keep_null: false,
            scratch_bytes: 1 << 30,
            tensor_cores: true,
        }
    }

    /// Picks the sequence of shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Starts at this shuffle of the sequence, to go on with a test or to split it over devices.
    pub fn first_shuffle(self, first_shuffle: u64) -> Self {
        Self { first_shuffle, ..self }
    }

    /// Measures the information given `strata`, and shuffles the target only within each of them.
    pub fn within(self, strata: &'a Strata) -> Self {
        Self { strata: Some(strata), ..self }
    }

    /// Whether to return each shuffle's information too, which costs a read-back for each batch.
    pub fn keep_null(self, keep_null: bool) -> Self {
        Self { keep_null, ..self }
    }

    /// Limits the device memory that the test holds beside its arguments. The default is 1 GiB.
    ///
    /// A strided argument is first copied, which does not count.
    pub fn scratch_bytes(self, scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..self }
    }

    /// Lets the tests run the portable path on a card that has tensor cores. It is not stable.
    #[doc(hidden)]
    pub fn tensor_cores(self, tensor_cores: bool) -> Self {
        Self { tensor_cores, ..self }
    }

    /// Tests each row of `features`, and waits for the results.
    ///
    /// The arguments are those of [`mutual_information`](crate::mutual_information).
    pub fn run<X: Integer, Y: Integer>(
        &self,
        features: impl Source<X>,
        classes: &[usize],
        target: impl Source<Y>,
        target_classes: usize,
    ) -> Result<Vec<Significance>> {
        self.test(features.as_array_ref(), classes, target.as_array_ref(), target_classes)
            .map_err(|error| Error::new(error.kind(), format!("mutual information: {error}")))
    }

    fn test<X: Integer, Y: Integer>(
        &self,
        features: &ArrayRef<X>,
        classes: &[usize],
        target: &ArrayRef<Y>,
        target_classes: usize,
    ) -> Result<Vec<Significance>> {
        self.check(features, classes, target, target_classes)?;
        match self.strata {
            _ if self.shuffles == 0 => {}
            Some(_) => Self::add_to_bundle::<X, Y, true>()?,
            None => Self::add_to_bundle::<X, Y, false>()?,
        }
        let (device, rows) = (features.device(), target.len());
        let product = if self.tensor_cores { Product::best(device) } else { Product::Portable };
        let problem = Problem {
            rows,
            classes,
            strata: self.strata.map_or(1, |strata| strata.classes),
            target_classes,
            label_bytes: size_of::<Y>(),
            shuffles: self.shuffles,
            plane_cells: product.break_even(),
            scratch_bytes: self.scratch_bytes,
        };
        let groups = problem.plan()?;
        let mut results = vec![Significance::default(); classes.len()];
        if groups.is_empty() {
            return Ok(results);
        }

        let (features, labels) = (Packed::new(features)?, Packed::new(target)?);
        let table = Table { features: &features, rows, strata: self.strata, target_classes };
        let scale = Scale::new(rows as u32);
        let target = TargetClasses::count(&labels, target_classes, self.strata, scale)?;
        let run = Run { test: self, table, classes, labels: &labels, target, scale, product };
        for group in &groups {
            for (&feature, result) in group.features.iter().zip(run.group(group)?) {
                results[feature] = result;
            }
        }
        Ok(results)
    }

    /// Gives a bundle both ways to count, between which the classes and the GPU choose.
    pub(crate) fn add_to_bundle<X: Integer, Y: Integer, const STRATIFIED: bool>() -> Result<()> {
        planes::add_to_bundle::<X, STRATIFIED>()?;
        tally::add_to_bundle::<X, Y, STRATIFIED>()?;
        score::add_to_bundle()
    }

    fn check<X: Integer, Y: Integer>(
        &self,
        features: &ArrayRef<X>,
        classes: &[usize],
        target: &ArrayRef<Y>,
        target_classes: usize,
    ) -> Result<()> {
        let refuse = |kind, message: String| Err(Error::new(kind, message));
        let (shape, rows) = (features.shape(), target.len());
        if target.ndim() != 1 || shape != [classes.len(), rows] {
            let (count, target) = (classes.len(), target.shape());
            let wanted =
                "their shapes must be [features, rows] and [rows], with `classes` for each";
            let found = format!("`features` {shape:?}, `target` {target:?} and {count} `classes`");
            return refuse(ErrorKind::Shape, format!("found {found}; {wanted} feature"));
        }
        if rows == 0 {
            return refuse(ErrorKind::Shape, "there are no rows".into());
        }
        if let Some(len) = self.strata.map(|strata| strata.codes.len()).filter(|&len| len != rows) {
            return refuse(ErrorKind::Shape, format!("the strata have {len} rows, not {rows}"));
        }
        let strata = self.strata.map(|strata| ("the strata are", strata.codes.device()));
        for (what, other) in [("`target` is", target.device())].into_iter().chain(strata) {
            if other != features.device() {
                let message =
                    format!("`features` is on {}, but {what} on {other}", features.device());
                return refuse(ErrorKind::DeviceMismatch, message);
            }
        }
        checked_rows("`target`", rows)?;
        checked_rows("`classes`", classes.len())?;
        checked_classes("`target_classes`", target_classes)?;
        classes.iter().try_for_each(|&count| checked_classes("`classes`", count).map(drop))
    }
}

/// A test under way.
struct Run<'a, X: Integer, Y: Integer> {
    test: &'a PermutationTest<'a>,
    table: Table<'a, X>,
    classes: &'a [usize],
    labels: &'a ArrayRef<Y>,
    target: TargetClasses,
    scale: Scale,
    product: Product,
}

impl<X: Integer, Y: Integer> Run<'_, X, Y> {
    fn group(&self, group: &Group) -> Result<Vec<Significance>> {
        let Self { test, table, target, .. } = self;
        let members = &Members::upload(table, self.classes, &group.features)?;
        let mut observed = self.observe(members)?;
        let mut null_scores = vec![Vec::new(); members.len()];
        for done in (0..test.shuffles).step_by(group.batch) {
            let first_shuffle = test.first_shuffle.wrapping_add(done as u64);
            let step = Step {
                table,
                members,
                target,
                batch: ShuffleBatch { seed: test.seed, first_shuffle, half: target.half },
                shuffles: group.batch.min(test.shuffles - done),
                chunk_rows: group.slabs * SLAB_ROWS,
            };
            let scores = match group.method {
                Method::Planes => {
                    observed.score_products(&step, &planes::count_shuffles(&step, self.product)?)?
                }
                Method::Tally => {
                    observed.score_tallies(&step, &tally::count_shuffles::<X, Y>(&step)?)?
                }
            };
            observed.compare(&step, &scores)?;
            if test.keep_null {
                for (all, new) in null_scores.iter_mut().zip(scores.to_vec()?.chunks(step.shuffles))
                {
                    all.extend_from_slice(new);
                }
            }
        }

        let summary = observed.summary.to_vec()?;
        let results = null_scores.into_iter().enumerate().map(|(member, null_scores)| {
            let [score, margin, count] = [0, 1, 2].map(|row| summary[row * members.len() + member]);
            let independent = i128::from(margin) - i128::from(target.offset);
            let cells = members.each_lines[member] * table.target_classes;
            let nats = |score| self.scale.nats(score, independent, cells);
            Significance {
                information: nats(score),
                as_informative: count as usize,
                p_value: (1.0 + count as f64) / (1.0 + test.shuffles as f64),
                null: null_scores.into_iter().map(nats).collect(),
            }
        });
        Ok(results.collect())
    }

    fn observe(&self, members: &Members) -> Result<Observed> {
        let pass = Pass::new(&self.table, members);
        let mut counts = pass.zeros(1)?;
        pass.add(self.labels, 1, 0, self.table.rows, &mut counts)?;
        Observed::new(&self.table, members, &counts, self.scale)
    }
}
