//! A sparse matrix times a vector, composed from a gather, a map and a reduction.
//!
//! The matrix is in the ELL format: each row has the same number of entries, as a value and a
//! column, and shorter rows are padded with zeros.

use kernelsmith::Random;
use kernelsmith::prelude::*;

reduction! {
    /// All three steps in one kernel. `x: &[f64]` is the whole vector, with its bounds checked.
    fn row_product(value: f64, column: u32, x: &[f64]) -> f64 {
        map: "value * x[column]", reduce: "a + b", identity: "0"
    }
}

const SIZE: usize = 2000;
const ENTRIES: usize = 8;

fn main() -> kernelsmith::Result<()> {
    let device = Device::auto()?;
    let mut random = Random::new(&device, 1);
    let values: Array<f64> = random.normal([SIZE, ENTRIES], 0.0, 1.0)?;
    let columns: Array<u32> = random.integers([SIZE, ENTRIES], 0..SIZE as u32)?;
    let x: Array<f64> = random.normal(SIZE, 0.0, 1.0)?;

    let gathered = x.gather(&columns, 0)?; // the element of `x` that each entry meets
    let products = &values * &gathered; // lazy, so it runs inside the next kernel
    let composed = products.sum_axis(1)?;
    let fused = row_product::along(&[1], &values, &columns, &x)?;

    let (mut expected, x) = (vec![0.0; SIZE], x.to_vec()?);
    for (at, (value, column)) in values.to_vec()?.into_iter().zip(columns.to_vec()?).enumerate() {
        expected[at / ENTRIES] += value * x[column as usize];
    }
    for y in [&composed, &fused] {
        assert!(
            y.to_vec()?.iter().zip(&expected).all(|(found, right)| (found - right).abs() < 1e-12)
        );
    }
    println!("on {device}, the product is {fused:.3}");
    Ok(())
}
