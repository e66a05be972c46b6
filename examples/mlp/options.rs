//! The command line.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

/// Trains a network of dense layers to classify rows of numbers.
#[derive(Parser)]
#[command(name = "mlp")]
pub struct Options {
    /// An .npz file with x_train, y_train, x_test and y_test [default: generated data]
    pub file: Option<PathBuf>,
    /// The sizes of the hidden layers; the data sets those of the input and the output
    #[arg(long, value_delimiter = ',', default_value = "32,32")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub hidden: Vec<u16>,
    /// What the hidden layers apply
    #[arg(long, value_enum, default_value = "relu")]
    pub activation: Activation,
    /// What training makes small
    #[arg(long, value_enum, default_value = "cross-entropy")]
    pub loss: Loss,
    /// Leave out the biases
    #[arg(long)]
    pub no_bias: bool,
    /// How a gradient changes the weights
    #[arg(long, value_enum, default_value = "adam")]
    pub optimiser: Method,
    /// The learning rate
    #[arg(long, default_value = "0.001", value_parser = positive)]
    pub rate: f64,
    /// The rows of one step; an epoch leaves out those that fill no batch
    #[arg(long, default_value = "20")]
    pub batch: NonZeroU32,
    /// The passes over the training rows
    #[arg(long, default_value = "10")]
    pub epochs: NonZeroU32,
    /// Take the rows as they come, and do not shuffle them for each epoch
    #[arg(long)]
    pub in_order: bool,
    /// The type of all the arithmetic
    #[arg(long, value_enum, default_value = "f32")]
    pub float: Precision,
    /// Sets the first weights and the shuffles
    #[arg(long, default_value = "0")]
    pub seed: u64,
    /// Where to draw the loss, as SVG [default: mlp_loss.svg in the temporary folder]
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Print only the time and each epoch's accuracy, as JSON
    #[arg(long)]
    pub json: bool,
}

/// In the order of `Activation` in network.cuh.
#[derive(Clone, Copy, ValueEnum)]
pub enum Activation {
    Relu,
    Tanh,
    /// Nothing, as in the last layer.
    #[value(skip)]
    Identity,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Loss {
    /// The cross-entropy of a softmax
    CrossEntropy,
    /// Half the squared error of sigmoids
    Squared,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Method {
    Sgd,
    Adam,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("it must be a number above 0")
}
