//! Trains a network of dense layers on an `.npz` file. See docs/training.md.
//!
//! A step is a handful of small kernels, so launching them would cost more than running them. The
//! step therefore keeps all its state on the device, and a graph replays many steps at once.
//! `training.rs` has that loop, `network.rs` the step, and `kernels.rs` the CUDA C.

mod data;
mod kernels;
mod network;
mod options;
mod plot;
#[cfg(test)]
mod tests;
mod training;

use std::process::ExitCode;

use clap::Parser;
use kernelsmith::prelude::*;
use kernelsmith::{Error, ErrorKind, Result};

use crate::data::Data;
use crate::options::{Options, Precision};

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match options.float {
        Precision::F32 => run::<f32>(&options),
        Precision::F64 => run::<f64>(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run<T: Float>(options: &Options) -> Result<()> {
    let device = Device::auto()?;
    let data = match &options.file {
        Some(path) => Data::<T>::load(&device, path)?,
        None => Data::generate(&device)?,
    };
    let history = training::train(&data, options)?;

    let plot = options.plot.clone().unwrap_or_else(|| std::env::temp_dir().join("mlp_loss.svg"));
    std::fs::write(&plot, plot::draw(&history)).map_err(|error| {
        Error::new(ErrorKind::Io, format!("cannot write {}: {error}", plot.display()))
    })?;

    let (seconds, steps, best) = (history.seconds, history.steps, history.best_accuracy());
    if options.json {
        let report = serde_json::json!({
            "device": device.name(),
            "seconds": seconds,
            "steps": steps,
            "accuracies": history.accuracies,
        });
        println!("{report}");
    } else {
        println!("{steps} steps in {seconds:.2} s on {device}");
        println!("best accuracy {:.2}%; the loss is plotted in {}", 100.0 * best, plot.display());
    }
    if std::env::args_os().len() == 1 {
        // No straight cut does better than 75% on the generated data.
        assert!(best > 0.95, "the network has not learnt the generated data");
    }
    Ok(())
}
