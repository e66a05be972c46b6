//! A Python module whose one kernel takes NumPy, PyTorch and CuPy arrays.

use kernelsmith::rowwise;
use kernelsmith_python::{Exported, with_arrays};
use pyo3::prelude::*;

rowwise! {
    fn normalise(x: f32, weight: f32) -> (y: f32) { "y = x * rsqrtf(row_sum(x * x) / n + 1e-6f) * weight;" }
}

/// The RMSNorm of the last axis, as a new array for `from_dlpack`, or else written to `out`.
#[pyfunction]
#[pyo3(signature = (x, weight, out=None))]
fn rms_norm(
    x: &Bound<'_, PyAny>,
    weight: &Bound<'_, PyAny>,
    out: Option<&Bound<'_, PyAny>>,
) -> PyResult<Option<Exported>> {
    match out {
        None => with_arrays([x, weight], |[x, w]| {
            Exported::new(normalise(x.view()?, w.view()?)?).map(Some)
        }),
        Some(out) => with_arrays([x, weight, out], |[x, w, out]| {
            normalise::into(x.view()?, w.view()?, out.view_mut()?).map(|()| None)
        }),
    }
}

#[pymodule]
fn fused(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(rms_norm, module)?)
}
