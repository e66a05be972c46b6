//! Turns a file into bytes in which separators, quotes and line ends are plain ASCII.
//!
//! UTF-8 and Latin-1 already are such bytes. They pass through, and only the few cells that are
//! needed as text get decoded.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use super::malformed;
use crate::{Error, ErrorKind, Result};

/// Drops a byte order mark, converts UTF-16 to UTF-8, and refuses what is not text.
pub fn open<'a>(mut source: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    source.by_ref().take(64).read_to_end(&mut head).map_err(unreadable)?;
    let refuse = |what| Err(malformed(format!("this is {what}; save it as delimited UTF-8 text")));
    let (mark, unit): (usize, Option<ReadUnit>) = match head[..] {
        [b'P', b'K', 3, 4, ..] => return refuse("a zip archive or a workbook"),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => return refuse("a workbook"),
        [0x1F, 0x8B, ..] => return refuse("a gzip file"),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return refuse("UTF-32"),
        [0xEF, 0xBB, 0xBF, ..] => (3, None),
        [0xFF, 0xFE, ..] => (2, Some(u16::from_le_bytes)),
        [0xFE, 0xFF, ..] => (2, Some(u16::from_be_bytes)),
        [1..=255, 0, 1..=255, 0, ..] => (0, Some(u16::from_le_bytes)),
        [0, 1..=255, 0, 1..=255, ..] => (0, Some(u16::from_be_bytes)),
        _ if head.iter().filter(|&&byte| byte < 9).count() > 1 => return refuse("binary data"),
        _ => (0, None),
    };
    let bytes = Cursor::new(head.split_off(mark)).chain(source);
    Ok(match unit {
        Some(unit) => {
            Box::new(Utf16 { bytes, unit, pending: Vec::new(), ready: Cursor::default() })
        }
        None => Box::new(bytes),
    })
}

/// Converts the error of a failed read.
pub fn unreadable(error: io::Error) -> Error {
    let damaged = error.kind() == io::ErrorKind::InvalidData;
    Error::new(if damaged { ErrorKind::Format } else { ErrorKind::Io }, error.to_string())
}

/// Decodes UTF-8 where that is valid, and otherwise Latin-1 with the additions of Windows.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    const FROM_0X80: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let widen = |&byte: &u8| {
        let added = byte.checked_sub(0x80).and_then(|at| FROM_0X80.chars().nth(at.into()));
        added.unwrap_or(byte.into())
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(widen).collect(), Cow::Borrowed)
}

type ReadUnit = fn([u8; 2]) -> u16;

struct Utf16<R> {
    bytes: R,
    unit: ReadUnit,
    /// The first half of a surrogate pair that the last chunk cut in two.
    pending: Vec<u8>,
    ready: Cursor<Vec<u8>>,
}

impl<R: Read> Utf16<R> {
    fn convert_chunk(&mut self) -> io::Result<()> {
        const CHUNK: usize = 1 << 16;
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "the UTF-16 text is damaged");
        let mut chunk = std::mem::take(&mut self.pending);
        let more = self.bytes.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)? == CHUNK;
        if !chunk.len().is_multiple_of(2) {
            return Err(damaged());
        }
        let mut units: Vec<_> =
            chunk.chunks_exact(2).map(|pair| (self.unit)([pair[0], pair[1]])).collect();
        if more && units.pop_if(|last| (0xD800..0xDC00).contains(last)).is_some() {
            self.pending = chunk.split_off(chunk.len() - 2);
        }
        self.ready = Cursor::new(String::from_utf16(&units).map_err(|_| damaged())?.into_bytes());
        Ok(())
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.position() == self.ready.get_ref().len() as u64 {
            self.convert_chunk()?;
        }
        self.ready.read(buffer)
    }
}
