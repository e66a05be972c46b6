//! As much of the ZIP format as `.npz` files use: stored and deflated entries, of any size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, CrcReader, CrcWriter};

use super::{malformed, unreadable};
use crate::error::Result;

const LOCAL: u64 = 0x0403_4b50;
const CENTRAL: u64 = 0x0201_4b50;
const END: u64 = 0x0605_4b50;
const WIDE_END: u64 = 0x0606_4b50;
const WIDE_LOCATOR: u64 = 0x0706_4b50;
/// The tag of the extra field that holds 64-bit sizes, and what stands in the narrow ones' place.
const WIDE_FIELD: u64 = 1;
const ELSEWHERE: u64 = 0xffff_ffff;
const WIDE_VERSION: u64 = 45;

const STORED: u64 = 0;
const DEFLATED: u64 = 8;
/// No deflated stream expands by more.
const MAX_RATIO: u64 = 1032;

const ENCRYPTED: u64 = 1;
const UTF8_NAME: u64 = 1 << 11;

/// What the directory says of one file in the archive.
#[derive(Debug)]
pub struct Entry {
    pub name: String,
    /// The size when unpacked.
    pub size: u64,
    packed_size: u64,
    offset: u64,
    flags: u64,
    method: u64,
    checksum: u64,
}

/// Takes little-endian numbers from the front of some bytes.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    /// One number for each of `sizes`, which are in bytes.
    fn numbers<const COUNT: usize>(&mut self, sizes: [u64; COUNT]) -> Option<[u64; COUNT]> {
        let mut numbers = [0; COUNT];
        for (number, size) in numbers.iter_mut().zip(sizes) {
            *number = self.bytes(size)?.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        }
        Some(numbers)
    }
}

/// The bytes of some numbers, each after its size.
fn record(fields: &[(usize, u64)]) -> Vec<u8> {
    fields.iter().flat_map(|&(size, value)| value.to_le_bytes().into_iter().take(size)).collect()
}

/// Reads `count` bytes at `offset`, or gives `None` if the file does not hold them.
fn read_at(file: &mut File, offset: u64, count: u64) -> Result<Option<Vec<u8>>> {
    let length = file.metadata().map_err(unreadable)?.len();
    if offset.checked_add(count).is_none_or(|end| end > length) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
    file.take(count).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(Some(bytes))
}

/// Reads the directory.
pub fn list(file: &mut File) -> Result<Vec<Entry>> {
    let damaged = || malformed("this is not a .npz file, or its end is missing or damaged");
    let length = file.metadata().map_err(unreadable)?.len();
    // A comment of up to 64 KiB may follow the last record.
    let tail = length.min(66_000);
    let tail = read_at(file, length - tail, tail)?.ok_or_else(damaged)?;
    let is_end = |bytes: &[u8]| Fields(bytes).numbers([4]) == Some([END]);
    let (before, end) = tail.split_at(tail.windows(22).rposition(is_end).ok_or_else(damaged)?);
    let [_, mut size, mut offset] = Fields(end).numbers([12, 4, 4]).ok_or_else(damaged)?;
    let locator = before.last_chunk::<20>().and_then(|bytes| Fields(bytes).numbers([4, 4, 8]));
    if let Some([WIDE_LOCATOR, _, place]) = locator {
        let wide = read_at(file, place, 56)?.ok_or_else(damaged)?;
        let Some([WIDE_END, _, wide_size, wide_offset]) = Fields(&wide).numbers([4, 36, 8, 8])
        else {
            return Err(damaged());
        };
        (size, offset) = (wide_size, wide_offset);
    }
    let directory = read_at(file, offset, size)?.ok_or_else(damaged)?;
    let (mut fields, mut entries) = (Fields(&directory), Vec::new());
    while !fields.0.is_empty() {
        entries.push(take_entry(&mut fields).ok_or_else(damaged)?);
    }
    Ok(entries)
}

fn take_entry(fields: &mut Fields<'_>) -> Option<Entry> {
    let [CENTRAL, _, flags, method, _, checksum, mut packed_size, mut size] =
        fields.numbers([4, 4, 2, 2, 4, 4, 4, 4])?
    else {
        return None;
    };
    let [name, extra, comment, _, mut offset] = fields.numbers([2, 2, 2, 8, 4])?;
    let name = String::from_utf8_lossy(fields.bytes(name)?).into_owned();
    let mut extra = Fields(fields.bytes(extra)?);
    fields.bytes(comment)?;
    while let Some([tag, length]) = extra.numbers([2, 2]) {
        let mut wide = Fields(extra.bytes(length)?);
        for narrow in [&mut size, &mut packed_size, &mut offset] {
            if tag == WIDE_FIELD && *narrow == ELSEWHERE {
                [*narrow] = wide.numbers([8])?;
            }
        }
    }
    Some(Entry { name, size, packed_size, offset, flags, method, checksum })
}

/// Lets `parse` read an entry's unpacked bytes, and then checks them.
pub fn read<R>(
    file: &mut File,
    entry: &Entry,
    parse: impl FnOnce(&mut dyn Read) -> Result<R>,
) -> Result<R> {
    let &Entry { size, packed_size, offset, flags, method, .. } = entry;
    let ratio = match (method, flags & ENCRYPTED) {
        (STORED, 0) => 1,
        (DEFLATED, 0) => MAX_RATIO,
        _ => {
            return Err(malformed("it is encrypted, or compressed by a method other than deflate"));
        }
    };
    let header = read_at(file, offset, 30)?.and_then(|it| Fields(&it).numbers([4, 22, 2, 2]));
    let Some([LOCAL, _, name, extra]) = header else {
        return Err(malformed("the archive's directory leads to no entry"));
    };
    let start = file.seek(SeekFrom::Start(offset + 30 + name + extra)).map_err(unreadable)?;
    let left = file.metadata().map_err(unreadable)?.len().saturating_sub(start);
    if packed_size > left || size > packed_size.saturating_mul(ratio) {
        let held = packed_size.min(left);
        return Err(malformed(format!(
            "the archive promises {size} bytes, which {held} cannot hold"
        )));
    }
    let packed = file.take(packed_size);
    let unpacked: Box<dyn Read> =
        if method == STORED { Box::new(packed) } else { Box::new(DeflateDecoder::new(packed)) };
    let mut source = CrcReader::new(unpacked.take(size));
    let parsed = parse(&mut source)?;
    io::copy(&mut source, &mut io::sink()).map_err(unreadable)?;
    if u64::from(source.crc().sum()) != entry.checksum {
        return Err(malformed("the file is damaged: its checksum is wrong"));
    }
    Ok(parsed)
}

/// Counts the bytes that pass.
struct Counted<W>(W, u64);

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&written| self.1 += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Appends an entry that holds what `write` writes.
pub fn append(
    file: &mut (impl Write + Seek),
    name: String,
    compresses: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Entry> {
    let (offset, method) = (file.stream_position()?, if compresses { DEFLATED } else { STORED });
    let mut entry =
        Entry { name, size: 0, packed_size: 0, offset, flags: UTF8_NAME, method, checksum: 0 };
    file.write_all(&entry.local_header())?;
    let start = file.stream_position()?;
    let fill = |packer: &mut dyn Write| {
        let mut sink = Counted(CrcWriter::new(packer), 0);
        write(&mut sink).map(|()| (sink.1, u64::from(sink.0.crc().sum())))
    };
    (entry.size, entry.checksum) = if compresses {
        let mut packer = DeflateEncoder::new(&mut *file, Compression::default());
        fill(&mut packer).and_then(|totals| packer.finish().map(|_| totals))?
    } else {
        fill(file)?
    };
    entry.packed_size = file.stream_position()? - start;
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(&entry.local_header())?;
    file.seek(SeekFrom::End(0)).map(|_| entry)
}

/// Writes the directory. Every size is in its 64-bit form, so that one path serves all archives.
pub fn finish(file: &mut (impl Write + Seek), entries: &[Entry]) -> io::Result<()> {
    let offset = file.stream_position()?;
    entries.iter().try_for_each(|entry| file.write_all(&entry.central_header()))?;
    let (end, count) = (file.stream_position()?, entries.len() as u64);
    let size = end - offset;
    // NumPy knows an archive by its first bytes, and an empty one must start with the last record.
    if count > 0 {
        file.write_all(&record(&[
            (4, WIDE_END),
            (8, 44),
            (2, WIDE_VERSION),
            (2, WIDE_VERSION),
            (8, 0),
        ]))?;
        file.write_all(&record(&[(8, count), (8, count), (8, size), (8, offset)]))?;
        file.write_all(&record(&[(4, WIDE_LOCATOR), (4, 0), (8, end), (4, 1)]))?;
    }
    let (count, size, offset) = (count.min(0xffff), size.min(ELSEWHERE), offset.min(ELSEWHERE));
    file.write_all(&record(&[
        (4, END),
        (4, 0),
        (2, count),
        (2, count),
        (4, size),
        (4, offset),
        (2, 0),
    ]))
}

impl Entry {
    fn local_header(&self) -> Vec<u8> {
        let extra = record(&[(2, WIDE_FIELD), (2, 16), (8, self.size), (8, self.packed_size)]);
        [record(&[(4, LOCAL)]), self.shared_fields(&extra), self.name.clone().into(), extra]
            .concat()
    }

    fn central_header(&self) -> Vec<u8> {
        let Self { size, packed_size, offset, .. } = *self;
        let extra = record(&[(2, WIDE_FIELD), (2, 24), (8, size), (8, packed_size), (8, offset)]);
        let start = record(&[(4, CENTRAL), (2, WIDE_VERSION)]);
        let place = record(&[(2, 0), (8, 0), (4, ELSEWHERE)]);
        [start, self.shared_fields(&extra), place, self.name.clone().into(), extra].concat()
    }

    fn shared_fields(&self, extra: &[u8]) -> Vec<u8> {
        /// The first of January 1980, so that equal arrays give equal files.
        const TIME: u64 = 0x21 << 16;
        let how = record(&[(2, WIDE_VERSION), (2, self.flags), (2, self.method), (4, TIME)]);
        let sizes = record(&[(4, self.checksum), (4, ELSEWHERE), (4, ELSEWHERE)]);
        [how, sizes, record(&[(2, self.name.len() as u64), (2, extra.len() as u64)])].concat()
    }
}
