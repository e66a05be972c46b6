//! `permutation` and `shuffled`.

use std::collections::HashMap;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, permutation, shuffled};

fn digest(order: &[u32]) -> u64 {
    order.iter().fold(0, |hash, &at| hash.wrapping_mul(1_000_003).wrapping_add(at.into()))
}

fn rows_in_order<T: Copy>(values: &[T], order: &[u32]) -> Vec<T> {
    let width = values.len() / order.len();
    order.iter().flat_map(|&row| &values[row as usize * width..][..width]).copied().collect()
}

on_every_device! {
    fn consecutive_seeds_give_the_six_orders_of_three_evenly(device: &Device) -> Result<()> {
        let mut all = Array::zeros(device, [60_000, 3])?;
        fill_with_orders(3, &mut all)?;
        let mut counts = HashMap::new();
        all.to_vec()?.chunks(3).for_each(|order| *counts.entry(order.to_vec()).or_default() += 1);
        assert_eq!(counts.len(), 6);
        assert_uniform("orders of 3", &counts.into_values().collect::<Vec<_>>());
        Ok(())
    }

    fn the_orders_never_change(device: &Device) -> Result<()> {
        assert_eq!(permutation(device, 10, 0)?.to_vec()?, [1, 9, 6, 2, 0, 4, 5, 3, 8, 7]);
        for (n, seed, expected) in [
            (256, 1, 0x594991fc1a575618),
            (257, u64::MAX, 0x3253102024c4f3e0),
            (16384, 2, 0xd1e90cdacade6cf6),
            (16385, 3, 0xb65533ffdee08f6),
            (40000, 42, 0x9beb629ccb04bdd4),
        ] {
            assert_eq!(digest(&permutation(device, n, seed)?.to_vec()?), expected, "{n}");
        }
        Ok(())
    }

    fn every_number_appears_once(device: &Device) -> Result<()> {
        for n in (0..35).chain([255, 256, 257, 1023, 1025, 16_385]) {
            let mut order = permutation(device, n, n as u64)?.to_vec()?;
            order.sort_unstable();
            assert!(order.into_iter().eq(0..n as u32), "{n}");
        }
        Ok(())
    }

    fn rows_follow_the_permutation(device: &Device) -> Result<()> {
        for (rows, width) in [(1, 1), (700, 1), (37, 3), (50, 8), (5, 1001), (2, 20_000)] {
            let values: Vec<u16> = (0..rows * width).map(|at| at as u16).collect();
            let x = Array::from_slice(device, &values)?.reshape([rows, width])?;
            let result = shuffled(&x, 3)?;
            assert_eq!(result.shape(), [rows, width]);
            let order = permutation(device, rows, 3)?.to_vec()?;
            assert_eq!(result.to_vec()?, rows_in_order(&values, &order), "{rows} × {width}");
        }
        Ok(())
    }

    fn views_shuffle_as_their_copies_do(device: &Device) -> Result<()> {
        let values: Vec<f32> = (0..121u8).map(f32::from).collect();
        let x = Array::from_slice(device, &values)?.reshape([11, 11])?;
        for view in [x.t(), x.slice(s![1.., ..])?, x.slice(s![..;-2, 3])?, x.slice(s![.., 1..9])?] {
            let order = permutation(device, view.shape()[0], 9)?.to_vec()?;
            assert_eq!(shuffled(&view, 9)?.to_vec()?, rows_in_order(&view.to_vec()?, &order));
        }
        Ok(())
    }

    fn empty_and_impossible_shuffles(device: &Device) -> Result<()> {
        for shape in [[0, 3], [3, 0]] {
            assert_eq!(shuffled(&Array::<u8>::zeros(device, shape)?, 0)?.shape(), shape);
        }
        let scalar = Array::<u8>::zeros(device, [0usize; 0])?;
        assert_eq!(shuffled(&scalar, 0).unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!(permutation(device, 1 << 32, 0).unwrap_err().kind(), ErrorKind::Argument);
        Ok(())
    }
}

// Every device gives the same orders, so the statistics below need only one.

elementwise! {
    #[preamble = include_str!("../../kernels/algorithms/shuffle/permutation.cuh")]
    fn fill_with_orders(len: u32, place: &mut u32) {
        "place = shuffle::Permutation(len, shuffle::Keys(i / len))(i % len);"
    }
}

/// The permutations of the seeds `0..seeds`, made in one launch.
fn orders(n: usize, seeds: usize) -> Result<Vec<Vec<u32>>> {
    let device = Device::cpu()?;
    let mut all = Array::zeros(&device, [seeds, n])?;
    fill_with_orders(n as u32, &mut all)?;
    let all: Vec<_> = all.to_vec()?.chunks(n).map(<[u32]>::to_vec).collect();
    assert_eq!(all[seeds - 1], permutation(&device, n, seeds as u64 - 1)?.to_vec()?);
    Ok(all)
}

/// A chi-square test at about the level 1 in 30,000 on each side, by Wilson and Hilferty's rule.
#[track_caller]
fn assert_uniform(what: &str, counts: &[u32]) {
    let expected = f64::from(counts.iter().sum::<u32>()) / counts.len() as f64;
    let square: f64 = counts.iter().map(|&it| (f64::from(it) - expected).powi(2) / expected).sum();
    let freedom = counts.len() as f64 - 1.0;
    let variance = 2.0 / (9.0 * freedom);
    let deviations = ((square / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    assert!(deviations.abs() < 4.0, "{what}: chi-square {square} on {freedom} degrees of freedom");
}

#[test]
fn every_order_of_a_few_items_is_equally_likely() -> Result<()> {
    for n in [2, 4, 5, 6] {
        let mut counts = HashMap::new();
        orders(n, 60_000)?.into_iter().for_each(|order| *counts.entry(order).or_default() += 1);
        assert_eq!(counts.len(), (1..=n).product::<usize>());
        assert_uniform(&format!("orders of {n}"), &counts.into_values().collect::<Vec<_>>());
    }
    Ok(())
}

fn parity(mut order: Vec<u32>) -> usize {
    let mut swaps = 0;
    for at in 0..order.len() {
        while order[at] as usize != at {
            let home = order[at] as usize;
            order.swap(at, home);
            swaps += 1;
        }
    }
    swaps % 2
}

#[test]
fn parity_positions_and_neighbours_are_uniform() -> Result<()> {
    // Sizes that fill the network's grid exactly, and those just past a change in its rounds.
    for (n, seeds) in [(16, 8000), (17, 8000), (257, 1000), (1024, 300), (16_385, 40), (32_768, 40)]
    {
        let coarse = |place: usize| place * 16 / (n / 16 * 16);
        let (mut parities, mut positions) = ([0; 2], [0; 256]);
        let mut gaps = [1, n.isqrt()].map(|distance| (distance, vec![0; n - 1]));
        for (seed, order) in orders(n, seeds)?.into_iter().enumerate() {
            // Few places of one order, so that they are nearly independent.
            for at in (seed % 16..n).step_by(16) {
                let pair = [coarse(at), coarse(order[at] as usize)];
                if pair.iter().all(|&part| part < 16) {
                    positions[pair[0] * 16 + pair[1]] += 1;
                }
            }
            for (distance, counts) in &mut gaps {
                for (&left, &right) in order.iter().zip(&order[*distance..]).step_by(3) {
                    counts[(n + right as usize - left as usize) % n - 1] += 1;
                }
            }
            parities[parity(order)] += 1;
        }
        assert_uniform(&format!("parity of {n}"), &parities);
        assert_uniform(&format!("positions of {n}"), &positions);
        for (distance, counts) in gaps {
            assert_uniform(&format!("neighbours {distance} apart in {n}"), &counts);
        }
    }
    Ok(())
}
