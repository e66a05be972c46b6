//! Makes a bundle. Any number of threads and processes may add to one file at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use super::format::{self, Entry, Fingerprint, HEADER_BYTES};
use super::{PATH, RELEASE, fingerprints};
use crate::compile::nvrtc::{self, Target};
use crate::compile::{Program, folders};
use crate::error::{Result, bail, make_error};

const ARCHITECTURES: &str = "KERNELSMITH_PRECOMPILE";

static WRITER: LazyLock<Option<Result<Writer>>> = LazyLock::new(|| {
    let names = std::env::var_os(ARCHITECTURES).filter(|names| !names.is_empty())?;
    let writer = Writer::new(&names.to_string_lossy(), folders::from_variable(PATH));
    Some(writer.map_err(|error| error.during(ARCHITECTURES)))
});

/// Whether this run adds its kernels to a bundle.
#[inline]
pub(crate) fn is_being_made() -> bool {
    WRITER.is_some()
}

/// Compiles the program for each architecture for which the bundle that is being made lacks it.
pub(crate) fn add(program: &Program) -> Result<()> {
    let Some(writer) = &*WRITER else { return Ok(()) };
    let writer = writer.as_ref().map_err(Clone::clone)?;
    if nvrtc::has_unseen_source(program) {
        bail!(
            Argument,
            "{}: a bundle cannot tell when a header that an option names has changed; use `#include`",
            program.name
        );
    }
    let wanted = fingerprints(program);
    for architecture in &writer.architectures {
        if writer.visit(|_, known| Ok(known.holds(architecture, &wanted)))? {
            continue;
        }
        let (cubin, cuda) = nvrtc::compile_to_ship(program, architecture)
            .map_err(|error| error.during(&format!("precompiling for {architecture}")))?;
        let symbols = [cubin.entry].into_iter().chain(cubin.siblings).map(Vec::from);
        writer.append(&Entry {
            name: program.name.clone(),
            release: RELEASE.into(),
            architecture: architecture.clone(),
            cuda,
            image: cubin.image,
            kernels: wanted.iter().copied().zip(symbols).collect(),
        })?;
    }
    Ok(())
}

/// Adds an entry to the bundle that is being made, unless it has one like it.
pub(super) fn add_entry(entry: &Entry) -> Result<()> {
    WRITER.as_ref().map_or(Ok(()), |writer| writer.as_ref().map_err(Clone::clone)?.append(entry))
}

struct Writer {
    architectures: Vec<String>,
    path: PathBuf,
    known: Mutex<Known>,
}

/// What has been read of the file, which only grows.
#[derive(Default)]
struct Known {
    /// Where its entries end, or 0 while it has no header.
    end: u64,
    /// Without their images.
    entries: Vec<Entry>,
}

impl Known {
    fn holds(&self, architecture: &str, kernels: &[Fingerprint]) -> bool {
        self.entries.iter().any(|entry| entry.architecture == architecture && entry.holds(kernels))
    }

    /// Reads what this process and others have added since the last time.
    fn update(&mut self, mut file: &File) -> io::Result<Result<()>> {
        let length = file.metadata()?.len();
        if length < self.end {
            *self = Self::default();
        }
        if length == self.end {
            return Ok(Ok(()));
        }
        let (mut start, mut added, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        file.take(HEADER_BYTES as u64).read_to_end(&mut start)?;
        let end = match format::read_header(&start, length) {
            Ok(end) => end,
            Err(error) => return Ok(Err(error)),
        };
        if end < self.end {
            *self = Self::default();
        }
        let first = file.seek(SeekFrom::Start(self.end.max(HEADER_BYTES as u64)))?;
        file.take(end - first).read_to_end(&mut added)?;
        file.read_to_end(&mut rest)?;
        Ok(format::read_entries(&added, &rest).map(|entries| {
            self.entries.extend(entries.into_iter().map(|it| Entry { image: Vec::new(), ..it }));
            self.end = end;
        }))
    }
}

impl Writer {
    fn new(architectures: &str, path: Option<PathBuf>) -> Result<Self> {
        let architectures: Vec<_> = architectures.split(',').map(|it| it.trim().into()).collect();
        architectures.iter().try_for_each(|name: &String| Target::parse(name).map(drop))?;
        let Some(path) = path else { bail!(Argument, "set {PATH} too, to the file to be made") };
        let path = std::path::absolute(&path).unwrap_or(path);
        Ok(Self { architectures, path, known: Mutex::default() })
    }

    fn append(&self, entry: &Entry) -> Result<()> {
        let (bytes, kernels) =
            (entry.to_bytes(), Vec::from_iter(entry.kernels.iter().map(|it| it.0)));
        self.visit(|file, known| {
            if known.holds(&entry.architecture, &kernels) {
                return Ok(());
            }
            // A full disk leaves the bundle as it was.
            extend(file, known.end, &bytes).inspect_err(|_| drop(file.set_len(known.end)))
        })
    }

    /// Gives `action` the file, and all that it holds, while nobody else has it.
    fn visit<R>(&self, action: impl FnOnce(&File, &Known) -> io::Result<R>) -> Result<R> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = open_alone(&self.path).and_then(|file| match known.update(&file)? {
            Ok(()) => action(&file, &known).map(Ok),
            Err(damage) => Ok(Err(damage)),
        });
        let outcome = outcome.unwrap_or_else(|error| Err(make_error!(Io, "{error}")));
        outcome.map_err(|error| error.during(&format!("{PATH}={}", self.path.display())))
    }
}

/// Adds an entry after those that end at `end`. The file is a whole bundle after any part of this.
fn extend(file: &File, end: u64, entry: &[u8]) -> io::Result<()> {
    let write = |at, bytes: &[u8]| {
        let mut file = file;
        file.seek(SeekFrom::Start(at)).and_then(|_| file.write_all(bytes))
    };
    let start = end.max(HEADER_BYTES as u64);
    let new_end = start + entry.len() as u64;
    if end == 0 {
        write(0, &format::header(start))?;
    }
    write(start, entry)?;
    file.set_len(new_end)?;
    file.sync_data()?;
    write(0, &format::header(new_end))
}

/// Waits until no other process has the file open in this way.
fn open_alone(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    loop {
        match fs4::FileExt::lock(&file) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map(|()| file),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn entry(number: u8) -> Entry {
        Entry {
            name: format!("k{number}"),
            release: RELEASE.into(),
            architecture: "sm_90".into(),
            cuda: 13_000,
            image: vec![number; 1000],
            kernels: vec![([number; 32], vec![b'k'])],
        }
    }

    #[test]
    fn writers_that_race_store_each_entry_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a \u{e9}.kernels");
        std::thread::scope(|scope| {
            for first in 0..8 {
                let writer = Writer::new("sm_90", Some(path.clone())).unwrap();
                scope.spawn(move || {
                    (first..first + 9).for_each(|k| writer.append(&entry(k)).unwrap())
                });
            }
        });
        let mut entries = format::read(&std::fs::read(path).unwrap()).unwrap();
        entries.sort_by_key(|entry| entry.image[0]);
        assert_eq!(entries, Vec::from_iter((0..16).map(entry)));
    }

    #[test]
    fn a_kill_in_mid_write_loses_nothing_that_was_stored() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let writer = || Writer::new("sm_90", Some(file.path().into())).unwrap();
        let (survivor, long) = (writer(), Entry { image: vec![0; 3000], ..entry(9) }.to_bytes());
        let mut whole = format::header(HEADER_BYTES as u64);
        for (count, cut) in (0..).zip([1, 4, 2000, long.len()]) {
            let torn = [&whole, &long[..cut]].concat();
            std::fs::write(&file, &torn).unwrap();
            assert_eq!(format::read(&torn).unwrap(), Vec::from_iter((0..count).map(entry)));

            let next = if count % 2 == 0 { &survivor } else { &writer() };
            next.append(&entry(count)).unwrap();
            whole = std::fs::read(&file).unwrap();
            assert_eq!(format::read(&whole).unwrap(), Vec::from_iter((0..=count).map(entry)));
            assert!(whole.ends_with(&entry(count).to_bytes()));
        }
    }

    #[test]
    fn another_kind_of_file_is_left_alone() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "notes").unwrap();
        let writer = Writer::new("sm_90", Some(file.path().into())).unwrap();
        assert_eq!(writer.append(&entry(0)).unwrap_err().kind(), ErrorKind::Format);
        assert_eq!(std::fs::read(&file).unwrap(), b"notes");
    }

    #[test]
    fn wrong_settings_are_named() {
        let refusal = |names, path| Writer::new(names, path).err().unwrap().to_string();
        assert!(refusal("sm_80, 90", Some("k".into())).contains("`90` is not an architecture"));
        assert!(refusal("sm_80", None).contains(PATH));
    }
}
