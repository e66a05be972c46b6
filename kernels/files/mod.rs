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

mod dtype;
mod literal;
mod npy;
mod npz;
mod replace;
mod text;
mod zip;

use std::io;
use std::path::Path;

pub use npy::{load_npy, save_npy};
pub use npz::{Npz, NpzWriter};
pub use text::{load_text, save_text};

use crate::{Error, ErrorKind};

/// Puts a file's path before an error's message.
pub(crate) fn about(path: &Path) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, message)
}

fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => malformed("the file is cut short"),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
            malformed(format!("the file is damaged: {error}"))
        }
        _ => Error::new(ErrorKind::Io, format!("cannot read: {error}")),
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write: {error}"))
}
