//! Shuffles a data set's rows and its labels alike, from one seed.

use kernelsmith::prelude::*;
use kernelsmith::{permutation, shuffled};

const ROWS: u32 = 1000;
const SEED: u64 = 42;

fn main() -> kernelsmith::Result<()> {
    let device = Device::auto()?;
    // Row `k` is `3k, 3k + 1, 3k + 2`, and its label is `k`.
    let rows = Array::arange(&device, 0, 3 * ROWS, 1)?.reshape([ROWS as usize, 3])?;
    let labels = Array::arange(&device, 0, ROWS, 1)?;

    // A seed stands for one order, so rows and labels stay together. Nothing is sorted: each thread
    // computes where its own element comes from.
    let (new_rows, new_labels) = (shuffled(&rows, SEED)?, shuffled(&labels, SEED)?);
    assert!(new_rows.slice(s![.., 0])?.equal(3 * &new_labels).all()?);

    // The order itself picks a random batch without moving the rest.
    let order = permutation(&device, ROWS as usize, SEED)?;
    let batch = rows.gather(order.slice(s![..4])?, 0)?;
    assert_eq!(batch.to_vec()?, new_rows.to_vec()?[..12]);

    // Every label is still there once, and the order is the same on any other device.
    let mut sorted = new_labels.to_vec()?;
    assert!(!sorted.is_sorted());
    sorted.sort();
    assert_eq!(sorted, labels.to_vec()?);
    assert_eq!(order.to_vec()?, permutation(&Device::cpu()?, ROWS as usize, SEED)?.to_vec()?);

    println!("the first rows on {device}:\n{batch}");
    Ok(())
}
