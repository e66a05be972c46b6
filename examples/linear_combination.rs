//! A linear combination with `elementwise!`, and a dot product with `reduction!`.

use kernelsmith::Random;
use kernelsmith::prelude::*;

elementwise! {
    /// The signature describes one element. Each parameter takes a scalar, an array or a view.
    fn combine(a: f64, x: f64, b: f64, y: f64) -> (z: f64) { "z = a * x + b * y;" }
}

reduction! {
    /// `map` gives each element's value, and `reduce` joins two values, `a` and `b`.
    fn dot(x: f64, y: f64) -> f64 { map: "x * y", reduce: "a + b", identity: "0" }
}

fn main() -> kernelsmith::Result<()> {
    let device = Device::auto()?;
    let mut random = Random::new(&device, 1);
    let x: Array<f64> = random.uniform([4, 5000], 0.0..1.0)?;
    let y: Array<f64> = random.uniform([5000], 0.0..1.0)?;

    // `y` is broadcast to each row of `x`.
    let z = combine(5.0, &x, 6.0, &y)?;
    let total = dot(&z, &y)?;
    let rows = dot::along(&[1], &z, &y)?;

    // An expression does both steps in one kernel, and never stores `z`.
    let fused = ((5.0 * &x + 6.0 * &y) * &y).sum()?;

    let (x, y) = (x.to_vec()?, y.to_vec()?);
    let expected: f64 = x.iter().zip(y.iter().cycle()).map(|(x, y)| (5.0 * x + 6.0 * y) * y).sum();
    for found in [total, rows.to_vec()?.iter().sum(), fused] {
        assert!((found / expected - 1.0).abs() < 1e-12, "{found} is not {expected}");
    }
    println!("on {device}, the rows give {rows:.2}, which add up to {total:.2}");
    Ok(())
}
