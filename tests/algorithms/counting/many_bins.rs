//! Long arrays with far more bins than shared memory holds, which a GPU slices or partitions.

use kernelsmith::prelude::*;
use kernelsmith::{Bins, Result, bincount};

use super::{counted, size_for};
use crate::draws::Draws;

/// Enough values for a partition into `bins`, with a ragged end.
fn enough(device: &Device, bins: usize) -> usize {
    let least = (30_000 * device.multiprocessors() as usize).max(bins / 4);
    size_for(device, 3, 1) * least + 1237
}

/// Even, skewed, sorted, and nearly all in one bin.
fn patterns(len: usize, bins: usize) -> [Vec<usize>; 4] {
    let mut draws = Draws(7);
    [
        (0..len).map(|_| draws.below(bins)).collect(),
        (0..len).map(|_| (bins as f64).powf(draws.fraction()) as usize - 1).collect(),
        (0..len).map(|at| at * bins / len).collect(),
        (0..len).map(|at| if at % 9973 == 0 { at % bins } else { bins - 1 }).collect(),
    ]
}

on_every_device! {
    fn counts_under_any_skew(device: &Device) -> Result<()> {
        // The spare bin has a part to itself, or shares the last one.
        let sizes = match device.is_gpu() {
            true => [1 << 20, 17_000_001, 1 << 20, 3_000_001],
            false => [11 << 15, 400_001, 11 << 15, 400_001],
        };
        for (pattern, bins) in sizes.into_iter().enumerate() {
            let codes = &patterns(enough(device, bins), bins)[pattern];
            let x = Array::from_slice(device, &Vec::from_iter(codes.iter().map(|&it| it as i32)))?;
            let counts = bincount(x.slice(s![1..])?, bins)?.to_vec()?;
            assert!(counts == counted(codes[1..].iter().copied(), bins), "pattern {pattern}");
        }
        Ok(())
    }

    fn weights_under_any_skew(device: &Device) -> Result<()> {
        let (room, mut draws) = (device.max_shared_bytes() / 8, Draws(8));
        // Copies of all bins, copies of the crowded ones, slices, and a partition.
        for bins in [5, room / 3, 3 * room / 2, size_for(device, 35, 4) * room + 3] {
            let short = if device.is_gpu() { 2_000_003 } else { 20_003 };
            let len = if bins > 3 * room { enough(device, bins) } else { short };
            for (pattern, codes) in patterns(len, bins).iter().enumerate() {
                // Quarters add up exactly in any order.
                let weights = Vec::from_iter((0..=len).map(|_| draws.below(99) as f32 / 4.0 - 9.0));
                // The weights are aligned as the values are, or not.
                let (skip, mut sums) = (pattern % 2, vec![0.0; bins]);
                codes.iter().zip(&weights[skip..]).for_each(|(&at, &it)| sums[at] += f64::from(it));
                let codes = Vec::from_iter(codes.iter().map(|&it| it as u64));
                let x = Array::from_slice(device, &codes)?;
                let weights = Array::from_slice(device, &weights)?;
                let weights = weights.slice(s![skip..skip + len])?;
                let found = Bins::integers(bins)?.weigh(&x, weights)?;
                assert!(found.to_vec()? == sums, "{bins} bins, pattern {pattern}");
            }
        }
        Ok(())
    }

    fn rows_of_floats_with_some_outside_the_edges(device: &Device) -> Result<()> {
        let (bins, mut draws) = (400_000, Draws(9));
        let (rule, len) = (Bins::even(bins, 0.0..=1.0)?, enough(device, bins));
        let values = Vec::from_iter((0..2 * len).map(|_| (draws.fraction() * 1.5 - 0.25) as f32));
        let edges = &rule.edges().unwrap()[..bins];
        let inside = values.iter().enumerate().filter(|(_, value)| (0.0..=1.0).contains(*value));
        let cells = inside.map(|(at, &value)| {
            at / len * bins + edges.partition_point(|&edge| edge <= value.into()) - 1
        });
        let counts = rule.count_rows(&Array::from_slice(device, &values)?.reshape([2, len])?)?;
        assert!(counts.to_vec()? == counted(cells, 2 * bins));
        Ok(())
    }

    fn a_value_without_a_bin_is_an_error(device: &Device) -> Result<()> {
        let bins = 400_000;
        let mut x = Array::full(device, enough(device, bins), 5i32)?;
        x.slice_mut(s![-1..])?.fill(-3)?;
        let error = bincount(&x, bins).and_then(|counts| counts.to_vec()).unwrap_err();
        assert!(error.to_string().contains("found -3,"), "{error}");
        Ok(())
    }
}
