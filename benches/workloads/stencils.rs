//! The `stencil/` workloads: `elementwise!` snippets that read their neighbours.

use kernelsmith::prelude::*;
use kernelsmith::{Edge, Result, View};

use crate::cases::Operand;
use crate::data::{Pattern, Sample, compare_windows};
use crate::harness::{Harness, Outcome, Size};

elementwise! {
    fn smooth<T: Float>(#[window(radius = [2], edge = Border)] u: T) -> (y: T) {
        "float sum = 0; for (int k = -2; k <= 2; ++k) sum += float(u(k)); y = 0.2f * sum;"
    }

    fn blur<T: Float>(#[window(radius = [1, 1], edge = Wrap)] u: T) -> (y: T) {
        "float sum = 0;
         for (int a = -1; a <= 1; ++a)
             for (int b = -1; b <= 1; ++b) sum += float(u(a, b));
         y = sum * (1.0f / 9);"
    }

    fn heat_2d<T: Float>(#[window(radius = [1, 1], edge = Clamp)] u: T) -> (next: T) {
        "float own = u(0, 0);
         float around = float(u(-1, 0)) + float(u(1, 0)) + float(u(0, -1)) + float(u(0, 1));
         next = own + 0.1f * (around - 4 * own);"
    }

    fn heat_3d<T: Float>(#[window(radius = [1, 1, 1], edge = Clamp)] u: T) -> (next: T) {
        "float own = u(0, 0, 0);
         float around = float(u(-1, 0, 0)) + float(u(1, 0, 0)) + float(u(0, -1, 0)) +
                        float(u(0, 1, 0)) + float(u(0, 0, -1)) + float(u(0, 0, 1));
         next = own + 0.1f * (around - 6 * own);"
    }

    fn filter(#[window(radius = [2, 2], edge = Clamp)] u: f32, weights: &[f32]) -> (y: f32) {
        "y = 0;
         for (int a = 0; a < 5; ++a)
             for (int b = 0; b < 5; ++b) y += weights(a, b) * u(a - 2, b - 2);"
    }
}

/// The offsets of a neighbour along the last three axes, and its weight.
type Tap = ([isize; 3], f64);

/// A workload on the last axes of a view.
pub struct Stencil<'a> {
    pub harness: &'a Harness,
    pub name: &'a str,
    pub operand: &'a Operand,
}

impl Stencil<'_> {
    pub fn smooth<T: Sample + Float>(&self) -> Outcome {
        self.time(|u| smooth::<T>(u), Edge::Border, (-2..=2).map(|k| ([0, 0, k], 0.2)).collect())
    }

    pub fn blur<T: Sample + Float>(&self) -> Outcome {
        let taps = (0..9).map(|k| ([0, k / 3 - 1, k % 3 - 1], 1.0 / 9.0));
        self.time(|u| blur::<T>(u), Edge::Wrap, taps.collect())
    }

    pub fn heat<T: Sample + Float>(&self, axes: usize) -> Outcome {
        let mut taps = vec![([0; 3], 1.0 - 0.2 * axes as f64)];
        for (axis, step) in (3 - axes..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            taps.push((std::array::from_fn(|other| if other == axis { step } else { 0 }), 0.1));
        }
        self.time(|u| if axes == 2 { heat_2d::<T>(u) } else { heat_3d::<T>(u) }, Edge::Clamp, taps)
    }

    fn time<T: Sample>(
        &self,
        call: impl Fn(&View<'_, T>) -> Result<Array<T>>,
        edge: Edge,
        taps: Vec<Tap>,
    ) -> Outcome {
        let Self { harness, name, operand } = *self;
        if !harness.wants(name) {
            return Ok(());
        }
        let values = Pattern::of::<T>(1);
        let u = values.array::<T>(&harness.device, &operand.stored)?;
        let u = operand.view(&u)?;
        let neighbour = |mut index: usize, steps: [isize; 3]| {
            let (mut place, mut steps) = (operand.offset, steps.into_iter().rev());
            for &(extent, stride) in operand.axes.iter().rev() {
                let at = (index % extent) as isize + steps.next().unwrap_or(0);
                let inside = match edge {
                    Edge::Wrap => at.rem_euclid(extent as isize),
                    _ => at.clamp(0, extent as isize - 1),
                };
                if edge == Edge::Border && inside != at {
                    return 0.0;
                }
                (place, index) = (place + inside as usize * stride, index / extent);
            }
            values.at(place)
        };
        let expected = |at| taps.iter().map(|&(steps, weight)| weight * neighbour(at, steps)).sum();
        let check = |found: Array<T>| compare_windows(&found, taps.len(), expected);
        harness.time(name, 2 * u.len() * size_of::<T>(), || call(&u), check);
        Ok(())
    }
}

pub fn run(harness: &Harness) -> Outcome {
    let [large, side, small] =
        if harness.size == Size::Check { [256, 128, 32] } else { [16_384, 8192, 512] };
    let (name, operand) = ("stencil/heat_f32_16384x16384", &Operand::plain(&[large; 2])?);
    Stencil { harness, name, operand }.heat::<f32>(2)?;
    let (name, operand) = ("stencil/heat_f32_512x512x512", &Operand::plain(&[small; 3])?);
    Stencil { harness, name, operand }.heat::<f32>(3)?;

    let (name, operand) = ("stencil/filter_5x5_f32_8192x8192", &Operand::plain(&[side; 2])?);
    let pattern = Pattern::of::<f32>(2);
    let weights = pattern.array::<f32>(&harness.device, [5, 5])?;
    let taps = (0..25).map(|k| ([0, k / 5 - 2, k % 5 - 2], pattern.at(k as usize)));
    Stencil { harness, name, operand }.time(|u| filter(u, &weights), Edge::Clamp, taps.collect())
}
