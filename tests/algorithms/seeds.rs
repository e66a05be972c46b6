//! What seeds give, which no version may change. Other tests show that it is right.
//!
//! The orders of `permutation` are pinned in `shuffling.rs`, and Philox in `random_arrays.rs`.

use kernelsmith::prelude::*;
use kernelsmith::selection::Selector;
use kernelsmith::{PermutationTest, Random, Result, Strata, bf16, f16};

use crate::draws::Draws;

const ROWS: usize = 120;
const CLASSES: [usize; 5] = [3, 2, 2, 2, 4];

fn digest(bits: impl Iterator<Item = u64>) -> u64 {
    bits.fold(0, |digest, bits| Draws::mix(digest ^ bits))
}

fn of_floats<T: Float>(x: Array<T>) -> Result<u64> {
    Ok(digest(x.to_vec()?.into_iter().map(|value| value.into().to_bits())))
}

fn of_integers<T: Integer>(x: Array<T>) -> Result<u64> {
    Ok(digest(x.to_vec()?.into_iter().map(|value| value.into() as u64)))
}

/// The target leans a little on column 0, and on the parity of columns 1 and 2.
fn table(device: &Device, seed: u64) -> Result<(Array<u8>, Array<u8>)> {
    let mut draws = Draws(seed);
    let columns = CLASSES.map(|classes| [(); ROWS].map(|()| draws.below(classes) as u8));
    let target: [u8; ROWS] = std::array::from_fn(|row| match draws.below(3) {
        0 => columns[0][row] % 2,
        1 => columns[1][row] ^ columns[2][row],
        _ => draws.below(2) as u8,
    });
    let features = Array::from_slice(device, columns.as_flattened())?;
    Ok((features.reshape([CLASSES.len(), ROWS])?, Array::from_slice(device, &target)?))
}

on_every_device! {
    fn random_arrays_never_change(device: &Device) -> Result<()> {
        let mut random = Random::new(device, 42);
        let digests = [
            of_floats(random.uniform::<f32>(301, -0.1..0.7)?)?,
            of_floats(random.uniform::<f64>(301, -0.1..0.7)?)?,
            of_floats(random.uniform::<f16>(301, -0.1..0.7)?)?,
            of_floats(random.normal::<bf16>(301, 0.3, 1.7)?)?,
            of_integers(random.integers::<u32>(301, 5..3_000_000_000)?)?,
            of_integers(random.integers::<i64>(301, -9..=9)?)?,
        ];
        assert_eq!(digests, [
            9430548595435132208, 7852890297279565498, 12915399401781825418,
            9575786848326252644, 13905940948158065302, 7847568847667419535,
        ]);
        Ok(())
    }

    fn the_shuffles_of_a_test_never_change(device: &Device) -> Result<()> {
        let (features, target) = table(device, 6)?;
        let strata = Strata::new(features.slice(s![4, ..])?, 4)?;
        let test = PermutationTest::new(20).seed(42).first_shuffle(3).keep_null(true);
        let run = |test: PermutationTest| -> Result<u64> {
            let found = test.run(&features, &CLASSES, &target, 2)?;
            let null = found.iter().flat_map(|feature| &feature.null);
            Ok(digest(null.map(|nats| (1e8 * nats).round() as u64)))
        };
        assert_eq!([run(test)?, run(test.within(&strata))?], [6104530138372528375, 7196718223255586285]);
        Ok(())
    }

    fn selections_never_change(device: &Device) -> Result<()> {
        let selector = Selector::new().shuffles(99).seed(42).confidence(0.1).interactions(2);
        for (seed, alone, picks) in [
            (5, [83, 70, 53, 23, 92], &[(1, 0.01), (2, 0.01), (3, 0.43)][..]),
            (6, [0, 79, 34, 83, 44], &[(0, 0.01), (2, 0.14)]),
        ] {
            let (features, target) = table(device, seed)?;
            let found = selector.run(&features, &CLASSES, &target, 2)?;
            assert_eq!(Vec::from_iter(found.alone.iter().map(|it| it.as_informative)), alone);
            assert_eq!(Vec::from_iter(found.picks.iter().map(|it| (it.feature, it.p_value))), picks);
        }
        Ok(())
    }
}
