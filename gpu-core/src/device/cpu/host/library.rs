//! A shared library that the host's compiler built, loaded into this process.

use std::ops::Range;
use std::path::PathBuf;

use tempfile::TempDir;

use super::symbols::{self, Kind, Symbol};
use crate::compile::cache;
use crate::error::{Result, make_error};

/// Loaded code and the table of its variables.
pub(crate) struct Library {
    loaded: libloading::Library,
    symbols: Vec<Symbol>,
}

impl Library {
    /// Loads a private copy, so that no two libraries share their variables.
    pub fn load(image: &[u8]) -> Result<Self> {
        let symbols = symbols::read(image).ok_or_else(|| {
            make_error!(Unavailable, "the C++ compiler built no 64-bit library; check CXX")
        })?;
        let loaded = in_scratch_folder("load compiled code from", |folder| {
            let path = folder.path().join("library");
            std::fs::write(&path, image).map_err(|error| error.to_string())?;
            // SAFETY: the library has no initialisers but those of the kernel's own variables.
            unsafe { libloading::Library::new(&path) }.map_err(|error| {
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
            })
        })?;
        Ok(Self { loaded, symbols })
    }

    /// An exported function.
    ///
    /// # Safety
    /// `F` must be the function's type, and it must not be called after the library is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type.
        let found = unsafe { crate::symbol::function(&self.loaded, name) };
        found.ok_or_else(|| {
            make_error!(Unavailable, "the C++ compiler left `{name}` out of its output; check CXX")
        })
    }

    /// The addresses that the library occupies, given the name of a function that it exports.
    /// Symbols' offsets count from the start.
    pub fn extent(&self, exported: &str) -> Result<Range<u64>> {
        // SAFETY: the pointer is only used as a number.
        let address = unsafe { self.function::<*const u8>(exported) }? as u64;
        let symbol = self.symbols.iter().find(|symbol| symbol.name == exported);
        let start = symbol.map(|symbol| address - symbol.offset).ok_or_else(|| {
            make_error!(Unavailable, "the C++ compiler stripped its output's symbols; check CXX")
        })?;
        let in_image = self.symbols.iter().filter(|symbol| symbol.kind != Kind::ThreadLocal);
        let end = in_image.map(|symbol| symbol.offset + symbol.size as u64).max();
        Ok(start..start + end.unwrap_or(0))
    }

    /// The `__device__` and `__constant__` variables.
    pub fn variables(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(|symbol| symbol.kind == Kind::Data && !symbol.is_internal())
    }

    /// The static `__shared__` variables, and the shim's own thread-local ones.
    pub fn thread_locals(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(|symbol| symbol.kind == Kind::ThreadLocal)
    }
}

/// A private folder that is removed on drop.
pub(crate) fn scratch_folder() -> Result<TempDir> {
    in_scratch_folder("write to", Ok)
}

/// Temporary folders may be missing, full or closed to code, so the cache's serves as a second.
fn in_scratch_folder<T>(verb: &str, attempt: impl Fn(TempDir) -> Result<T, String>) -> Result<T> {
    let parents: [fn() -> Option<PathBuf>; 2] = [|| Some(std::env::temp_dir()), cache::folder];
    let mut tried = Vec::new();
    for parent in parents.iter().filter_map(|parent| parent()) {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("kernelsmith-").tempdir_in(&parent);
        match folder.map_err(|error| error.to_string()).and_then(&attempt) {
            Ok(done) => return Ok(done),
            Err(why) => tried.push(format!("{} ({why})", parent.display())),
        }
    }
    Err(make_error!(Io, "cannot {verb} {}; set TMPDIR to another folder", tried.join(" or ")))
}
