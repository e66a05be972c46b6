//! Turns a file into bytes in which separators, quotes and line ends are plain ASCII.
//!
//! UTF-8 and Windows-1252 already are such bytes. They pass through, and only the few cells that
//! are needed as text get decoded.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{malformed, room};
use crate::{Error, ErrorKind, Result};

/// How a file's bytes reach the reader.
#[derive(Clone, Copy)]
pub enum Decoding {
    Unchanged,
    /// Converted from the encoding that the file's first bytes show.
    Found(&'static Encoding),
    /// Converted from the user's encoding.
    Given(&'static Encoding),
}

/// Drops a byte order mark, converts the encoding where need be, and refuses what is not text.
pub fn open<'a>(
    mut source: impl Read + 'a,
    given: Option<&'static Encoding>,
) -> Result<(Box<dyn Read + 'a>, Decoding)> {
    let mut head = Vec::new();
    source.by_ref().take(64).read_to_end(&mut head).map_err(unreadable)?;
    let refuse = |what| Err(malformed(format!("this is {what}; save it as delimited UTF-8 text")));
    let marked = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
    let decoding = match (&head[..], marked, given) {
        ([b'P', b'K', 3, 4, ..], ..) => return refuse("a zip archive or a workbook"),
        ([0xD0, 0xCF, 0x11, 0xE0, ..], ..) => return refuse("a workbook"),
        ([0x1F, 0x8B, ..], ..) => return refuse("a gzip file"),
        ([0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..], ..) => return refuse("UTF-32"),
        (_, marked, Some(given)) => Decoding::Given(marked.unwrap_or(given)),
        (_, Some(marked), _) if marked == UTF_8 => Decoding::Unchanged,
        (_, Some(marked), _) => Decoding::Found(marked),
        ([1..=255, 0, 1..=255, 0, ..], ..) => Decoding::Found(UTF_16LE),
        ([0, 1..=255, 0, 1..=255, ..], ..) => Decoding::Found(UTF_16BE),
        _ if head.iter().filter(|&&byte| byte < 9).count() > 1 => return refuse("binary data"),
        _ => Decoding::Unchanged,
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    match decoding {
        Decoding::Unchanged => decoder.utf8_passthru(true).strip_bom(true),
        Decoding::Found(encoding) | Decoding::Given(encoding) => decoder.encoding(Some(encoding)),
    };
    Ok((Box::new(decoder.build(Cursor::new(head).chain(source))), decoding))
}

impl Decoding {
    /// Where some whole lines first show that the file may have another encoding.
    pub fn first_misfit(self, text: &[u8]) -> Option<usize> {
        match (self, str::from_utf8(text)) {
            (_, Err(error)) => Some(error.valid_up_to()),
            (Self::Unchanged, _) => None,
            (_, Ok(text)) => text.find(char::REPLACEMENT_CHARACTER),
        }
    }

    /// The note, or the error, for such a line.
    pub fn misfit(self, line: u64) -> Result<String> {
        match self {
            Self::Unchanged => Ok(format!(
                "line {line} is not UTF-8, and was read as Windows-1252; if words look garbled, \
                 name the file's encoding with option `encoding`, such as `windows-1251`"
            )),
            Self::Found(encoding) => Err(malformed(format!(
                "the {0} text is damaged on line {line}; mend it, or set option `encoding` to \
                 `{0}` to read it as it is",
                encoding.name()
            ))),
            Self::Given(encoding) => Ok(format!(
                "line {line} has bytes that are not {}, which were read as `\u{fffd}`; check \
                 option `encoding`",
                encoding.name()
            )),
        }
    }
}

/// Converts the error of a failed read.
pub fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::OutOfMemory => room::exhausted(),
        io::ErrorKind::InvalidData => malformed(error.to_string()),
        _ => Error::new(ErrorKind::Io, error.to_string()),
    }
}

/// Decodes UTF-8 where that is valid, and otherwise Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}
