//! The network, and one step of its training.
//!
//! Each row of values ends in a constant 1, so a bias is one more weight and needs no code.
//!
//! A batch goes through matrix products. A single row has too little arithmetic to pay for so many
//! kernels, so it takes one fused kernel a layer in each direction.

use kernelsmith::prelude::*;
use kernelsmith::{Matmul, Random, Result};

use crate::data::{Data, Samples};
use crate::kernels::*;
use crate::options::{Activation, Loss, Method, Options};

/// The test rows go through the network this many at a time.
const TEST_BATCH: usize = 2048;

pub struct Layer<T: Float> {
    /// A row for each input, padding included, and a column for each unit.
    pub weights: Array<T>,
    /// Adam's running means of the gradient and of its square.
    means: Array<T>,
    squares: Array<T>,
}

pub struct Network<'a, T: Float> {
    options: &'a Options,
    device: Device,
    /// The CPU is fastest when a block is one thread.
    is_cpu: bool,
    /// The units of each level, from the input to the scores. Layer `k` leads up from level `k`.
    sizes: Vec<usize>,
    pub layers: Vec<Layer<T>>,
    optimiser: Array<Optimiser>,
    /// The batch at each level.
    values: Vec<Array<T>>,
    deltas: Vec<Array<T>>,
    labels: Array<u32>,
    /// The sum of the losses at each place in the batch.
    losses: Array<f64>,
}

/// The length of a row: the units, the constant, and zeros up to a length that aligns the next row.
fn padded(units: usize) -> usize {
    (units + 1).next_multiple_of(8)
}

impl<'a, T: Float> Network<'a, T> {
    pub fn new(data: &Data<T>, options: &'a Options) -> Result<Self> {
        let (device, batch) = (data.train.rows.device(), options.batch.get() as usize);
        let mut sizes = vec![data.train.rows.shape()[1]];
        sizes.extend(options.hidden.iter().map(|&units| usize::from(units)));
        sizes.push(data.classes);

        let mut random = Random::new(device, options.seed);
        let layer = |pair: &[usize]| {
            let (inputs, shape) = (pair[0], [padded(pair[0]), pair[1]]);
            let mut weights = random.normal(shape, 0.0, (inputs as f64).powf(-0.5))?;
            weights.slice_mut(s![inputs.., ..])?.fill(T::nearest(0.0))?;
            let (means, squares) = (Array::zeros(device, shape)?, Array::zeros(device, shape)?);
            Ok(Layer { weights, means, squares })
        };
        let is_adam = options.optimiser == Method::Adam;
        let optimiser = Optimiser { rate: options.rate, is_adam, ..Default::default() };
        let deltas = sizes.iter().map(|&units| Array::zeros(device, [batch, units]));
        Ok(Self {
            options,
            device: device.clone(),
            is_cpu: *device == Device::cpu()?,
            layers: sizes.windows(2).map(layer).collect::<Result<_>>()?,
            optimiser: Array::from_slice(device, &[optimiser])?,
            values: blank_values(device, &sizes, batch, options)?,
            deltas: deltas.collect::<Result<_>>()?,
            labels: Array::zeros(device, batch)?,
            losses: Array::zeros(device, batch)?,
            sizes,
        })
    }

    /// Learns from the next batch in `order`. Nothing here waits for the device or changes on the
    /// host from one step to the next, so a graph can record it.
    pub fn step(&mut self, samples: &Samples<T>, order: &Array<u32>) -> Result<()> {
        let batch = self.values[0].slice_mut(s![.., ..self.sizes[0]])?;
        let Samples { rows, labels } = samples;
        next_batch(batch, &mut self.labels, rows, labels, order, &self.optimiser)?;

        let mut values = std::mem::take(&mut self.values);
        let outcome = self.forward(&mut values);
        self.values = values;
        outcome?;

        self.judge()?;
        (0..self.layers.len()).rev().try_for_each(|k| match self.is_fused() {
            true => self.backward_fused(k),
            false => self.backward(k),
        })
    }

    /// The mean loss of the last `steps` steps, which are those since the last call.
    pub fn take_loss(&mut self, steps: u64) -> Result<f64> {
        let losses = self.losses.to_vec()?;
        self.losses.fill(0.0)?;
        Ok(losses.iter().sum::<f64>() / losses.len() as f64 / steps as f64)
    }

    /// The share of the samples whose own class gets the top score.
    pub fn accuracy(&self, samples: &Samples<T>) -> Result<f64> {
        let (count, top, mut right) = (samples.labels.len(), self.layers.len(), 0);
        for start in (0..count).step_by(TEST_BATCH) {
            let end = count.min(start + TEST_BATCH);
            let mut values = blank_values(&self.device, &self.sizes, end - start, self.options)?;
            let rows = samples.rows.slice(s![start..end, ..])?;
            values[0].slice_mut(s![.., ..self.sizes[0]])?.assign(rows)?;
            self.forward(&mut values)?;
            let guesses = values[top].slice(s![.., ..self.sizes[top]])?.argmax_axis(1)?;
            right += guesses.equal(samples.labels.slice(s![start..end])?).sum()?;
        }
        Ok(right as f64 / count as f64)
    }

    /// Fills every level of `values` from the first.
    fn forward(&self, values: &mut [Array<T>]) -> Result<()> {
        for (k, Layer { weights, .. }) in self.layers.iter().enumerate() {
            let [inputs, outputs] = values.get_disjoint_mut([k, k + 1]).expect("two levels");
            let (units, is_last) = (self.sizes[k + 1], k + 1 == self.layers.len());
            let activation = if is_last { Activation::Identity } else { self.options.activation };
            let activation = activation as u32;
            if self.is_fused() {
                let (rows, width) = (inputs.shape()[0] as u32, inputs.shape()[1]);
                let launch = Launch::new([rows, units as u32], self.threads(width));
                let (width, pitch) = (width as u32, padded(units) as u32);
                // SAFETY: the grid, the width and the pitch are those of the three arrays.
                unsafe {
                    fused_forward(launch, &*inputs, width, weights, activation, outputs, pitch)
                }?;
            } else {
                let mut sums = outputs.slice_mut(s![.., ..units])?;
                inputs.matmul_into(weights, &mut sums)?;
                if !is_last {
                    apply_activation(sums, activation)?;
                }
            }
        }
        Ok(())
    }

    /// Fills the deltas of the scores.
    fn judge(&mut self) -> Result<()> {
        let (top, classes) = (self.layers.len(), self.sizes[self.layers.len()]);
        judge(
            self.values[top].slice(s![.., ..classes])?,
            self.labels.slice(s![.., NewAxis])?,
            self.options.loss == Loss::Squared,
            &mut self.deltas[top],
            &mut self.losses,
            &mut self.optimiser,
        )
    }

    /// Passes the deltas down through layer `k`, and then updates its weights.
    fn backward(&mut self, k: usize) -> Result<()> {
        let Layer { weights, means, squares } = &mut self.layers[k];
        let [below, deltas] = self.deltas.get_disjoint_mut([k, k + 1]).expect("two levels");
        let (inputs, units_below) = (&self.values[k], self.sizes[k]);
        if k > 0 {
            deltas.matmul_into(weights.slice(s![..units_below, ..])?.t(), &mut *below)?;
            let values = inputs.slice(s![.., ..units_below])?;
            apply_slope(below, values, self.options.activation as u32)?;
        }
        match self.options.optimiser {
            Method::Sgd => {
                Matmul::new().scale(-self.options.rate).keep(1.0).run(inputs.t(), &*deltas, weights)
            }
            Method::Adam => {
                apply_adam(weights, means, squares, inputs.t().matmul(&*deltas)?, &self.optimiser)
            }
        }
    }

    /// Does the same for a batch of one row.
    fn backward_fused(&mut self, k: usize) -> Result<()> {
        let (units_below, units) = (self.sizes[k], self.sizes[k + 1]);
        let launch = Launch::new(padded(units_below) as u32, self.threads(units));
        let Layer { weights, means, squares } = &mut self.layers[k];
        let [below, deltas] = self.deltas.get_disjoint_mut([k, k + 1]).expect("two levels");
        // SAFETY: there is a block for each input and row of weights, which is `units` long.
        unsafe {
            fused_backward(
                launch,
                &self.values[k],
                &*deltas,
                units as u32,
                weights,
                means,
                squares,
                &self.optimiser,
                self.options.activation as u32,
                below,
                if k > 0 { units_below as u32 } else { 0 },
            )
        }
    }

    fn is_fused(&self) -> bool {
        self.options.batch.get() == 1
    }

    /// The size of a block that shares out this many terms.
    fn threads(&self, terms: usize) -> u32 {
        if self.is_cpu { 1 } else { terms.next_multiple_of(32).min(1024) as u32 }
    }
}

/// Room for `rows` rows at each level, with the constant in place unless there are no biases.
fn blank_values<T: Float>(
    device: &Device,
    sizes: &[usize],
    rows: usize,
    options: &Options,
) -> Result<Vec<Array<T>>> {
    let level = |&units: &usize| {
        let mut values = Array::zeros(device, [rows, padded(units)])?;
        if !options.no_bias {
            values.slice_mut(s![.., units])?.fill(T::nearest(1.0))?;
        }
        Ok(values)
    };
    sizes.iter().map(level).collect()
}
