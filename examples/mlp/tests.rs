//! Compares training with finite differences of a loss that is computed on the host.

use clap::Parser;
use kernelsmith::files::NpzWriter;
use kernelsmith::prelude::*;
use kernelsmith::{Graph, Random, Result};

use crate::data::{Data, Samples};
use crate::network::Network;
use crate::options::{Activation, Loss, Method, Options};
use crate::training::train;

/// The wide level needs more than one warp.
const SIZES: [usize; 4] = [3, 35, 4, 3];
const ROWS: usize = 7;

/// For each layer, a row for each input and then one of biases.
type Weights = Vec<Vec<f64>>;

fn options(flags: &str) -> Options {
    Options::parse_from(["mlp"].into_iter().chain(flags.split_whitespace()))
}

fn weights_of(network: &Network<f64>) -> Result<Weights> {
    let layers = network.layers.iter().zip(SIZES);
    layers.map(|(layer, inputs)| layer.weights.slice(s![..=inputs, ..])?.to_vec()).collect()
}

fn host_scores(weights: &Weights, row: &[f64], options: &Options) -> Vec<f64> {
    let mut values = row.to_vec();
    for (k, (layer, &units)) in weights.iter().zip(&SIZES[1..]).enumerate() {
        if k > 0 {
            let is_tanh = matches!(options.activation, Activation::Tanh);
            values.iter_mut().for_each(|x| *x = if is_tanh { x.tanh() } else { x.max(0.0) });
        }
        values.push(if options.no_bias { 0.0 } else { 1.0 });
        let sum = |unit| values.iter().zip(layer.chunks(units)).map(|(x, w)| x * w[unit]).sum();
        values = (0..units).map(|unit: usize| sum(unit)).collect();
    }
    values
}

fn host_loss(weights: &Weights, batch: &[(&[f64], usize)], options: &Options) -> f64 {
    let loss = |&(row, label): &(&[f64], usize)| {
        let scores = host_scores(weights, row, options);
        let error = |k: usize| 1.0 / (1.0 + (-scores[k]).exp()) - f64::from(k == label);
        match options.loss {
            Loss::Squared => (0..scores.len()).map(|k| error(k).powi(2) / 2.0).sum(),
            Loss::CrossEntropy => scores.iter().map(|x| x.exp()).sum::<f64>().ln() - scores[label],
        }
    };
    batch.iter().map(loss).sum::<f64>() / batch.len() as f64
}

/// Replays one recorded step past the end of an epoch, and follows it on the host.
fn follows_the_host(device: &Device, flags: &str) -> Result<()> {
    let options = options(&format!("--hidden 35,4 --rate 0.05 {flags}"));
    let rows: Array<f64> = Random::new(device, 9).uniform([ROWS, SIZES[0]], -1.0..1.0)?;
    let (host_rows, labels, order) = (rows.to_vec()?, [0, 1, 2, 2, 1, 0, 1], [4, 2, 6, 0, 1, 5, 3]);
    let samples = || -> Result<_> {
        Ok(Samples { rows: rows.to_owned()?, labels: Array::from_slice(device, &labels)? })
    };
    let data = Data { train: samples()?, test: samples()?, classes: 3 };
    let sample = |at: u32| (&host_rows[at as usize * 3..][..3], labels[at as usize] as usize);
    let shuffled = order.map(sample);
    let order = Array::from_slice(device, &order)?;

    let mut network = Network::new(&data, &options)?;
    let (graph, ()) = Graph::record(device, || network.step(&data.train, &order))?;
    let mut moments = std::collections::HashMap::new();
    let batches = shuffled.chunks_exact(options.batch.get() as usize).cycle();
    for (step, batch) in (1..=8).zip(batches) {
        let before = weights_of(&network)?;
        graph.replay()?;
        let (loss, expected) = (network.take_loss(1)?, host_loss(&before, batch, &options));
        assert!((loss - expected).abs() < 1e-12, "{flags}: loss {loss}, not {expected}");

        for (k, layer) in weights_of(&network)?.iter().enumerate() {
            for (at, found) in layer.iter().enumerate() {
                let nudged = |by: f64| {
                    let mut weights = before.clone();
                    weights[k][at] += by;
                    host_loss(&weights, batch, &options)
                };
                let gradient = (nudged(1e-6) - nudged(-1e-6)) / 2e-6;
                let (mean, square) = moments.entry((k, at)).or_insert((0.0, 0.0));
                *mean = 0.9 * *mean + 0.1 * gradient;
                *square = 0.999 * *square + 0.001 * gradient * gradient;
                let spread = (*square / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8;
                // Adam divides by the gradient's size, and so magnifies the error of a small one.
                let (change, tolerance) = match options.optimiser {
                    Method::Sgd => (gradient, 1e-9),
                    Method::Adam => (*mean / (1.0 - 0.9f64.powi(step)) / spread, 1e-10 / spread),
                };
                let expected = before[k][at] - 0.05 * change;
                assert!(
                    (found - expected).abs() < tolerance,
                    "{flags}: step {step}, layer {k}, weight {at} is {found}, not {expected}"
                );
            }
        }
    }

    let weights = weights_of(&network)?;
    let right = shuffled.iter().filter(|(row, label)| {
        let scores = host_scores(&weights, row, &options);
        scores.iter().position(|x| scores.iter().all(|y| x >= y)) == Some(*label)
    });
    assert_eq!(network.accuracy(&data.test)?, right.count() as f64 / ROWS as f64, "{flags}");
    Ok(())
}

fn steps_follow_finite_differences(device: &Device) -> Result<()> {
    for batch in [1, 3] {
        for flags in ["--optimiser sgd --loss squared --no-bias", "--activation tanh", ""] {
            follows_the_host(device, &format!("--batch {batch} {flags}"))?;
        }
    }
    Ok(())
}

#[test]
fn steps_on_cpu() -> Result<()> {
    steps_follow_finite_differences(&Device::cpu()?)
}

#[test]
fn steps_on_checked() -> Result<()> {
    steps_follow_finite_differences(&Device::checked()?)
}

#[test]
#[ignore = "needs a GPU"]
fn steps_on_cuda() -> Result<()> {
    steps_follow_finite_differences(&Device::cuda(0)?)
}

#[test]
fn bad_files_are_refused_with_the_cause() -> Result<()> {
    let (device, folder) = (Device::auto()?, tempfile::tempdir().unwrap());
    let path = folder.path().join("data.npz");
    let load = |x: &[f32], y: &[i64]| {
        let (x, y) = (Array::from_slice(&device, x)?, Array::from_slice(&device, y)?);
        let file = NpzWriter::create(&path)?.add("x_train", &x)?.add("y_train", &y)?;
        file.add("x_test", &x)?.add("y_test", &y)?.finish()?;
        Data::<f32>::load(&device, &path)
    };
    let data = load(&[-4.0, 2.0], &[0, 2])?;
    assert_eq!((data.test.rows.to_vec()?, data.classes), (vec![-1.0, 0.5], 3));

    for (outcome, cause) in [
        (load(&[1.0, 2.0], &[0]), "one label each"),
        (load(&[], &[]), "must be samples"),
        (load(&[f32::NAN], &[0]), "NaN"),
        (load(&[1.0], &[-1]), "whole numbers"),
    ] {
        let error = outcome.err().expect(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}

#[test]
fn hopeless_settings_are_refused_with_the_flag() -> Result<()> {
    let data = Data::<f32>::generate(&Device::auto()?)?;
    for (flags, flag) in [("--batch 2001", "--batch"), ("--optimiser sgd --rate 1e30", "--rate")] {
        let error = train(&data, &options(flags)).err().expect(flags).to_string();
        assert!(error.contains(flag), "{error}");
    }
    Ok(())
}
