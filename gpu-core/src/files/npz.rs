//! NumPy's archives of named arrays.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::npy::{self, Contents};
use super::replace::Replacement;
use super::zip::{self, Entry};
use super::{about, open, unwritable};
use crate::array::{Array, Source};
use crate::device::Device;
use crate::element::Element;
use crate::error::{Error, ErrorKind, Result};

/// An open `.npz` file, compressed or not.
///
/// ```
/// # use kernelsmith_core as kernelsmith;
/// use kernelsmith::files::{Npz, NpzWriter};
/// # use kernelsmith::{Array, Device};
/// # let (device, folder) = (Device::auto()?, tempfile::tempdir().unwrap());
/// # let path = folder.path().join("data.npz");
///
/// let labels = Array::from_slice(&device, &[3u8, 1])?;
/// NpzWriter::create(&path)?.add("labels", &labels)?.finish()?;
/// assert_eq!(Npz::open(&path)?.load::<u8>(&device, "labels")?.to_vec()?, [3, 1]);
/// # kernelsmith::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Npz {
    path: PathBuf,
    file: File,
    entries: Vec<Entry>,
}

impl Npz {
    /// Reads the list of the arrays, and none of their elements.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = open(path).map_err(about(path))?;
        let entries = zip::list(&mut file).map_err(about(path))?;
        Ok(Self { path: path.to_owned(), file, entries })
    }

    /// The names of the arrays, in the file's order.
    pub fn names(&self) -> Vec<String> {
        self.entries.iter().map(|entry| name_of(entry).to_owned()).collect()
    }

    /// Reads one array, as [`load_npy`](super::load_npy) does.
    pub fn load<T: Element>(&mut self, device: &Device, name: &str) -> Result<Array<T>> {
        let Some(entry) = self.entries.iter().rfind(|entry| name_of(entry) == name) else {
            let message = format!("there is no array `{name}`; the names are {:?}", self.names());
            return Err(about(&self.path)(Error::new(ErrorKind::Argument, message)));
        };
        zip::read(&mut self.file, entry, |source| npy::read(device, source, entry.size))
            .map_err(|error| Error::new(error.kind(), format!("`{name}`: {error}")))
            .map_err(about(&self.path))
    }
}

fn name_of(entry: &Entry) -> &str {
    entry.name.strip_suffix(".npy").unwrap_or(&entry.name)
}

/// Writes a `.npz` file. Nothing is at its path until [`finish`](Self::finish) succeeds.
#[must_use = "the file appears only when `.finish()` is called"]
pub struct NpzWriter {
    path: PathBuf,
    replacement: Replacement,
    entries: Vec<Entry>,
    compresses: bool,
}

impl NpzWriter {
    /// Starts an archive like that of NumPy's `savez`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let replacement = Replacement::new(path).map_err(unwritable).map_err(about(path))?;
        Ok(Self { path: path.to_owned(), replacement, entries: Vec::new(), compresses: false })
    }

    /// Compresses the arrays that follow, as NumPy's `savez_compressed` does.
    pub fn compressed(self) -> Self {
        Self { compresses: true, ..self }
    }

    /// Appends an array or a view under a new name.
    pub fn add<T: Element>(mut self, name: &str, x: impl Source<T>) -> Result<Self> {
        let is_taken = self.entries.iter().any(|entry| name_of(entry) == name);
        if is_taken || name.len() > 1000 || name.contains('\0') {
            let message = format!("the name {name:?} is taken, too long, or holds a zero byte");
            return Err(about(&self.path)(Error::new(ErrorKind::Argument, message)));
        }
        let (contents, name) = (Contents::of(x.as_array_ref())?, format!("{name}.npy"));
        let file = &mut self.replacement.writer;
        let entry = zip::append(file, name, self.compresses, |writer| contents.write(writer));
        self.entries.push(entry.map_err(unwritable).map_err(about(&self.path))?);
        Ok(self)
    }

    /// Completes the archive, and puts it in the place of any older file.
    pub fn finish(mut self) -> Result<()> {
        zip::finish(&mut self.replacement.writer, &self.entries)
            .and_then(|()| self.replacement.finish())
            .map_err(unwritable)
            .map_err(about(&self.path))
    }
}

impl std::fmt::Debug for NpzWriter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("NpzWriter").field(&self.path).finish()
    }
}
