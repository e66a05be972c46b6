//! Arrays in files. `kernelsmith::files` re-exports this, and adds the loader of text.

mod dtype;
mod literal;
mod npy;
mod npz;
mod replace;
mod text;

use std::fs::File;
use std::io;
use std::path::Path;

pub use npy::{load_npy, save_npy};
pub use npz::{Npz, NpzWriter};
pub use text::save_text;

use crate::error::{Error, ErrorKind, Result};

/// Puts a file's path before an error's message.
fn about(path: &Path) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, message)
}

/// A failure to open a file says nothing of its contents.
fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| Error::new(ErrorKind::Io, format!("cannot read: {error}")))
}

fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => malformed("the file is cut short"),
        io::ErrorKind::OutOfMemory => {
            Error::new(ErrorKind::OutOfMemory, "out of memory on the host: the file does not fit")
        }
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
            malformed(format!("the file is damaged: {error}"))
        }
        _ => Error::new(ErrorKind::Io, format!("cannot read: {error}")),
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write: {error}"))
}
