//! Loads and saves arrays as NumPy's `.npy` and `.npz` files, and as delimited text.
//!
//! A save writes a new file and then renames it, so one that fails leaves the old file whole.
//!
//! ```
//! use kernelsmith::files::{load_npy, save_npy};
//! # use kernelsmith::prelude::*;
//! # let (device, folder) = (Device::auto()?, tempfile::tempdir().unwrap());
//! # let path = folder.path().join("x.npy");
//!
//! save_npy(&path, Array::from_slice(&device, &[1.5f32, 2.5])?)?;
//! assert_eq!(load_npy::<f32>(&device, &path)?.to_vec()?, [1.5, 2.5]);
//! # kernelsmith::Result::<()>::Ok(())
//! ```

use std::path::Path;

pub use kernelsmith_core::files::{Npz, NpzWriter, load_npy, save_npy, save_text};

use crate::table::Reader;
use crate::{Array, Device, Number, Result};

/// Reads a table of numbers as a matrix, working out its separator, encoding and header.
///
/// [`Reader::read_array`] says more, and takes options.
pub fn load_text<T: Number>(device: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    Reader::new().read_array(device, path)
}
