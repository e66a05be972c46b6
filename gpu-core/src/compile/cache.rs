//! Compiled code, kept on disk between runs.
//!
//! The cache only saves time: whatever goes wrong with it, the code is built afresh.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::folders;
use crate::error::Result;

/// Changes whenever the layout of an entry does.
const FORMAT: &[u8] = b"kernelsmith cache 1";
const CHECKSUM_BYTES: usize = 32;
const ENTRY_SUFFIX: &str = ".kernel";
const DRAFT_PREFIX: &str = ".kernelsmith-draft-";
/// The disk space that entries may take.
const CAPACITY: u64 = 256 << 20;
/// A draft of this age was left by a writer that was killed. Also how finely use is recorded.
const STALE: Duration = Duration::from_secs(3600);

/// Names one compilation by everything that decides its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// Hashes `parts`. Where one part ends and the next begins matters.
    pub fn new(parts: &[&[u8]]) -> Self {
        let mut hasher = Sha256::new();
        for part in [FORMAT].iter().chain(parts) {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self(hasher.finalize().into())
    }

    /// Covers the key too, so that an entry under the wrong name is refused.
    fn checksum(&self, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
        Sha256::new().chain_update(self.0).chain_update(content).finalize().into()
    }

    fn file_name(&self) -> String {
        let digits: String = self.0.iter().map(|byte| format!("{byte:02x}")).collect();
        digits + ENTRY_SUFFIX
    }
}

/// Returns the bytes stored under `key`, or builds and stores them. A failed build is not stored.
pub(crate) fn get_or_build(key: &Key, build: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    match folder() {
        Some(folder) => Cache { folder, capacity: CAPACITY }.get_or_build(key, build),
        None => build(),
    }
}

/// Where entries are kept, if this user has anywhere to keep them.
pub(crate) fn folder() -> Option<PathBuf> {
    folders::from_variable("KERNELSMITH_CACHE_DIR")
        .or_else(|| Some(folders::user_cache()?.join("kernelsmith")))
}

/// Makes the folder and tries a write there, or says why nothing can be kept.
pub(crate) fn writable_folder() -> Result<PathBuf, String> {
    let folder = folder().ok_or("this user has no cache folder")?;
    create_private_folder(&folder)
        .and_then(|()| tempfile::tempfile_in(&folder)?.write_all(FORMAT))
        .map_err(|error| format!("{} cannot be written ({error})", folder.display()))?;
    Ok(folder)
}

struct Cache {
    folder: PathBuf,
    capacity: u64,
}

impl Cache {
    fn get_or_build(&self, key: &Key, build: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Some(content) = self.read(key) {
            return Ok(content);
        }
        let content = build()?;
        let _ = self.write(key, &content);
        Ok(content)
    }

    fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.folder.join(key.file_name());
        // Opening a pipe would block.
        fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
        let mut file = fs::File::open(&path).ok()?;
        let metadata = file.metadata().ok()?;
        if metadata.len() > self.capacity || !is_private(&metadata) {
            return None;
        }
        let mut content = Vec::with_capacity(metadata.len() as usize);
        file.read_to_end(&mut content).ok()?;
        let checksum = content.split_off(content.len().checked_sub(CHECKSUM_BYTES)?);
        if checksum != key.checksum(&content) {
            return None;
        }
        if metadata.modified().is_ok_and(is_stale) {
            // Eviction goes by this time. Windows sets it only through a handle that can write.
            let writable = fs::File::options().write(true).open(&path);
            let _ = writable.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(content)
    }

    fn write(&self, key: &Key, content: &[u8]) -> io::Result<()> {
        let size = (content.len() + CHECKSUM_BYTES) as u64;
        let Some(room) = self.capacity.checked_sub(size) else { return Ok(()) };
        create_private_folder(&self.folder)?;
        // Listing a full cache takes as long as a small compilation, so few small writes do it.
        if key.0[0].is_multiple_of(16) || size > self.capacity / 1024 {
            self.shrink_to(room)?;
        }
        // A draft is readable by its owner alone, and is removed if anything fails.
        let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(&self.folder)?;
        draft.write_all(content)?;
        draft.write_all(&key.checksum(content))?;
        draft.persist(self.folder.join(key.file_name()))?;
        Ok(())
    }

    /// Removes abandoned drafts, and the entries unused for longest. Other files are left alone.
    fn shrink_to(&self, bytes: u64) -> io::Result<()> {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.folder)?.flatten() {
            let Ok(metadata) = file.metadata() else { continue };
            let used = metadata.modified()?;
            let name = file.file_name();
            let name = name.to_string_lossy();
            if name.starts_with(DRAFT_PREFIX) && is_stale(used) {
                let _ = fs::remove_file(file.path());
            } else if is_entry(&name) {
                entries.push((used, metadata.len(), file.path()));
            }
        }
        entries.sort_unstable();
        let mut total = 0u64;
        for (_, size, path) in entries.iter().rev() {
            total = total.saturating_add(*size);
            if total > bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn is_entry(name: &str) -> bool {
    name.strip_suffix(ENTRY_SUFFIX)
        .is_some_and(|stem| stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_stale(time: SystemTime) -> bool {
    time.elapsed().is_ok_and(|age| age > STALE)
}

fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Whether only this user can have written the file. Entries are code, and the folder may be shared.
#[cfg(unix)]
fn is_private(metadata: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` has no preconditions.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0
}

/// Files inherit the access rights of the user's own folder.
#[cfg(not(unix))]
fn is_private(_: &fs::Metadata) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::error::make_error;

    fn empty_cache(capacity: u64) -> (tempfile::TempDir, Cache) {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("a \u{e9} 'cache'").join("inner");
        (root, Cache { folder, capacity })
    }

    fn fetch(cache: &Cache, key: &Key, built: &[u8]) -> Vec<u8> {
        cache.get_or_build(key, || Ok(built.to_vec())).unwrap()
    }

    fn make_old(path: &Path, hours: u32) {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::now() - STALE * hours).unwrap();
    }

    #[test]
    fn keys_depend_on_where_parts_end() {
        assert_ne!(Key::new(&[b"ab", b"c"]), Key::new(&[b"a", b"bc"]));
        assert_ne!(Key::new(&[b"a"]), Key::new(&[b"a", b""]));
    }

    #[test]
    fn keeps_successes_and_not_failures() {
        let (_root, cache) = empty_cache(CAPACITY);
        let key = Key::new(&[b"k"]);
        assert!(cache.get_or_build(&key, || Err(make_error!(Compile, "no"))).is_err());
        assert_eq!(fetch(&cache, &key, b"first"), b"first");
        assert_eq!(fetch(&cache, &key, b"second"), b"first");
    }

    #[test]
    fn refuses_an_entry_under_another_name() {
        let (_root, cache) = empty_cache(CAPACITY);
        let [one, two] = [Key::new(&[b"1"]), Key::new(&[b"2"])];
        fetch(&cache, &one, b"one");
        fs::rename(cache.folder.join(one.file_name()), cache.folder.join(two.file_name())).unwrap();
        assert_eq!(fetch(&cache, &two, b"two"), b"two");
    }

    #[test]
    fn builds_when_nothing_can_be_stored() {
        let (root, cache) = empty_cache(CAPACITY);
        let key = Key::new(&[b"k"]);
        fs::create_dir_all(cache.folder.join(key.file_name())).unwrap();
        assert_eq!(fetch(&cache, &key, b"code"), b"code");
        assert_eq!(fs::read_dir(&cache.folder).unwrap().count(), 1, "a draft was left behind");

        fs::write(root.path().join("file"), "").unwrap();
        let blocked = Cache { folder: root.path().join("file/cache"), capacity: CAPACITY };
        assert_eq!(fetch(&blocked, &key, b"code"), b"code");
    }

    #[test]
    fn evicts_what_was_unused_for_longest_and_nothing_foreign() {
        let (_root, cache) = empty_cache(3 * (100 + CHECKSUM_BYTES as u64));
        let keys = [0, 1, 2, 3].map(|byte| Key::new(&[&[byte]]));
        for (key, hours) in keys.iter().zip([9, 8, 7]) {
            fetch(&cache, key, &[0; 100]);
            make_old(&cache.folder.join(key.file_name()), hours);
        }
        let [foreign, draft] =
            ["mine.kernel", &format!("{DRAFT_PREFIX}x")].map(|name| cache.folder.join(name));
        for path in [&foreign, &draft] {
            fs::write(path, [0; 1000]).unwrap();
            make_old(path, 20);
        }
        assert!(cache.read(&keys[0]).is_some());
        fetch(&cache, &keys[3], &[0; 100]);
        assert_eq!(keys.map(|key| cache.read(&key).is_some()), [true, false, true, true]);
        assert!(foreign.exists() && !draft.exists());
    }

    #[cfg(unix)]
    #[test]
    fn is_private_and_distrusts_what_others_can_write() {
        use std::os::unix::fs::PermissionsExt;
        let (_root, cache) = empty_cache(CAPACITY);
        let key = Key::new(&[b"k"]);
        fetch(&cache, &key, b"first");
        let entry = cache.folder.join(key.file_name());
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&cache.folder), mode(&entry)), (0o700, 0o600));
        fs::set_permissions(&entry, fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(fetch(&cache, &key, b"second"), b"second");
    }

    /// A limit on the size of files stops a child in mid-write: by a signal that kills it or, if it
    /// ignores that, by an error as from a full disk.
    #[cfg(unix)]
    #[test]
    fn survives_a_kill_in_mid_write_and_a_full_disk() {
        use std::os::unix::process::ExitStatusExt;
        const FATE: &str = "KERNELSMITH_TEST_FATE";
        let (key, code) = (Key::new(&[b"k"]), [7; 2000]);
        if let Ok(fate) = std::env::var(FATE) {
            let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
            let action = if fate == "killed" { libc::SIG_DFL } else { libc::SIG_IGN };
            // SAFETY: the limits outlive the calls, and no handler is installed.
            unsafe {
                libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
                libc::setrlimit(libc::RLIMIT_FSIZE, &limit(1000));
                libc::signal(libc::SIGXFSZ, action);
            }
            return assert_eq!(get_or_build(&key, || Ok(code.to_vec())).unwrap(), code);
        }
        for (fate, drafts) in [("killed", &[1000][..]), ("refused", &[])] {
            let (_root, cache) = empty_cache(CAPACITY);
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            child.arg("survives_a_kill_in_mid_write").env(FATE, fate);
            let status = child.env("KERNELSMITH_CACHE_DIR", &cache.folder).output().unwrap().status;
            assert!(status.success() || status.signal() == Some(libc::SIGXFSZ), "{status}");
            let left = fs::read_dir(&cache.folder).unwrap().flatten();
            assert_eq!(left.map(|it| it.metadata().unwrap().len()).collect::<Vec<_>>(), drafts);
            assert_eq!(fetch(&cache, &key, b"again"), b"again");
            assert_eq!(cache.read(&key).unwrap(), b"again");
        }
    }

    #[test]
    fn a_mutated_entry_is_never_read() {
        let (_root, cache) = empty_cache(CAPACITY);
        let key = Key::new(&[b"k"]);
        fetch(&cache, &key, b"some code");
        let entry = cache.folder.join(key.file_name());
        let sound = fs::read(&entry).unwrap();
        crate::compile::mutation::search(&[&sound], &["code"], 300, |bytes| {
            fs::write(&entry, bytes).unwrap();
            assert_eq!(cache.read(&key).is_some(), bytes == sound);
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn replaces_a_damaged_entry(at in 0..36usize, flip in 1..=255u8, truncate: bool) {
            let (_root, cache) = empty_cache(CAPACITY);
            let key = Key::new(&[b"k"]);
            fetch(&cache, &key, b"code");
            let entry = cache.folder.join(key.file_name());
            let mut bytes = fs::read(&entry).unwrap();
            if truncate { bytes.truncate(at) } else { bytes[at] ^= flip }
            fs::write(&entry, bytes).unwrap();
            prop_assert_eq!(fetch(&cache, &key, b"again"), b"again");
            prop_assert_eq!(cache.read(&key).unwrap(), b"again");
        }
    }
}
