//! The bytes of a bundle. Every later release must read version 1.
//!
//! Numbers are little-endian, and a *field* is a `u32` length and then that many bytes.
//!
//! | Part | Holds |
//! |---|---|
//! | Header | [`MAGIC`], the version as a `u32`, and the offset at which the entries end, as a `u64` |
//! | Each entry | A field that holds the fields of an [`Entry`], and the SHA-256 of its bytes |
//!
//! An entry counts once the header includes it. What follows the entries was left by a writer that
//! was killed, and is ignored.

use sha2::{Digest, Sha256};

use crate::error::{Result, bail, ensure_room, make_error};

/// The line ends show a transfer as text, as in PNG.
const MAGIC: &[u8; 16] = b"\x89KERNELSMITH\r\n\x1a\n";
const VERSION: u32 = 1;
pub(super) const HEADER_BYTES: usize = 28;

/// Names a kernel by everything of ours that decides its code.
pub(super) type Fingerprint = [u8; 32];

/// One compiled module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    /// The kernel's name in Rust, for messages.
    pub name: String,
    /// The version of this library that compiled it, for messages.
    pub release: String,
    /// Such as `sm_90`.
    pub architecture: String,
    /// NVRTC's version, as 1000 × major + 10 × minor.
    pub cuda: u32,
    pub image: Vec<u8>,
    /// Each kernel in the image, and its symbol.
    pub kernels: Vec<(Fingerprint, Vec<u8>)>,
}

pub(super) fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Fingerprint {
    let mut hasher = Sha256::new();
    for part in parts {
        let part = part.as_ref();
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// The start of a file whose entries end at `end`.
pub(super) fn header(end: u64) -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes(), &end.to_le_bytes()].concat()
}

/// Where the entries end, in a file of `length` bytes that begins with `start`.
pub(super) fn read_header(start: &[u8], length: u64) -> Result<u64> {
    let Some(rest) = start.strip_prefix(MAGIC) else {
        let found = if length == 0 { "is empty" } else { "does not start as a bundle does" };
        bail!(Format, "the file {found}; make one with KERNELSMITH_PRECOMPILE")
    };
    let mut reader = Reader(rest);
    match reader.array().map(u32::from_le_bytes) {
        Some(VERSION) | None => {}
        Some(version) => bail!(
            Format,
            "the bundle has format {version}, and this release reads format {VERSION}; upgrade \
             kernelsmith, or make the bundle anew"
        ),
    }
    match reader.array().map(u64::from_le_bytes) {
        Some(end) if (HEADER_BYTES as u64..=length).contains(&end) => Ok(end),
        Some(end) => Err(damage(&format!("it has {length} bytes, and not {end}"))),
        None => Err(damage("it ends within its header")),
    }
}

/// All the entries of a file, or else none.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<Entry>> {
    let (entries, rest) = bytes.split_at(read_header(bytes, bytes.len() as u64)? as usize);
    read_entries(&entries[HEADER_BYTES..], rest)
}

/// The entries in `bytes`, which the file follows with `rest`.
pub(super) fn read_entries(bytes: &[u8], rest: &[u8]) -> Result<Vec<Entry>> {
    if rest.starts_with(MAGIC) {
        bail!(Format, "the file holds several bundles, end to end; load each by itself");
    }
    // The entries are copies, and a small one takes more room than its bytes.
    ensure_room(2 * bytes.len(), "the bundle")?;
    let (mut reader, mut entries) = (Reader(bytes), Vec::new());
    while !reader.0.is_empty() {
        let body = reader.field().filter(|body| reader.array() == Some(checksum(body)));
        let body = body.ok_or_else(|| damage("an entry does not match its checksum"))?;
        entries.push(Entry::read(body).ok_or_else(|| damage("an entry is malformed"))?);
    }
    Ok(entries)
}

fn checksum(body: &[u8]) -> [u8; 32] {
    Sha256::digest(body).into()
}

fn damage(sign: &str) -> crate::Error {
    make_error!(Format, "the bundle is damaged: {sign}; restore it, or delete it and make it anew")
}

impl Entry {
    pub fn to_bytes(&self) -> Vec<u8> {
        let texts = [&self.name, &self.release, &self.architecture].map(String::as_bytes);
        let cuda = self.cuda.to_le_bytes();
        let kernels = self.kernels.iter().flat_map(|(print, symbol)| [&print[..], symbol]);
        let fields = texts.into_iter().chain([&cuda[..], &self.image]).chain(kernels);
        let body = fields.map(field).collect::<Vec<_>>().concat();
        [field(&body), checksum(&body).into()].concat()
    }

    fn read(body: &[u8]) -> Option<Self> {
        let mut reader = Reader(body);
        let mut text = || String::from_utf8(reader.field()?.to_vec()).ok();
        let (name, release, architecture) = (text()?, text()?, text()?);
        let cuda = u32::from_le_bytes(reader.field()?.try_into().ok()?);
        let image = reader.field().filter(|image| !image.is_empty())?.to_vec();
        let mut kernels = Vec::new();
        while kernels.is_empty() || !reader.0.is_empty() {
            kernels.push((reader.field()?.try_into().ok()?, reader.field()?.to_vec()));
        }
        Some(Self { name, release, architecture, cuda, image, kernels })
    }
}

fn field(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const LENGTH: usize>(&mut self) -> Option<[u8; LENGTH]> {
        self.0.split_off(..LENGTH)?.try_into().ok()
    }

    fn field(&mut self) -> Option<&'a [u8]> {
        let length = u32::from_le_bytes(self.array()?);
        self.0.split_off(..length as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use crate::compile::mutation::search;

    /// Never make this file anew: users hold files like it.
    const VERSION_1: &[u8] = include_bytes!("version_1.kernels");

    fn stored() -> [Entry; 2] {
        let entry = |name: &str, architecture: &str, cuda, image: &[u8], symbols: &[&str]| Entry {
            name: name.into(),
            release: "0.1.0".into(),
            architecture: architecture.into(),
            cuda,
            image: image.into(),
            kernels: symbols.iter().map(|&it| (fingerprint([name, it]), it.into())).collect(),
        };
        [
            entry("gr\u{f6}\u{df}e", "sm_90a", 13_000, b"\x7fELF\0\r\n\xff", &["first"]),
            entry("pair", "compute_75", 12_090, b".version 8.8\0", &["_Z1av", "_Z1bv"]),
        ]
    }

    #[test]
    fn version_1_opens_whole() {
        assert_eq!(read(VERSION_1).unwrap(), stored());
        let written = stored().map(|entry| entry.to_bytes()).concat();
        assert_eq!([header(VERSION_1.len() as u64), written].concat(), VERSION_1);
    }

    #[test]
    fn a_later_format_is_named() {
        let mut bytes = VERSION_1.to_vec();
        bytes[MAGIC.len()] = 2;
        assert!(read(&bytes).unwrap_err().to_string().contains("has format 2"));
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_refused() {
        for at in 0..VERSION_1.len() {
            let mut changed = VERSION_1.to_vec();
            changed[at] ^= 1 << (at % 8);
            for bytes in [&VERSION_1[..at], &changed] {
                assert_eq!(read(bytes).unwrap_err().kind(), ErrorKind::Format, "at {at}");
            }
        }
    }

    #[test]
    fn joined_bundles_are_refused() {
        assert!(read(&VERSION_1.repeat(2)).unwrap_err().to_string().contains("several bundles"));
    }

    #[test]
    fn a_mutated_bundle_gives_no_other_entries() {
        search(&[VERSION_1], &["sm_90", "\0"], 2000, |bytes| {
            if let Ok(entries) = read(bytes) {
                assert!(stored().starts_with(&entries));
                assert!(entries.len() < 2 || bytes.starts_with(VERSION_1));
            }
        });
    }

    /// The checksum keeps the mutants above from the reader of an entry's fields.
    #[test]
    fn a_mutated_entry_is_refused_or_read_exactly() {
        let bodies = stored().map(|entry| Reader(&entry.to_bytes()).field().unwrap().to_vec());
        search(&bodies, &["sm_90", "\0"], 2000, |body| {
            if let Some(entry) = Entry::read(body) {
                assert_eq!(Reader(&entry.to_bytes()).field(), Some(body));
            }
        });
    }
}
