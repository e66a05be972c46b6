//! The `rows/` workloads: softmax, norms and losses, each one `rowwise!` snippet.

use half::bf16;
use kernelsmith::prelude::*;
use kernelsmith::{Result, View};

use crate::cases::{Operand, count, offset};
use crate::data::{Pattern, Sample, compare_windows};
use crate::harness::{Harness, Outcome};

const EPSILON: f32 = 1e-6;

rowwise! {
    pub fn softmax<T: Float>(x: T) -> (y: T) {
        "float e = expf(float(x) - row_max(float(x))); y = e * (1 / row_sum(e));"
    }

    fn rms_norm<T: Float>(x: T, weight: T, epsilon: f32) -> (y: T) {
        "float v = x; y = v * rsqrtf(row_sum(v * v) / n + epsilon) * float(weight);"
    }

    fn log_sum_exp<T: Float>(x: T) -> (#[per_row] y: T) {
        "float top = row_max(float(x)); y = top + logf(row_sum(expf(float(x) - top)));"
    }

    fn layer_norm(x: f32, weight: f32, bias: f32, epsilon: f32) -> (y: f32) {
        "float d = x - row_sum(x) / n; y = d * rsqrtf(row_sum(d * d) / n + epsilon) * weight + bias;"
    }

    fn variance(x: f32) -> (#[per_row] y: f32) {
        "float d = x - row_sum(x) / n; y = row_sum(d * d) / n;"
    }

    fn cross_entropy(x: f32, label: i32) -> (#[per_row] loss: f32) {
        "float top = row_max(x);
         loss = top + logf(row_sum(expf(x - top))) - row_sum(i == label ? x : 0.0f);"
    }
}

/// A workload on the rows that `axes` make of a view.
pub struct Rows<'a> {
    pub harness: &'a Harness,
    pub name: &'a str,
    pub operand: &'a Operand,
    pub axes: &'a [usize],
}

/// A row as the host sees it, and the element whose result is wanted.
struct Row<'a> {
    number: usize,
    column: usize,
    length: usize,
    at: &'a dyn Fn(usize) -> f64,
}

impl Row<'_> {
    fn own(&self) -> f64 {
        (self.at)(self.column)
    }

    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        (0..self.length).map(self.at).map(term).sum()
    }

    fn mean(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.sum(term) / self.length as f64
    }

    fn variance(&self) -> f64 {
        let mean = self.mean(|x| x);
        self.mean(|x| (x - mean).powi(2))
    }
}

impl Rows<'_> {
    pub fn softmax<T: Sample + Float>(&self) -> Outcome {
        let expected = |row: Row<'_>| row.own().exp() / row.sum(f64::exp);
        self.time::<T>(false, |x| softmax::along::<T>(self.axes, x), expected)
    }

    /// With the same weight for every element.
    pub fn normalise<T: Sample + Float>(&self, one: T) -> Outcome {
        let call = |x: &View<'_, T>| rms_norm::along::<T>(self.axes, x, one, EPSILON);
        self.time(false, call, |row| row.own() * inverse_root(row.mean(|x| x * x)))
    }

    pub fn log_sum_exp<T: Sample + Float>(&self) -> Outcome {
        let call = |x: &View<'_, T>| log_sum_exp::along::<T>(self.axes, x);
        self.time(true, call, |row| row.sum(f64::exp).ln())
    }

    fn time<T: Sample>(
        &self,
        is_per_row: bool,
        call: impl Fn(&View<'_, T>) -> Result<Array<T>>,
        expected: impl Fn(Row<'_>) -> f64 + Sync,
    ) -> Outcome {
        let Self { harness, name, operand, axes } = *self;
        if !harness.wants(name) {
            return Ok(());
        }
        let values = Pattern::of::<T>(1);
        let x = values.array::<T>(&harness.device, &operand.stored)?;
        let (x, (across, along)) = (operand.view(&x)?, operand.split(axes));
        let (rows, length) = (count(&across), count(&along));
        // The row and the column of an element of the result.
        let locate = |mut index: usize| {
            let (mut place, mut scale) = ([0; 2], [1; 2]);
            for (axis, &(extent, _)) in operand.axes.iter().enumerate().rev() {
                let side = usize::from(axes.contains(&axis));
                place[side] += index % extent * scale[side];
                (index, scale[side]) = (index / extent, scale[side] * extent);
            }
            place
        };
        let expected = |index| {
            let [number, column] = if is_per_row { [index, 0] } else { locate(index) };
            let start = operand.offset + offset(&across, number);
            expected(Row { number, column, length, at: &|k| values.at(start + offset(&along, k)) })
        };
        let results = if is_per_row { rows } else { x.len() };
        let check = |found: Array<T>| match found.len() == results {
            true => compare_windows(&found, length, expected),
            false => Err(format!("the result has the shape {:?}", found.shape()).into()),
        };
        harness.time(name, (x.len() + results) * size_of::<T>(), || call(&x), check);
        Ok(())
    }
}

fn inverse_root(value: f64) -> f64 {
    (value + f64::from(EPSILON)).sqrt().recip()
}

pub fn run(harness: &Harness) -> Outcome {
    let device = &harness.device;
    let on_matrix = |name: &str, [m, n]: [usize; 2], axis, work: &dyn Fn(Rows<'_>) -> Outcome| {
        let name = &format!("rows/{name}_{m}x{n}{}", if axis == 0 { "_axis0" } else { "" });
        let shape = if axis == 0 { [m, harness.scaled(n)] } else { [harness.scaled(m), n] };
        work(Rows { harness, name, operand: &Operand::plain(&shape)?, axes: &[axis] })
    };
    for shape in [[1 << 22, 32], [1 << 17, 1024], [1 << 14, 8192], [2670, 50_257], [1024, 1 << 17]]
    {
        on_matrix("softmax_f32", shape, 1, &|rows| rows.softmax::<f32>())?;
    }
    let [m, n] = [32_768, 4096];
    on_matrix("softmax_f32", [n, m], 0, &|rows| rows.softmax::<f32>())?;
    on_matrix("rms_norm_bf16", [m, n], 1, &|rows| {
        let weights = Pattern::of::<bf16>(2);
        let weight = weights.array::<bf16>(device, n)?;
        rows.time(
            false,
            |x| rms_norm::<bf16>(x, &weight, EPSILON),
            |row| row.own() * inverse_root(row.mean(|x| x * x)) * weights.at(row.column),
        )
    })?;
    on_matrix("layer_norm_f32", [m, n], 1, &|rows| {
        // The biases keep the results away from 0, where no relative error is small.
        let (weights, biases) = (Pattern::of::<f32>(2), Pattern::of::<f32>(3));
        let weight = weights.array::<f32>(device, n)?;
        let bias = (&biases.array::<f32>(device, n)? + 3.0).eval()?;
        rows.time(
            false,
            |x| layer_norm(x, &weight, &bias, EPSILON),
            |row| {
                let standard = (row.own() - row.mean(|x| x)) * inverse_root(row.variance());
                standard * weights.at(row.column) + biases.at(row.column) + 3.0
            },
        )
    })?;
    on_matrix("variance_f32", [m, n], 1, &|rows| {
        rows.time(true, |x| variance(x), |row| row.variance())
    })?;
    on_matrix("cross_entropy_f32", [2670, 50_257], 1, &|rows| {
        let labels = Pattern::codes(2, 50_257);
        let label = labels.array::<i32>(device, [harness.scaled(2670), 1])?;
        rows.time(
            true,
            |x| cross_entropy(x, &label),
            |row| row.sum(f64::exp).ln() - (row.at)(labels.code(row.number)),
        )
    })
}
