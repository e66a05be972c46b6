//! Joint counts, mutual information and the permutation test, beside plain code on the host.

use std::collections::BTreeMap;

use kernelsmith::prelude::*;
use kernelsmith::{
    ErrorKind, PermutationTest, Result, Significance, Strata, joint_counts, mutual_information,
    permutation,
};

use crate::draws::Draws;

/// The textbook sum of p(x, y) ln(p(x, y) / (p(x) p(y))).
fn information(x: &[u16], y: &[u16]) -> f64 {
    let (mut pairs, mut xs, mut ys) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (x, y) in x.iter().zip(y) {
        *pairs.entry((x, y)).or_insert(0.0) += 1.0;
        *xs.entry(x).or_insert(0.0) += 1.0;
        *ys.entry(y).or_insert(0.0) += 1.0;
    }
    let n = x.len() as f64;
    pairs.iter().map(|((x, y), count)| count / n * f64::ln(count * n / (xs[x] * ys[y]))).sum()
}

struct Sample {
    features: Vec<Vec<u16>>,
    classes: Vec<usize>,
    target: Vec<u16>,
    target_classes: usize,
}

impl Sample {
    /// Classes of very unequal sizes. Every other feature leans a little on the target.
    fn new(rows: usize, classes: &[usize], target_classes: usize) -> Self {
        let mut draws = Draws(rows as u64);
        let target: Vec<u16> = (0..rows).map(|_| draws.skewed(target_classes) as u16).collect();
        let mut feature = |(k, &classes): (usize, &usize)| {
            let mut code = |&label: &u16| match draws.below(12) {
                0 if k % 2 == 0 => usize::from(label) % classes,
                _ => classes - 1 - draws.skewed(classes),
            };
            target.iter().map(|label| code(label) as u16).collect()
        };
        let features = classes.iter().enumerate().map(&mut feature).collect();
        Self { features, classes: classes.to_vec(), target, target_classes }
    }

    fn run(&self, device: &Device, test: PermutationTest<'_>) -> Result<Vec<Significance>> {
        let shape = [self.features.len(), self.target.len()];
        let features = Array::from_slice(device, &self.features.concat())?.reshape(shape)?;
        let target = Array::from_slice(device, &self.target)?;
        test.keep_null(true).run(&features, &self.classes, &target, self.target_classes)
    }

    /// Redoes the test with the shuffles that the manual describes.
    fn check(&self, device: &Device, test: PermutationTest<'_>, shuffles: usize) -> Result<()> {
        let (mut sorted, mut seeds) = (self.target.clone(), Draws(Draws::mix(11)));
        sorted.sort_unstable();
        let shuffle = |_| {
            let order = permutation(&Device::cpu()?, sorted.len(), seeds.bits())?.to_vec()?;
            Ok(order.iter().map(|&at| sorted[at as usize]).collect())
        };
        let targets: Vec<Vec<u16>> = (0..shuffles).map(shuffle).collect::<Result<_>>()?;
        for (feature, found) in self.features.iter().zip(self.run(device, test.seed(11))?) {
            let observed = information(feature, &self.target);
            assert!((found.information - observed).abs() < 1e-12, "{found:?} is not {observed}");
            let null: Vec<f64> =
                targets.iter().map(|target| information(feature, target)).collect();
            assert_eq!(found.null.len(), shuffles);
            assert!(
                null.iter().zip(&found.null).all(|(ours, theirs)| (ours - theirs).abs() < 1e-12)
            );
            let count = null.iter().filter(|&&it| it >= observed - 1e-12).count();
            assert_eq!(found.as_informative, count);
            assert_eq!(found.p_value, (1 + count) as f64 / (1 + shuffles) as f64);
        }
        Ok(())
    }
}

on_every_device! {
    fn pairs_are_counted(device: &Device) -> Result<()> {
        let mut draws = Draws(6);
        for (len, x_classes, y_classes) in [(0, 2, 2), (1, 1, 1), (9000, 7, 3), (500, 200, 900)] {
            let x: Vec<u8> = (0..len).map(|_| draws.skewed(x_classes) as u8).collect();
            let y: Vec<i64> = (0..len).map(|_| draws.below(y_classes) as i64).collect();
            let mut expected = vec![0; x_classes * y_classes];
            for (&x, &y) in x.iter().rev().zip(&y) {
                expected[usize::from(x) * y_classes + y as usize] += 1;
            }
            let (x, y) = (Array::from_slice(device, &x)?, Array::from_slice(device, &y)?);
            let counts = joint_counts(x.slice(s![..;-1])?, x_classes, &y, y_classes)?;
            assert_eq!(counts.shape(), [x_classes, y_classes]);
            assert!(counts.to_vec()? == expected, "{len} rows");
        }
        Ok(())
    }

    fn every_shuffle_matches_the_host(device: &Device) -> Result<()> {
        for (rows, classes, target_classes, shuffles) in [
            (1, &[1, 2][..], 2, 2),
            (513, &[10, 1, 2, 40, 256, 257, 3000], 2, 9),
            (700, &[3, 17, 150], 13, 5),
            (300, &[2, 400], 300, 3),
            (50, &[4], 1, 3),
        ] {
            let sample = Sample::new(rows, classes, target_classes);
            for tensor_cores in [true, false] {
                let test = PermutationTest::new(shuffles).tensor_cores(tensor_cores);
                sample.check(device, test, shuffles)?;
            }
        }
        Ok(())
    }

    fn rounding_breaks_no_tie(device: &Device) -> Result<()> {
        // Two tables with equal margins, whose cells (6, 2, 2, 2, 1, …) and (3, 3, 2 six times) are
        // equally informative although their logarithms round differently.
        let tables = [
            [[0, 0, 0, 0, 0, 0, 1, 2, 3], [1, 2, 3, 4, 4, 5, 5, 6, 6]],
            [[0, 0, 0, 1, 1, 2, 2, 3, 3], [0, 0, 0, 4, 4, 5, 5, 6, 6]],
        ];
        let arrange = |k: usize| {
            let [mut first, mut second] = tables[k % 2];
            first.rotate_left(k % 9);
            second.rotate_left(k / 9);
            [first, second].concat()
        };
        let (features, target) = ((0..72).map(arrange).collect(), [[0; 9], [1; 9]].concat());
        let sample = Sample { features, classes: vec![7; 72], target, target_classes: 2 };
        sample.check(device, PermutationTest::new(40), 40)?;

        // No shuffle changes what an identifier or a constant says.
        let features = vec![(0..10).collect(), vec![0; 10]];
        let sample = Sample { features, classes: vec![10, 5], ..Sample::new(10, &[], 3) };
        let found = sample.run(device, PermutationTest::new(30))?;
        assert_eq!([found[0].p_value, found[1].p_value, found[1].information], [1.0, 1.0, 0.0]);
        Ok(())
    }

    fn results_depend_on_neither_device_nor_batching(device: &Device) -> Result<()> {
        let (rows, shuffles) = if crate::is_fast(device) { (20_000, 300) } else { (1500, 8) };
        let classes: Vec<usize> = (2..if crate::is_fast(device) { 30 } else { 8 }).chain([300]).collect();
        let sample = Sample::new(rows, &classes, 3);
        let test = PermutationTest::new(shuffles).seed(5);
        let expected = sample.run(&Device::cpu()?, test)?;
        for bytes in [1 << 30, 20_000, 6200] {
            assert!(sample.run(device, test.scratch_bytes(bytes))? == expected, "{bytes} bytes");
        }
        let rest = sample.run(device, PermutationTest::new(shuffles - 3).seed(5).first_shuffle(3))?;
        assert!(rest.iter().zip(&expected).all(|(rest, whole)| rest.null == whole.null[3..]));
        Ok(())
    }

    fn strata_condition_the_information_and_the_shuffles(device: &Device) -> Result<()> {
        let mut sample = Sample::new(900, &[4, 4, 3, 200], 3);
        let given = sample.features[0].clone();
        sample.features[1] = given.iter().map(|code| 3 - code).collect();
        let strata = Strata::new(&Array::from_slice(device, &given)?, 5)?;
        let found = sample.run(device, PermutationTest::new(12).within(&strata))?;
        for (feature, found) in sample.features.iter().zip(&found) {
            let merged: Vec<u16> = feature.iter().zip(&given).map(|(x, z)| x * 5 + z).collect();
            let gain = information(&merged, &sample.target) - information(&given, &sample.target);
            assert!((found.information - gain).abs() < 1e-12, "{found:?} is not {gain}");
        }
        // A copy of the strata gains nothing, but only while shuffles stay inside them.
        assert_eq!((found[1].p_value, &found[1].null[..]), (1.0, &[0.0; 12][..]));
        assert!(found[2].null.windows(2).all(|pair| pair[0] != pair[1]));

        // Empty classes send a feature from one way of counting to the other.
        sample.classes[2] = 100;
        let host = Device::cpu()?;
        let strata = Strata::new(&Array::from_slice(&host, &given)?, 5)?;
        assert!(sample.run(&host, PermutationTest::new(12).within(&strata))? == found);
        Ok(())
    }

    fn bad_tables_are_refused(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[0u8, 1, 2, 0, 1, 1])?.reshape([2, 3])?;
        let y = Array::from_slice(device, &[0i32, 1, 1])?;
        let short = Strata::new(y.slice(s![1..])?, 2)?;
        let test = PermutationTest::new(3);
        for (result, words) in [
            (test.run(&x, &[2, 2], &y, 2).map(drop), "a feature has the code 2"),
            (test.run(&x, &[3, 2], &y, 1).map(drop), "the target has the code 1"),
            (test.run(&x, &[3], &y, 2).map(drop), "[features, rows]"),
            (test.run(&x, &[3, 0], &y, 2).map(drop), "not 0"),
            (test.run(&x, &[3, 1 << 31], &y, 2).map(drop), "the limit is"),
            (test.scratch_bytes(100).run(&x, &[3, 2], &y, 2).map(drop), "`scratch_bytes` is 100"),
            (test.within(&short).run(&x, &[3, 2], &y, 2).map(drop), "the strata have 2 rows"),
            (Strata::new(&y, 1).map(drop), "the code 1"),
            (joint_counts(&y, 2, &y, 1).and_then(|it| it.to_vec()).map(drop), "`y` has the code 1"),
            (joint_counts(&x, 3, &y, 2).map(drop), "`x` [2, 3] differs"),
        ] {
            let error = result.unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
        let error = mutual_information(x.slice(s![.., ..0])?, &[3, 2], y.slice(s![..0])?, 2);
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!(mutual_information(x.slice(s![..0, ..])?, &[], &y, 2)?, [0.0; 0]);
        Ok(())
    }
}

#[test]
fn p_values_of_noise_are_uniform() -> Result<()> {
    let (device, mut draws) = (Device::cpu()?, Draws(7));
    let mut column = |classes| (0..2000).map(|_| draws.below(classes) as u16).collect::<Vec<_>>();
    let features = (0..400).map(|_| column(6)).collect();
    let sample = Sample { features, classes: vec![6; 400], target: column(3), target_classes: 3 };
    let strata = Strata::new(&Array::from_slice(&device, &column(4))?, 4)?;
    for test in [PermutationTest::new(199), PermutationTest::new(199).within(&strata)] {
        let mut p_values: Vec<f64> =
            sample.run(&device, test)?.iter().map(|it| it.p_value).collect();
        p_values.sort_by(f64::total_cmp);
        // Kolmogorov's bound for 400 values, at the level 0.001.
        assert!(p_values.iter().enumerate().all(|(rank, p)| (p - rank as f64 / 400.0).abs() < 0.1));
    }
    Ok(())
}
