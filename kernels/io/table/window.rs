//! The part of a file's text that is in memory.

use std::io::Read;

use encoding_rs::Encoding;

use super::encoding::{self, Decoding, unreadable};
use super::split::{Position, count_lines, line_end};
use super::{malformed, room};
use crate::Result;

/// The text of one batch, small enough to stay in the cache while its columns are read in turn.
const CHUNK_BYTES: usize = 1 << 17;
const MAX_ROW_BYTES: usize = 16 << 20;

/// A window on the text that moves forward.
pub struct Window<'a> {
    pub at: Position,
    /// A note on the first line that does not suit the encoding.
    pub misfit: Option<String>,
    source: Box<dyn Read + 'a>,
    decoding: Decoding,
    bytes: Vec<u8>,
    ended: bool,
}

impl<'a> Window<'a> {
    pub fn open(source: impl Read + 'a, encoding: Option<&'static Encoding>) -> Result<Self> {
        let (source, decoding) = encoding::open(source, encoding)?;
        let at = Position { offset: 0, line: 1 };
        Ok(Self { at, misfit: None, source, decoding, bytes: Vec::new(), ended: false })
    }

    /// Drops what lies before the position, after a look at its encoding.
    pub fn drop_passed(&mut self) -> Result<()> {
        let passed = &self.bytes[..std::mem::take(&mut self.at.offset)];
        if self.misfit.is_none()
            && let Some(offset) = self.decoding.first_misfit(passed)
        {
            let line = self.at.line - count_lines(&passed[offset..]) as u64;
            self.misfit = Some(self.decoding.misfit(line)?);
        }
        self.bytes.drain(..passed.len());
        Ok(())
    }

    /// Drops what lies before the position, and reads at least as much again as is left.
    pub fn advance(&mut self) -> Result<()> {
        self.drop_passed()?;
        let line = self.at.line;
        if self.ended {
            return Err(malformed(format!("a quote opens on line {line} and never closes")));
        }
        if self.bytes.len() >= MAX_ROW_BYTES {
            return Err(malformed(format!(
                "line {line} is longer than the limit of {} MiB, or a quote in it never closes",
                MAX_ROW_BYTES >> 20
            )));
        }
        let wanted = CHUNK_BYTES.max(self.bytes.len());
        room::reserve(&mut self.bytes, wanted + 1)?;
        let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.bytes);
        self.ended = read.map_err(unreadable)? < wanted;
        if self.ended {
            // DOS programs end a file with Ctrl-Z.
            self.bytes.pop_if(|last| *last == 0x1A);
            self.bytes.push(b'\n');
        }
        Ok(())
    }

    /// The text, less a last CR whose LF may be still to come.
    #[inline]
    pub fn text(&self) -> &[u8] {
        self.bytes.strip_suffix(b"\r").unwrap_or(&self.bytes)
    }

    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.text()[self.at.offset..]
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.ended && self.rest().is_empty()
    }

    pub fn skip_lines(&mut self, mut lines: usize) -> Result<()> {
        while lines > 0 && !self.is_done() {
            let Some(end) = line_end(self.rest()) else {
                self.advance()?;
                continue;
            };
            self.at = Position { offset: self.at.offset + end, line: self.at.line + 1 };
            lines -= 1;
        }
        Ok(())
    }

    /// Reads on until there are enough lines to judge the file's form by.
    pub fn fill_sample(&mut self) -> Result<()> {
        while !self.ended && self.rest().len() < MAX_ROW_BYTES {
            self.advance()?;
            if count_lines(self.rest()) >= 32 {
                break;
            }
        }
        Ok(())
    }
}
