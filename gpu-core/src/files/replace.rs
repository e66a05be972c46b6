//! Replaces a file all at once.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{about, unwritable};
use crate::error::Result;

/// A new file that takes a path's place when it is finished, and vanishes if it never is.
pub struct Replacement {
    writer: BufWriter<File>,
    temporary: TempPath,
    destination: PathBuf,
}

impl Replacement {
    pub fn new(path: &Path) -> io::Result<Self> {
        // A link stays a link, and the file that it leads to is replaced.
        let destination = path.canonicalize().or_else(|_| follow_links(path))?;
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            old => Some(old?),
        };
        if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
            return Err(io::Error::other("it is read-only, or not a regular file"));
        }
        let folder = destination.parent().unwrap_or(Path::new("."));
        // Unlike a temporary file, this one gets the permissions of any new file.
        let created = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = created.into_parts();
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { writer: BufWriter::new(file), temporary, destination })
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.into_inner()?.sync_all()?;
        Ok(self.temporary.persist(self.destination)?)
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Seek for Replacement {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.writer.seek(to)
    }
}

/// Where a path leads, even if no file is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let mut end = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let Ok(target) = fs::read_link(&end) else { return Ok(end) };
        end.pop();
        end.push(target);
    }
    Err(io::Error::other("it leads into a loop of links"))
}

/// Replaces the file at `path` with what `write` writes.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        let mut replacement = Replacement::new(path)?;
        write(&mut replacement)?;
        replacement.finish()
    };
    attempt().map_err(unwritable).map_err(about(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_halfway_leaves_only_the_old_file() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("kept");
        fs::write(&path, "old")?;
        let outcome = replace(&path, |writer| {
            writer.write_all(&[0; 1 << 16])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(outcome.map_err(|error| error.kind()), Err(crate::ErrorKind::Io));
        assert_eq!(fs::read(&path)?, b"old");
        assert_eq!(fs::read_dir(&folder)?.count(), 1);
        Ok(())
    }
}
