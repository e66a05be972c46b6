//! The kernels of a training step. A "delta" is the loss's derivative by a unit's weighted sum.

use kernelsmith::prelude::*;

/// It lives on the device, because a graph replays its scalar arguments unchanged.
#[derive(Clone, Copy, Default, Element)]
#[repr(C)]
pub struct Optimiser {
    pub steps: u64,
    pub rate: f64,
    /// These two make up for Adam's running means having started at 0.
    pub mean_scale: f64,
    pub square_scale: f64,
    pub is_adam: bool,
}

elementwise! {
    /// Fetches the rows and the labels of the step that has come.
    pub fn next_batch<T: Float>(
        x: &mut T,
        labels: &mut [u32],
        all_rows: &[T],
        all_labels: &[u32],
        order: &[u32],
        optimiser: &[Optimiser],
    ) {
        r#"
        long long batch = labels.size(), row = coordinate(0), column = coordinate(1);
        Optimiser now = optimiser[0];
        long long sample = order[now.steps % (order.size() / batch) * batch + row];
        x = all_rows(sample, column);
        if (column == 0) labels[row] = all_labels[sample];
        "#
    }

    #[preamble = include_str!("network.cuh")]
    pub fn apply_activation<T: Float>(x: &mut T, activation: u32) {
        "x = activate(activation, x);"
    }

    #[preamble = include_str!("network.cuh")]
    pub fn apply_slope<T: Float>(delta: &mut T, value: T, activation: u32) {
        "delta *= slope(activation, value);"
    }

    #[preamble = include_str!("network.cuh")]
    pub fn apply_adam<T: Float>(
        weight: &mut T,
        mean: &mut T,
        square: &mut T,
        gradient: T,
        optimiser: &[Optimiser],
    ) {
        "Optimiser now = optimiser[0]; weight -= adam(now, gradient, mean, square);"
    }
}

rowwise! {
    /// Turns scores into deltas, adds to each row's loss, and counts the step.
    #[preamble = include_str!("network.cuh")]
    pub fn judge<T: Float>(
        score: T,
        label: u32,
        is_squared: bool,
        delta: &mut T,
        losses: &mut [f64],
        optimiser: &mut [Optimiser],
    ) {
        r#"
        // Taking off the top score keeps `exp` from overflowing.
        T top = row_max(score);
        T power = exp(is_squared ? -score : score - top);
        T sigmoid = 1 / (1 + power), error = sigmoid - (i == label);
        T total = row_sum(is_squared ? error * error / 2 : power);

        delta = is_squared ? error * sigmoid * (1 - sigmoid) : power / total - (i == label);
        delta *= T(1) / losses.size();
        if (i == label) losses[coordinate(0)] += is_squared ? total : log(total) + (top - score);
        if (i == 0 && coordinate(0) == 0) count_step(optimiser[0]);
        "#
    }
}

raw_kernel! {
    /// A layer's product and activation. The grid is the rows by the output units.
    #[preamble = include_str!("network.cuh")]
    #[launch_bounds = "1024"]
    pub unsafe fn fused_forward<T: Float>(
        inputs: &[T],
        input_pitch: u32,
        weights: &[T],
        activation: u32,
        outputs: &mut [T],
        output_pitch: u32,
    ) {
        r#"
        size_t row = blockIdx.x, unit = blockIdx.y, units = gridDim.y;
        T sum = 0;
        for (size_t k = threadIdx.x; k < input_pitch; k += blockDim.x)
            sum += inputs[row * input_pitch + k] * weights[k * units + unit];
        sum = ks::block_sum(sum);
        if (threadIdx.x == 0) outputs[row * output_pitch + unit] = activate(activation, sum);
        "#
    }

    /// Passes one row's deltas down through a layer, and updates each weight while it is at hand.
    /// A block takes an input unit, and the first `units_below` of them get a delta.
    #[preamble = include_str!("network.cuh")]
    #[launch_bounds = "1024"]
    pub unsafe fn fused_backward<T: Float>(
        inputs: &[T],
        deltas: &[T],
        units: u32,
        weights: &mut [T],
        means: &mut [T],
        squares: &mut [T],
        optimiser: &[Optimiser],
        activation: u32,
        deltas_below: &mut [T],
        units_below: u32,
    ) {
        r#"
        size_t unit = blockIdx.x;
        Optimiser now = *optimiser;
        T input = inputs[unit], sum = 0;
        for (size_t k = threadIdx.x; k < units; k += blockDim.x) {
            size_t at = unit * units + k;
            T weight = weights[at], gradient = input * deltas[k];
            sum += weight * deltas[k];
            T change = now.is_adam ? adam(now, gradient, means[at], squares[at]) : T(now.rate) * gradient;
            weights[at] = weight - change;
        }
        if (unit >= units_below) return;
        sum = ks::block_sum(sum);
        if (threadIdx.x == 0) deltas_below[unit] = sum * slope(activation, input);
        "#
    }
}
