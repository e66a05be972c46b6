//! `bincount`, `histogram` and `Bins`.

mod edges;
mod many_bins;

use kernelsmith::prelude::*;
use kernelsmith::{Bins, ErrorKind, Result, bincount, histogram};

use crate::draws::Draws;

fn counted(values: impl IntoIterator<Item = usize>, bins: usize) -> Vec<u64> {
    let mut counts = vec![0; bins];
    values.into_iter().for_each(|value| counts[value] += 1);
    counts
}

/// `full`, or less on the checked device, which is slow.
fn size_for(device: &Device, full: usize, checked: usize) -> usize {
    if device.to_string() == "checked" { checked } else { full }
}

on_every_device! {
    fn any_number_of_bins_and_any_skew(device: &Device) -> Result<()> {
        let (len, words) = (size_for(device, 5_000_000, 130_000), device.max_shared_bytes() / 4);
        let len = if device.is_gpu() { len } else { len.min(300_000) };
        let mut draws = Draws(1);
        // Each table, and both sides of the sizes at which one gives way to the next.
        let sparse = (13 * words).max(5 * len);
        for bins in [1, 1000, words - 1, words + 1, 2 * words + 3, sparse] {
            let values: Vec<i32> = (0..len).map(|at| match at * 3 / len {
                0 => draws.below(bins),
                1 => draws.skewed(bins),
                _ => bins - 1,
            } as i32).collect();
            let counts = bincount(&Array::from_slice(device, &values)?, bins)?.to_vec()?;
            assert!(counts == counted(values.iter().map(|&it| it as usize), bins), "{bins} bins");
        }
        Ok(())
    }

    fn narrow_counters_carry_exactly(device: &Device) -> Result<()> {
        // Both halves of one word wrap in every block, in small steps and then in long runs.
        let len = size_for(device, 300_000 * device.multiprocessors() as usize, 140_000);
        let bins = device.max_shared_bytes() / 4 + 2;
        let patterns: [fn(usize) -> usize; 2] = [|at| 6 + at % 2, |at| 6 + at / 70_001 % 2];
        for pattern in patterns {
            let values: Vec<u32> = (0..len).map(|at| pattern(at) as u32).collect();
            let counts = bincount(&Array::from_slice(device, &values)?, bins)?.to_vec()?;
            assert!(counts == counted((0..len).map(pattern), bins));
        }
        Ok(())
    }

    fn large_counts_are_exact(device: &Device) -> Result<()> {
        let len = if device.is_gpu() { (1 << 32) + 5 } else { size_for(device, 1 << 28, 1 << 14) };
        let counts = bincount(&Array::full(device, [len], 2u8)?, 3)?.to_vec()?;
        assert_eq!(counts, [0, 0, len as u64]);
        Ok(())
    }

    fn every_view_and_alignment(device: &Device) -> Result<()> {
        let mut draws = Draws(2);
        let values: Vec<u8> = (0..3000).map(|_| draws.below(200) as u8).collect();
        let flat = Array::from_slice(device, &values)?;
        let x = flat.to_owned()?.reshape([50, 60])?;
        let ragged = [(1, 2999), (15, 150), (3, 9), (16, 1040), (7, 7)];
        let views = ragged.map(|(start, end)| flat.slice(s![start..end]));
        for view in views.into_iter().chain([Ok(x.t()), x.slice(s![..;-3, 5..])]) {
            let view = view?;
            let expected = counted(view.to_vec()?.into_iter().map(usize::from), 300);
            assert_eq!(bincount(&view, 300)?.to_vec()?, expected);
        }
        let flags: Vec<bool> = (0..500).map(|at| at % 5 == 0).collect();
        assert_eq!(bincount(&Array::from_slice(device, &flags)?, 2)?.to_vec()?, [400, 100]);
        Ok(())
    }

    fn a_value_without_a_bin_is_an_error(device: &Device) -> Result<()> {
        fn check<T: kernelsmith::Integer>(device: &Device, stray: T, bins: usize) -> Result<()> {
            for len in [5, 1000] {
                let mut values = vec![T::default(); len];
                values[len / 2] = stray;
                let x = Array::from_slice(device, &values)?;
                let error = bincount(&x, bins).and_then(|counts| counts.to_vec()).unwrap_err();
                assert!(error.to_string().contains(&format!("found {stray},")), "{error}");
            }
            device.synchronize()
        }
        check(device, 10u8, 10)?;
        check(device, -1i8, 1000)?;
        check(device, 1i64 << 32, 10)?;
        check(device, u64::MAX, 10)?;
        check(device, i64::MIN, 10)?;
        check(device, -7i32, 100_000)
    }

    fn rows_and_weights(device: &Device) -> Result<()> {
        let mut draws = Draws(3);
        // Rows that share a block, and rows that are too long or have too many bins for that.
        let sharing = [(6, 1, 4), (500, 17, 9), (9, 1001, 30), (70, 3, 200), (2, 4096, 1)];
        let others = [(2, 4099, 30), (2, 777, 70_000), (3, 5, 5000), (2, 0, 3)];
        let many = (4 * device.multiprocessors() as usize, 4101, 5000);
        for (rows, len, bins) in sharing.into_iter().chain(others).chain([many]) {
            let values: Vec<i32> = (0..rows * len).map(|_| draws.skewed(bins) as i32).collect();
            // Quarters add up exactly in any order.
            let weights = Vec::from_iter(values.iter().map(|_| draws.below(99) as f32 / 4.0 - 9.0));
            let (mut counts, mut sums) = (vec![0; rows * bins], vec![0.0; rows * bins]);
            let mut overall = vec![0.0; bins];
            for (at, (&value, &weight)) in values.iter().zip(&weights).enumerate() {
                counts[at / len * bins + value as usize] += 1;
                sums[at / len * bins + value as usize] += f64::from(weight);
                overall[value as usize] += f64::from(weight);
            }
            let x = Array::from_slice(device, &values)?.reshape([rows, 1, len])?;
            let weights = Array::from_slice(device, &weights)?.reshape([rows, 1, len])?;
            let rule = Bins::integers(bins)?;
            assert_eq!(rule.count_rows(&x)?.shape(), [rows, 1, bins]);
            assert!(rule.count_rows(&x)?.to_vec()? == counts, "{rows} × {len}");
            assert!(rule.weigh_rows(&x, &weights)?.to_vec()? == sums, "{rows} × {len}");
            assert!(rule.weigh(x.t(), weights.t())?.to_vec()? == overall, "{rows} × {len}");
        }
        Ok(())
    }

    fn short_rows_leave_out_values_without_a_bin(device: &Device) -> Result<()> {
        let (mut draws, rule) = (Draws(6), Bins::even(5, 0..=50)?);
        let values: Vec<u8> = (0..3 + 700 * 7).map(|_| draws.below(80) as u8).collect();
        let flat = Array::from_slice(device, &values)?;
        let inside = values[3..].iter().enumerate().filter(|&(_, &value)| value <= 50);
        let cells = inside.map(|(at, &value)| at / 7 * 5 + usize::from(value / 10).min(4));
        let counts = rule.count_rows(flat.slice(s![3..])?.reshape([700, 7])?)?;
        assert!(counts.to_vec()? == counted(cells, 700 * 5));
        Ok(())
    }

    fn bad_arguments_are_named(device: &Device) -> Result<()> {
        let x = Array::<i32>::zeros(device, [4])?;
        let weights = Array::<f32>::zeros(device, [5])?;
        for (result, kind, words) in [
            (bincount(&x, 0).map(drop), ErrorKind::Argument, "0 bins"),
            (bincount(&x, usize::MAX).map(drop), ErrorKind::Argument, "ask for 1 to"),
            (histogram(&x, 3, 1.0..=f64::NAN).map(drop), ErrorKind::Argument, "finite"),
            (histogram(&x, 3, 1.0..=0.0).map(drop), ErrorKind::Argument, "descend"),
            (histogram(&x, 3, f64::MIN..=f64::MAX).map(drop), ErrorKind::Argument, "finite edges"),
            (Bins::<f32>::from_edges(&[1.0]).map(drop), ErrorKind::Argument, "two edges"),
            (Bins::<f32>::from_edges(&[0.0, f64::NAN]).map(drop), ErrorKind::Argument, "ascend"),
            (Bins::integers(2)?.weigh(&x, &weights).map(drop), ErrorKind::Shape, "`weights` [5]"),
        ] {
            let error = result.unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        }
        Ok(())
    }
}
