//! One device's copy of the table, and the tests on it.

use super::chance::Sizes;
use crate::{Array, ArrayRef, Device, PermutationTest, Result, Significance, Strata};
use crate::{bincount, elementwise, s};

elementwise! {
    fn merge(first: u8, second: u8, second_classes: u32) -> (both: u32) {
        "both = first * second_classes + second;"
    }
    fn renumber(numbers: &[u32], code: &mut u32) { "code = numbers[code];" }
}

/// Gives a bundle the kernels that a selection needs for some tables only.
pub(super) fn add_to_bundle() -> Result<()> {
    PermutationTest::add_to_bundle::<u8, u8, false>()?;
    PermutationTest::add_to_bundle::<u8, u8, true>()?;
    Strata::add_to_bundle::<u8>()?;
    Strata::add_to_bundle::<u32>()?;
    crate::algorithms::histogram::add_bincount_to_bundle::<u32>()?;
    merge::kernel().add_to_bundle()?;
    renumber::kernel().add_to_bundle()
}

pub(super) struct Replica<'a> {
    features: &'a ArrayRef<u8>,
    target: &'a ArrayRef<u8>,
    sizes: Sizes<'a>,
    /// The features that were last conditioned on, since the rounds of a test share them.
    strata: Option<(Vec<usize>, Strata)>,
}

impl<'a> Replica<'a> {
    pub fn new(features: &'a ArrayRef<u8>, target: &'a ArrayRef<u8>, sizes: Sizes<'a>) -> Self {
        Self { features, target, sizes, strata: None }
    }

    pub fn device(&self) -> &Device {
        self.features.device()
    }

    /// Tests one or more features, within the classes of those that are `given`.
    pub fn test(
        &mut self,
        test: PermutationTest<'static>,
        features: &[usize],
        given: &[usize],
    ) -> Result<Vec<Significance>> {
        if self.strata.as_ref().is_none_or(|(known, _)| known != given) {
            self.strata = None;
            self.strata = self.stratify(given)?.map(|strata| (given.to_vec(), strata));
        }
        let test = self.strata.as_ref().map_or(test, |(_, strata)| test.within(strata));
        let Sizes { rows, classes, target_classes } = self.sizes;
        let classes: Vec<_> = features.iter().map(|&at| classes[at]).collect();
        if features.is_sorted_by(|one, next| one + 1 == *next) {
            let run = self.features.slice(s![features[0]..features[0] + features.len(), ..])?;
            return test.run(run, &classes, self.target, target_classes);
        }
        let mut gathered = Array::zeros(self.device(), [features.len(), rows])?;
        for (line, &at) in features.iter().enumerate() {
            gathered.slice_mut(s![line, ..])?.assign(self.features.slice(s![at, ..])?)?;
        }
        test.run(&gathered, &classes, self.target, target_classes)
    }

    /// The classes of one feature, or those of two that occur together.
    fn stratify(&self, given: &[usize]) -> Result<Option<Strata>> {
        let (classes, column) = (self.sizes.classes, |at: usize| self.features.slice(s![at, ..]));
        let (first, second) = match *given {
            [] => return Ok(None),
            [only] => return Strata::new(column(only)?, classes[only]).map(Some),
            [first, second, ..] => (first, second),
        };
        let mut codes = merge(column(first)?, column(second)?, classes[second] as u32)?;
        let (mut numbers, mut occupied) = (Vec::new(), 0);
        for count in bincount(&codes, classes[first] * classes[second])?.to_vec()? {
            numbers.push(occupied);
            occupied += u32::from(count > 0);
        }
        renumber(Array::from_slice(self.device(), &numbers)?, &mut codes)?;
        Strata::new(&codes, occupied as usize).map(Some)
    }
}
