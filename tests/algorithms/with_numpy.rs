//! Has NumPy judge the functions that follow it, on rows that are empty or hold NaN and infinities.

use kernelsmith::files::NpzWriter;
use kernelsmith::prelude::*;
use kernelsmith::{Complex, Result, nonzero, quantile, scatter_add, top_k, unique};

use crate::draws::Draws;
use crate::python::python;

fn compare(device: &Device) -> Result<()> {
    let mut draws = Draws(1);
    let mut plain = |count| Vec::from_iter((0..count).map(|_| draws.below(9) as f32 - 4.0));
    let mut awkward = plain(6 * 7);
    awkward[..7].fill(f32::NEG_INFINITY);
    (awkward[7], awkward[16], awkward[17], awkward[23]) = (f32::NAN, -0.0, f32::NAN, f32::INFINITY);
    let far = Vec::from_iter(plain(6 * 7).into_iter().map(|value| value + 1e7));
    let inputs =
        [([6, 7], awkward), ([6, 7], far), ([5, 1], plain(5)), ([3, 0], vec![]), ([0, 3], vec![])];

    let folder = tempfile::tempdir().unwrap();
    let mut paths = Vec::new();
    for (number, (shape, values)) in inputs.into_iter().enumerate() {
        let x = Array::from_slice(device, &values)?.reshape(shape)?;
        let path = folder.path().join(format!("{number}.npz"));
        let (largest, indices) = top_k(&x, shape[1].min(3))?;
        let mut added = x.to_owned()?;
        let rows = Array::from_slice(device, &[0, -1, 0][..shape[0].min(3)])?;
        scatter_add(&mut added, &rows, x.slice(s![..rows.len()])?, 0)?;
        let waves =
            (&x * Array::from_slice(device, &[Complex::new(1.0f32, -2.0)])?.lazy()).eval()?;
        let whole = Array::from_slice(device, &[x.var(0)?, x.std(1)?])?;
        let medians =
            if x.is_empty() { Array::zeros(device, 0)? } else { quantile(&x, &[0.5, 0.3])? };
        NpzWriter::create(&path)?
            .add("x", &x)?
            .add("largest", largest)?
            .add("indices", &indices)?
            .add("taken", x.slice(s![..shape[0].min(1)])?.take_along_axis(&indices, 1)?)?
            .add("unique", unique(&x)?)?
            .add("nonzero", nonzero(x.t())?)?
            .add("added", added)?
            .add("broadcast", x.slice(s![.., NewAxis])?.broadcast([2, shape[0], 4, shape[1]])?)?
            .add("var_of_rows", x.var_axis(1, 0)?)?
            .add("std_of_columns", x.std_axis(0, 1)?)?
            .add("var_with_ddof_2", x.var_axis(1, 2)?)?
            .add("var_of_doubles", x.cast::<f64>().eval()?.var_axis(1, 1)?)?
            .add("waves", &waves)?
            .add("var_of_waves", waves.var_axis(1, 0)?)?
            .add("of_all", whole)?
            .add("quantiles", medians)?
            .finish()?;
        paths.push(path);
    }
    python(include_str!("numpy_answers.py"), paths);
    Ok(())
}

#[test]
#[ignore = "needs NumPy"]
fn answers_on_the_cpu() -> Result<()> {
    compare(&Device::cpu()?)
}

#[test]
#[ignore = "needs NumPy and a GPU"]
fn answers_on_cuda() -> Result<()> {
    compare(&Device::cuda(0)?)
}
