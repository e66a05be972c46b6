//! The loop over the epochs, which replays a graph of steps and shows how far it has come.

use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use kernelsmith::prelude::*;
use kernelsmith::{Error, ErrorKind, Graph, Result, permutation};

use crate::data::Data;
use crate::network::Network;
use crate::options::Options;

/// Enough that the host stays ahead of the device, and few enough to record at once.
const STEPS_IN_GRAPH: u64 = 25;
/// About how often a run waits for the device, to read the loss.
const READINGS: u64 = 200;

#[derive(Default)]
pub struct History {
    /// The epochs done at each reading, and the mean loss since the one before.
    pub losses: Vec<(f64, f64)>,
    /// On the test samples, after each epoch.
    pub accuracies: Vec<f64>,
    pub steps: u64,
    /// All but reading the data: compiling, recording and testing count too.
    pub seconds: f64,
}

impl History {
    pub fn best_accuracy(&self) -> f64 {
        self.accuracies.iter().copied().fold(0.0, f64::max)
    }
}

pub fn train<T: Float>(data: &Data<T>, options: &Options) -> Result<History> {
    let (device, rows) = (data.train.rows.device(), data.train.labels.len());
    let (batch, epochs) = (u64::from(options.batch.get()), u64::from(options.epochs.get()));
    let epoch_steps = rows as u64 / batch;
    if epoch_steps == 0 {
        let message = format!("--batch is {batch}, and there are only {rows} training samples");
        return Err(Error::new(ErrorKind::Argument, message));
    }
    let stretch = (epochs * epoch_steps).div_ceil(READINGS).next_multiple_of(STEPS_IN_GRAPH);
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {percent:>3}%  {msg}");
    let style = style.expect("the template is well formed").progress_chars("=> ");
    let bar = ProgressBar::new(epochs * epoch_steps).with_style(style);

    device.synchronize()?;
    let (start, mut history) = (Instant::now(), History::default());
    let mut network = Network::new(data, options)?;
    let mut order = Array::arange(device, 0, rows as u32, 1)?;
    let (graph, ()) = Graph::record(device, || {
        (0..STEPS_IN_GRAPH).try_for_each(|_| network.step(&data.train, &order))
    })?;

    for epoch in 1..=epochs {
        if !options.in_order {
            // The graph reads this very array, so the new order is written into it.
            order.assign(permutation(device, rows, options.seed ^ (epoch << 32))?)?;
        }
        while history.steps < epoch * epoch_steps {
            let steps = stretch.min(epoch * epoch_steps - history.steps);
            (0..steps / STEPS_IN_GRAPH).try_for_each(|_| graph.replay())?;
            (0..steps % STEPS_IN_GRAPH).try_for_each(|_| network.step(&data.train, &order))?;

            let loss = network.take_loss(steps)?;
            if !loss.is_finite() {
                let message = format!("the loss became {loss} in epoch {epoch}; lower --rate");
                return Err(Error::new(ErrorKind::Argument, message));
            }
            history.steps += steps;
            history.losses.push((history.steps as f64 / epoch_steps as f64, loss));
            bar.set_message(format!("epoch {epoch}, loss {loss:.4}"));
            bar.set_position(history.steps);
        }
        let accuracy = network.accuracy(&data.test)?;
        history.accuracies.push(accuracy);
        if !options.json {
            bar.suspend(|| println!("epoch {epoch:>3}: accuracy {:.2}%", 100.0 * accuracy));
        }
    }
    history.seconds = start.elapsed().as_secs_f64();
    bar.finish_and_clear();
    Ok(history)
}
