//! Sums of equal numbers, whose rounding errors all lean one way.

use kernelsmith::Result;
use kernelsmith::prelude::*;

reduction! {
    fn dot(x: f32, y: f32) -> f32 { map: "x * y", reduce: "a + b", identity: "0" }
}

fn stay_within_a_millionth(device: &Device) -> Result<()> {
    let length = 100_000_000;
    let mut x = Array::<f32>::zeros(device, length)?;
    for value in [0.1f32, 1.7] {
        x.fill(value)?;
        let check = |name: &str, sums: &[f32], terms: usize| {
            let expected = f64::from(value) * terms as f64;
            let worst = sums.iter().map(|&sum| (f64::from(sum) / expected - 1.0).abs());
            assert!(
                worst.clone().all(|error| error < 1e-6),
                "{name}: {}",
                worst.fold(0.0, f64::max)
            );
        };
        check("sum", &[x.sum()?], length);
        check("mean", &[x.mean()?], 1);
        check("dot", &[dot(&x, 1.0)?], length);
        check("every third", &[x.slice(s![1..;3])?.sum()?], length / 3);
        check("a short one", &[x.slice(s![..30_000])?.sum()?], 30_000);
        for width in [4, 5, 100] {
            let columns = x.view().reshape([length / width, width])?;
            check("columns", &columns.sum_axis(0)?.to_vec()?, length / width);
            let rows = x.view().reshape([width, length / width])?;
            check("rows", &rows.sum_axis(1)?.to_vec()?, length / width);
        }
    }
    Ok(())
}

#[test]
fn on_the_cpu() -> Result<()> {
    stay_within_a_millionth(&Device::cpu()?)
}
