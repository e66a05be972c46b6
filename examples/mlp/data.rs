//! Rows of numbers with their classes, from a file or generated.

use std::path::Path;

use kernelsmith::files::Npz;
use kernelsmith::prelude::*;
use kernelsmith::{Error, ErrorKind, Random, Result};

pub struct Samples<T: Float> {
    /// One row for each sample.
    pub rows: Array<T>,
    pub labels: Array<u32>,
}

pub struct Data<T: Float> {
    pub train: Samples<T>,
    pub test: Samples<T>,
    /// Every label is below this.
    pub classes: usize,
}

elementwise! {
    fn divide<T: Float>(x: &mut T, divisor: T) { "x /= divisor;" }
    fn quadrant_parity<T: Float>(x: T, y: T) -> (label: u32) { "label = (x > 0) != (y > 0);" }
}

impl<T: Float> Data<T> {
    /// Points of a square, coloured as a chessboard of four fields.
    pub fn generate(device: &Device) -> Result<Self> {
        let mut random = Random::new(device, u64::MAX);
        let mut samples = |count: usize| -> Result<_> {
            let rows: Array<T> = random.uniform([count, 2], -1.0..1.0)?;
            let labels = quadrant_parity(rows.slice(s![.., 0])?, rows.slice(s![.., 1])?)?;
            Ok(Samples { rows, labels })
        };
        Ok(Self { train: samples(2000)?, test: samples(500)?, classes: 2 })
    }

    /// Flattens each sample, and scales all alike so that the training rows lie within ±1.
    pub fn load(device: &Device, path: &Path) -> Result<Self> {
        let mut file = Npz::open(path)?;
        let mut train = Samples::<T>::load(device, &mut file, "x_train", "y_train")?;
        let mut test = Samples::<T>::load(device, &mut file, "x_test", "y_test")?;
        let (inputs, test_inputs) = (train.rows.shape()[1], test.rows.shape()[1]);
        if inputs != test_inputs {
            return refuse(format!(
                "a sample of `x_train` has {inputs} numbers, and one of `x_test` {test_inputs}"
            ));
        }
        let largest = train.rows.max()?.into().max(-train.rows.min()?.into());
        if largest > 0.0 {
            divide(&mut train.rows, T::nearest(largest))?;
            divide(&mut test.rows, T::nearest(largest))?;
        }
        let classes = train.labels.max()?.max(test.labels.max()?) as usize + 1;
        Ok(Self { train, test, classes })
    }
}

impl<T: Float> Samples<T> {
    fn load(device: &Device, file: &mut Npz, x: &str, y: &str) -> Result<Self> {
        let (rows, labels) = (load_as::<T>(device, file, x)?, load_as::<f64>(device, file, y)?);
        let (count, len) = (labels.len(), rows.len());
        if len == 0 || rows.shape().first() != Some(&count) {
            let (shape, labels) = (rows.shape(), labels.shape());
            return refuse(format!(
                "`{x}` is {shape:?} and `{y}` {labels:?}; there must be samples, and one label each"
            ));
        }
        if !rows.is_finite().all()? {
            return refuse(format!("`{x}` holds a NaN or an infinity"));
        }
        let labels = labels.reshape(count)?;
        if !labels.floor().clip(0.0, 65534.0).equal(&labels).all()? {
            return refuse(format!("`{y}` must hold whole numbers from 0 to 65534"));
        }
        Ok(Self { rows: rows.reshape([count, len / count])?, labels: labels.cast().eval()? })
    }
}

/// An array loads only as the type that it was saved with, so this tries the usual ones.
fn load_as<T: Float>(device: &Device, file: &mut Npz, name: &str) -> Result<Array<T>> {
    macro_rules! try_types {
        ($($saved:ty),+) => {$(
            match file.load::<$saved>(device, name) {
                Err(error) if error.kind() == ErrorKind::Argument => {}
                loaded => return loaded?.cast().eval(),
            }
        )+};
    }
    try_types!(u8, i32, i64, f32, f64);
    refuse(format!("the file needs an array `{name}` of uint8, int32, int64, float32 or float64"))
}

fn refuse<R>(message: String) -> Result<R> {
    Err(Error::new(ErrorKind::Format, message))
}
