//! NumPy's archives of named arrays.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::npy::{self, Contents};
use super::replace::Replacement;
use super::{about, malformed, open, unreadable, unwritable};
use crate::array::{Array, Source};
use crate::device::Device;
use crate::element::Element;
use crate::error::{Error, ErrorKind, Result, ensure_room};

/// No deflated stream expands by more.
const MAX_RATIO: u64 = 1032;
/// How many names a message shows, and how many characters of each.
const SHOWN_NAMES: usize = 20;
const SHOWN_CHARACTERS: usize = 60;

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
pub struct Npz {
    path: PathBuf,
    length: u64,
    archive: ZipArchive<BufReader<File>>,
    names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Npz {
    /// Reads the list of the arrays, and none of their elements.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::list(path.as_ref()).map_err(about(path.as_ref()))
    }

    fn list(path: &Path) -> Result<Self> {
        let mut file = open(path)?;
        let length = file.metadata().map_err(unreadable)?.len();
        ensure_room_for_directory(&mut file, length)?;
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|error| match error {
            ZipError::Io(error) if error.kind() == io::ErrorKind::IsADirectory => unreadable(error),
            _ => malformed("this is not a .npz file, or its end is missing or damaged"),
        })?;
        let mut names: Vec<_> = archive.file_names().map(str::to_owned).collect();
        for (at, name) in names.iter_mut().enumerate() {
            // Some archivers write UTF-8 without saying so.
            if !name.is_ascii()
                && let Ok(entry) = archive.by_index_raw(at)
            {
                *name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            }
            name.truncate(name.strip_suffix(".npy").unwrap_or(name).len());
        }
        let positions = names.iter().cloned().zip(0..).collect();
        Ok(Self { path: path.to_owned(), length, archive, names, positions })
    }

    /// The names of the arrays, in the file's order.
    pub fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    /// Reads one array, as [`load_npy`](super::load_npy) does.
    pub fn load<T: Element>(&mut self, device: &Device, name: &str) -> Result<Array<T>> {
        let mut array = None;
        self.read(name, &mut |source, size| {
            npy::read(device, source, size).map(|read| array = Some(read))
        })
        .map_err(about(&self.path))?;
        Ok(array.expect("a read that succeeds has parsed the entry"))
    }

    /// Lets `parse` read an entry, given its size, and then checks the entry's checksum.
    ///
    /// It is not generic, so that no application compiles the archive's code again.
    fn read(&mut self, name: &str, parse: &mut Parse<'_>) -> Result<()> {
        let Some(&position) = self.positions.get(name) else { return Err(self.absent(name)) };
        let mut read = || {
            let entry = self.archive.by_index(position).map_err(|error| match error {
                ZipError::Io(error) => unreadable(error),
                ZipError::UnsupportedArchive(_) => {
                    malformed("it is encrypted, or compressed by a method other than deflate")
                }
                error => malformed(format!("the file is damaged: {error}")),
            })?;
            let ratio =
                if entry.compression() == CompressionMethod::Stored { 1 } else { MAX_RATIO };
            let held = entry.compressed_size().min(self.length.saturating_sub(entry.data_start()));
            let size = entry.size();
            if size > held.saturating_mul(ratio) {
                let message =
                    format!("the archive promises {size} bytes, which {held} cannot hold");
                return Err(malformed(message));
            }
            // The checksum is tested by the read that finds the end.
            let mut source = entry.take(size.saturating_add(1));
            parse(&mut source, size)?;
            io::copy(&mut source, &mut io::sink()).map_err(unreadable)?;
            match source.limit() {
                0 => Err(malformed("the file is damaged: the entry is longer than it says")),
                _ => Ok(()),
            }
        };
        read().map_err(|error| Error::new(error.kind(), format!("`{name}`: {error}")))
    }

    fn absent(&self, name: &str) -> Error {
        let cut = |name: &str| match name.char_indices().nth(SHOWN_CHARACTERS) {
            Some((end, _)) => format!("{}…", &name[..end]),
            None => name.to_owned(),
        };
        let shown: Vec<_> = self.names.iter().take(SHOWN_NAMES).map(|name| cut(name)).collect();
        let more = match self.names.len() - shown.len() {
            0 => String::new(),
            more => format!(" and {more} more, which `.names()` lists"),
        };
        let message = format!("there is no array `{}`; the names are {shown:?}{more}", cut(name));
        Error::new(ErrorKind::Argument, message)
    }
}

type Parse<'a> = dyn FnMut(&mut dyn Read, u64) -> Result<()> + 'a;

/// `zip` ends the process if its list of the entries does not fit in memory, so the room is tried
/// first. The archive's last record gives the list's size, unless a comment follows it.
fn ensure_room_for_directory(file: &mut File, length: u64) -> Result<()> {
    /// Memory for each byte of the directory, in which an entry takes 46 and its name.
    const GROWTH: u64 = 16;
    let mut end = [0; 22];
    let found = file.seek(SeekFrom::End(-22)).and_then(|_| file.read_exact(&mut end));
    let (Ok(()), [b'P', b'K', 5, 6, .., a, b, c, d, _, _, _, _, 0, 0]) = (found, end) else {
        return Ok(());
    };
    let bytes = GROWTH * u64::from(u32::from_le_bytes([a, b, c, d])).min(length);
    ensure_room(bytes as usize, "the list of the arrays")
}

impl std::fmt::Debug for Npz {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Npz").field(&self.path).finish()
    }
}

/// Writes a `.npz` file. Nothing is at its path until [`finish`](Self::finish) succeeds.
#[must_use = "the file appears only when `.finish()` is called"]
pub struct NpzWriter {
    path: PathBuf,
    archive: ZipWriter<Replacement>,
    names: HashSet<String>,
    method: CompressionMethod,
}

impl NpzWriter {
    /// Starts an archive like that of NumPy's `savez`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::start(path.as_ref())
    }

    fn start(path: &Path) -> Result<Self> {
        let replacement = Replacement::new(path).map_err(unwritable).map_err(about(path))?;
        let (archive, method) = (ZipWriter::new(replacement), CompressionMethod::Stored);
        Ok(Self { path: path.to_owned(), archive, names: HashSet::new(), method })
    }

    /// Compresses the arrays that follow, as NumPy's `savez_compressed` does.
    pub fn compressed(self) -> Self {
        Self { method: CompressionMethod::Deflated, ..self }
    }

    /// Appends an array or a view under a new name.
    pub fn add<T: Element>(mut self, name: &str, x: impl Source<T>) -> Result<Self> {
        if !self.names.insert(name.to_owned()) || name.len() > 1000 || name.contains('\0') {
            let message = format!("the name {name:?} is taken, too long, or holds a zero byte");
            return Err(about(&self.path)(Error::new(ErrorKind::Argument, message)));
        }
        let contents = Contents::of(x.as_array_ref())?;
        let written = self.start_entry(name).and_then(|entry| contents.write(entry));
        written.map_err(unwritable).map_err(about(&self.path))?;
        Ok(self)
    }

    fn start_entry(&mut self, name: &str) -> io::Result<&mut dyn io::Write> {
        // With a fixed time, equal arrays give equal files.
        let options = SimpleFileOptions::default().last_modified_time(DateTime::default());
        let options = options.compression_method(self.method).large_file(true);
        self.archive.start_file(format!("{name}.npy"), options)?;
        Ok(&mut self.archive)
    }

    /// Completes the archive, and puts it in the place of any older file.
    pub fn finish(self) -> Result<()> {
        (self.archive.finish().map_err(io::Error::from).and_then(Replacement::finish))
            .map_err(unwritable)
            .map_err(about(&self.path))
    }
}

impl std::fmt::Debug for NpzWriter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("NpzWriter").field(&self.path).finish()
    }
}
