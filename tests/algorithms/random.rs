//! Random arrays: the published vectors, the transforms, and the streams that must never change.

use std::f64::consts::FRAC_PI_2;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Random, Result, f16};

use crate::draws::Draws;

elementwise! {
    fn word(seed: u64, stream: u64, block: u64) -> (word: u32) {
        r#"
        ks::Random random(seed, stream, block + i / 4);
        for (int k = 0; k <= i % 4; ++k) word = random.bits32();
        "#
    }
}

/// The first `count` words of a stream, from `block` on, as a user's kernel draws them.
fn words(device: &Device, seed: u64, stream: u64, block: u64, count: usize) -> Result<Vec<u32>> {
    word(Array::from_slice(device, &vec![seed; count])?, stream, block)?.to_vec()
}

fn pairs(words: &[u32]) -> Vec<u64> {
    words.chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[1]) << 32).collect()
}

/// The Box-Muller transform of words of this many bits, with the standard library's functions.
fn normals(draws: &[u64], bits: i32) -> Vec<f64> {
    let transform = |pair: &[u64]| {
        let radius = (-2.0 * ((pair[0] as f64 + 0.5) / 2f64.powi(bits)).ln()).sqrt();
        let angle = (pair[1] as f64 / 2f64.powi(bits - 2) - 0.5) * FRAC_PI_2;
        [radius * angle.cos(), radius * angle.sin()]
    };
    draws.chunks(2).flat_map(transform).collect()
}

fn digest(bits: impl IntoIterator<Item = u64>) -> u64 {
    bits.into_iter().fold(0, |digest, bits| Draws::mix(digest ^ bits))
}

on_every_device! {
    /// The three vectors for `philox4x32 10` in Random123's `kat_vectors`.
    fn philox_gives_the_published_vectors(device: &Device) -> Result<()> {
        assert_eq!(words(device, 0, 0, 0, 4)?, [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
        assert_eq!(words(device, !0, !0, !0, 4)?, [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
        let digits = words(device, 0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88, 4)?;
        assert_eq!(digits, [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]);
        Ok(())
    }

    fn uniform_arrays_follow_from_their_streams(device: &Device) -> Result<()> {
        let (mut random, stream) = (Random::new(device, 7), |stream| words(device, 7, stream, 0, 4 * 1001));
        let floats: Vec<_> = stream(0)?.iter().map(|word| (word >> 8) as f32 / 2f32.powi(22) - 1.0).collect();
        assert!(random.uniform::<f32>([7, 143], -1.0..3.0)?.to_vec()? == floats[..1001]);

        let dice: Vec<_> = pairs(&stream(1)?).iter().map(|&bits| ((u128::from(bits) * 6) >> 64) as i8 - 3).collect();
        assert!(random.integers::<i8>(1001, -3..3)?.to_vec()? == dice[..1001]);

        let count = u128::from(u64::MAX / 3 * 2);
        let scale = |pair: &[u64]| (u128::from(pair[0]) * count + ((u128::from(pair[1]) * count) >> 64)) >> 64;
        let wide: Vec<_> = pairs(&stream(2)?).chunks(2).map(|pair| scale(pair) as u64).collect();
        assert!(random.integers(1001, ..count as u64)?.to_vec()? == wide);
        let all: Vec<_> = pairs(&stream(3)?).into_iter().step_by(2).collect();
        assert!(random.integers::<u64>(1001, ..)?.to_vec()? == all);

        // Half of these would round up to the bound.
        let narrow = random.uniform::<f16>(100, 1024.0..1025.0)?.to_vec()?;
        assert_eq!(narrow, [f16::from_f32(1024.0); 100]);
        Ok(())
    }

    fn normal_arrays_are_accurate_and_have_pinned_bits(device: &Device) -> Result<()> {
        const COUNT: usize = 20_000;
        let mut random = Random::new(device, 11);
        let single = random.normal::<f32>(COUNT, 0.0, 1.0)?.to_vec()?;
        let draws: Vec<_> = words(device, 11, 0, 0, COUNT)?.into_iter().map(u64::from).collect();
        for (&found, expected) in single.iter().zip(normals(&draws, 32)) {
            assert!((f64::from(found) - expected).abs() < 1e-5, "{found} for {expected}");
        }
        let double = random.normal::<f64>(COUNT, 3.0, 0.1)?.to_vec()?;
        let expected = normals(&pairs(&words(device, 11, 1, 0, 2 * COUNT)?), 64);
        for (found, expected) in double.iter().zip(&expected) {
            assert!((found - (3.0 + 0.1 * expected)).abs() < 2e-15, "{found} for {expected}");
        }
        // The shares below -2, -1, 0, 1 and 2, within four standard errors.
        for (bound, share) in (-2..).zip([0.02275, 0.15866, 0.5, 0.84134, 0.97725f64]) {
            let found = single.iter().filter(|&&value| value < bound as f32).count() as f64 / COUNT as f64;
            assert!((found - share).abs() < 4.0 * (share * (1.0 - share) / COUNT as f64).sqrt());
        }
        let digests = [digest(single.iter().map(|it| it.to_bits().into())), digest(double.iter().map(|it| it.to_bits()))];
        assert_eq!(digests, [9_274_470_787_988_616_647, 8_888_742_407_169_491_322]);
        Ok(())
    }
}

#[test]
fn impossible_distributions_are_refused() -> Result<()> {
    let mut random = Random::new(&Device::cpu()?, 0);
    for outcome in [
        random.uniform::<f32>(1, 1.0..1.0 + 1e-12).map(drop),
        random.uniform::<f16>(1, 0.0..1e6).map(drop),
        random.uniform::<f64>(1, f64::NAN..1.0).map(drop),
        random.normal::<f32>(1, 0.0, -1.0).map(drop),
        random.normal::<f32>(1, 1e300, 1.0).map(drop),
        random.integers::<u64>(1, ..0).map(drop),
    ] {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Argument);
    }
    Ok(())
}

#[test]
fn an_empty_range_is_named_as_it_was_written() -> Result<()> {
    let mut random = Random::new(&Device::cpu()?, 1);
    let error = random.integers::<i32>(3, 5..5).unwrap_err();
    assert_eq!(error.to_string(), "integers: the range 5..5 is empty");
    Ok(())
}
