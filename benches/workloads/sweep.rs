//! The odd shapes of sweep.jsonl.

use half::{bf16, f16};
use kernelsmith::prelude::*;
use kernelsmith::{Result, View};
use rayon::prelude::*;

use crate::cases::{Case, count, offset};
use crate::data::{Pattern, Sample, compare_windows};
use crate::harness::{Harness, Outcome};
use crate::reductions::sum;

elementwise! {
    fn add<X: Number, T: Number>(x: X, y: T, z: &mut T) { "z = T(x) + y;" }
}

reduction! {
    fn largest<T: Float>(x: T) -> T {
        state: f32, map: "x", reduce: "a > b || a != a ? a : b", identity: "-INFINITY"
    }
}

pub fn run(harness: &Harness) -> Outcome {
    Case::run_each(harness, include_str!("../sweep.jsonl"), Case::sweep)
}

impl Case {
    fn sweep(&self, harness: &Harness) -> Outcome {
        let elements: Vec<_> = self.operands.iter().map(|operand| &*operand.element).collect();
        match (&*self.operation, &elements[..]) {
            ("add", ["u8", "u8"]) => self.add::<u8, u8>(harness),
            ("add", ["i16", "i16"]) => self.add::<i16, i16>(harness),
            ("add", ["i32", "i32"]) => self.add::<i32, i32>(harness),
            ("add", ["i64", "i64"]) => self.add::<i64, i64>(harness),
            ("add", ["f16", "f16"]) => self.add::<f16, f16>(harness),
            ("add", ["bf16", "bf16"]) => self.add::<bf16, bf16>(harness),
            ("add", ["f32", "f32"]) => self.add::<f32, f32>(harness),
            ("add", ["f64", "f64"]) => self.add::<f64, f64>(harness),
            ("add", ["u8", "f32"]) => self.add::<u8, f32>(harness),
            ("add", ["f16", "f32"]) => self.add::<f16, f32>(harness),
            ("add", ["i32", "i64"]) => self.add::<i32, i64>(harness),
            ("add", ["f32", "f64"]) => self.add::<f32, f64>(harness),
            ("sum", ["u8"]) => self.sum::<u8, i64, i64>(harness),
            ("sum", ["i32"]) => self.sum::<i32, i64, i64>(harness),
            ("sum", ["f16"]) => self.sum::<f16, f32, f16>(harness),
            ("sum", ["bf16"]) => self.sum::<bf16, f32, bf16>(harness),
            ("sum", ["f32"]) => self.sum::<f32, f32, f32>(harness),
            ("sum", ["f64"]) => self.sum::<f64, f64, f64>(harness),
            ("max", ["f16"]) => self.max::<f16>(harness),
            ("max", ["f32"]) => self.max::<f32>(harness),
            (operation, _) => Err(format!("there is no `{operation}` of {elements:?}").into()),
        }
    }

    fn add<X: Sample, T: Sample>(&self, harness: &Harness) -> Outcome {
        let (device, first, second) = (&harness.device, &self.operands[0], &self.operands[1]);
        let (a, b) = (Pattern::of::<X>(1), Pattern::of::<T>(2));
        let (x, y) = (a.array::<X>(device, &first.stored)?, b.array::<T>(device, &second.stored)?);
        let (x, y) = (first.view(&x)?, second.view(&y)?);
        let shape: Vec<_> =
            first.axes.iter().zip(&second.axes).map(|(p, q)| p.0.max(q.0)).collect();
        let z = &mut Array::<T>::zeros(device, &shape)?;

        let bytes = x.len() * size_of::<X>() + (y.len() + z.len()) * size_of::<T>();
        let (x_axes, y_axes) = (first.broadcast(&shape), second.broadcast(&shape));
        let expected = |at| {
            a.at(first.offset + offset(&x_axes, at)) + b.at(second.offset + offset(&y_axes, at))
        };
        harness.time_into(&self.name, bytes, z, |z| add::<X, T>(&x, &y, z), expected);
        Ok(())
    }

    fn sum<T: Sample, State: Number, Total: Sample>(&self, harness: &Harness) -> Outcome {
        self.reduce::<T, _>(harness, |x| sum::along::<T, State, Total>(&self.axes, x), |a, b| a + b)
    }

    fn max<T: Sample + Float>(&self, harness: &Harness) -> Outcome {
        self.reduce::<T, _>(harness, |x| largest::along::<T>(&self.axes, x), f64::max)
    }

    /// No value is negative, so 0 is the identity of `combine`.
    fn reduce<T: Sample, R: Sample>(
        &self,
        harness: &Harness,
        call: impl Fn(&View<'_, T>) -> Result<Array<R>>,
        combine: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Outcome {
        let (operand, values) = (&self.operands[0], Pattern::of::<T>(1));
        let x = values.array::<T>(&harness.device, &operand.stored)?;
        let x = operand.view(&x)?;

        let (kept, reduced) = operand.split(&self.axes);
        let terms = count(&reduced);
        let expected = |at| {
            let start = operand.offset + offset(&kept, at);
            let term = |k| values.at(start + offset(&reduced, k));
            (0..terms).into_par_iter().with_min_len(1 << 16).map(term).reduce(|| 0.0, &combine)
        };
        let check = |found: Array<R>| match found.shape().iter().eq(kept.iter().map(|axis| &axis.0))
        {
            true => compare_windows(&found, terms, expected),
            false => Err(format!("the result has the shape {:?}", found.shape()).into()),
        };
        let bytes = x.len() * size_of::<T>() + count(&kept) * size_of::<R>();
        harness.time(&self.name, bytes, || call(&x), check);
        Ok(())
    }
}
