//! Reductions by sorted key, against a loop on the host.

use kernelsmith::ndarray::Array2;
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Result};

use super::bad_input::assert_fails;
use crate::draws::Draws;

reduction! {
    /// Each element counts by its place in its run, and by the length of the run.
    fn weigh(x: i64, factor: i64) -> (sum: i64, count: u32) {
        state: i64, map: "x * (i + 1) + n", reduce: "a + b", identity: "0",
        finish: "sum = a * factor; count = n;"
    }

    fn mean(x: f32) -> f32 { map: "x", reduce: "a + b", identity: "0", finish: "a / n" }
}

fn check(device: &Device, lengths: &[usize], columns: usize) -> Result<()> {
    let runs = (0..).zip(lengths).flat_map(|(key, &length)| std::iter::repeat_n(key, length));
    let keys: Vec<i32> = runs.collect();
    let host =
        Array2::from_shape_fn((columns, keys.len()), |(a, b)| ((a * 31 + b * 17) % 101) as i64);
    let (mut sums, mut counts, mut first) = (Vec::new(), Vec::new(), 0);
    for &length in lengths {
        for column in host.rows() {
            let run = column.slice(s![first..first + length]);
            sums.push(
                run.iter().zip(1..).map(|(x, place)| 3 * (x * place + length as i64)).sum::<i64>(),
            );
            counts.push(length as u32);
        }
        first += length;
    }
    let (x, keys) = (Array::from_ndarray(device, &host)?, Array::from_slice(device, &keys)?);
    let (found, found_counts) = weigh::by_key(&keys, lengths.len(), x.t(), 3)?;
    assert_eq!(found.shape(), [lengths.len(), columns]);
    assert!(
        found.to_vec()? == sums && found_counts.to_vec()? == counts,
        "{lengths:?} by {columns}"
    );
    Ok(())
}

on_every_device! {
    fn runs_of_any_length_fold_by_key(device: &Device) -> Result<()> {
        let mut draws = Draws(5);
        for (count, longest, columns) in [(300, 3, 1), (100, 200, 1), (12, 3000, 2), (20, 700, 9)] {
            check(device, &Vec::from_iter((0..count).map(|_| draws.skewed(longest))), columns)?;
        }
        check(device, &[256, 0, 255, 1, 513, 511, 0], 1)?;
        // The long run covers a node of the second level, or on a GPU of the third.
        check(device, &[5, if crate::is_fast(device) { 34_000_000 } else { 132_000 }, 300], 1)?;
        check(device, &[0, 0], 3)?;
        check(device, &[], 1)
    }

    fn keys_must_be_sorted_and_in_range(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0f32, 2.0, 3.0, 4.0])?;
        let run = |keys: &[i32], count| mean::by_key(&Array::from_slice(device, keys)?, count, &x)?.to_vec();
        for (keys, count, index) in [([0, 1, 0, 1], 2, 2), ([0, 0, 1, 2], 2, 3), ([-1, 0, 0, 0], 2, 0), ([0; 4], 0, 0)] {
            let complaint = format!("sorted and in 0..count, but the one at index {index} is not");
            assert_fails(run(&keys, count), ErrorKind::Fault, &complaint);
        }
        assert_fails(run(&[0, 0, 0], 1), ErrorKind::Shape, "one key for each place");
        assert_eq!(format!("{:?}", run(&[0, 0, 0, 2], 3)?), "[2.0, NaN, 4.0]");

        let mut draws = Draws(6);
        let keys = Array::from_slice(device, &Vec::from_iter((0..2000).map(|_| draws.below(9) as i32 - 2)))?;
        let ones = Array::full(device, 2000, 1.0f32)?;
        assert_fails(mean::by_key(&keys, 5, &ones)?.to_vec(), ErrorKind::Fault, "sorted");
        Ok(())
    }

    fn a_graph_folds_by_key_into_a_view(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0f32, 2.0, 6.0])?;
        let (mut keys, mut out) = (Array::<i32>::zeros(device, 3)?, Array::zeros(device, 3)?);
        let (graph, ()) = Graph::record(device, || {
            mean::by_key_into(&keys.slice(s![..;-1])?, &x, out.slice_mut(s![..;-2])?)
        })?;
        for (reversed, expected) in [([1, 0, 0], [6.0, 0.0, 1.5]), ([1, 1, 0], [4.0, 0.0, 1.0])] {
            keys.copy_from_slice(&reversed)?;
            graph.replay()?;
            assert_eq!(out.to_vec()?, expected);
        }
        Ok(())
    }
}
