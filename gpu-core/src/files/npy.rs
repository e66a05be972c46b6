//! NumPy's format for one array, in versions 1 to 3.

use std::io::{self, Read, Write};
use std::path::Path;

use super::dtype::{Decoding, description, mismatch, tuple};
use super::literal::Literal;
use super::replace::replace;
use super::{about, malformed, open, unreadable};
use crate::array::{Array, ArrayRef, Source};
use crate::device::Device;
use crate::element::Element;
use crate::error::{Error, ErrorKind, Result, ensure_room};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// How much is converted at a time.
const CHUNK_BYTES: usize = 1 << 16;

/// Reads a `.npy` file, in either byte order and in row-major or Fortran order.
///
/// `T` must be the type that the file holds; the error names that type. A struct's fields must
/// have the file's names, types and order, and its padding may differ.
pub fn load_npy<T: Element>(device: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    let path = path.as_ref();
    let load = || {
        let mut file = open(path)?;
        let metadata = file.metadata().map_err(unreadable)?;
        // A pipe's length is unknown.
        read(device, &mut file, if metadata.is_file() { metadata.len() } else { u64::MAX })
    };
    load().map_err(about(path))
}

/// Writes an array or a view as a `.npy` file, in row-major order.
pub fn save_npy<T: Element>(path: impl AsRef<Path>, x: impl Source<T>) -> Result<()> {
    let contents = Contents::of(x.as_array_ref())?;
    replace(path.as_ref(), |writer| contents.write(writer))
}

struct NpyHeader {
    element: Literal,
    is_fortran: bool,
    shape: Vec<usize>,
    /// Where the elements start.
    end: u64,
}

impl NpyHeader {
    fn read(source: &mut dyn Read) -> Result<Self> {
        let mut take = |count: u64| {
            let mut bytes = Vec::new();
            source.take(count).read_to_end(&mut bytes).map_err(unreadable)?;
            match bytes.len() as u64 == count {
                true => Ok(bytes),
                false => Err(malformed("the file ends before the header of a .npy file does")),
            }
        };
        let start = take(8)?;
        let size_bytes = match (start.strip_prefix(MAGIC), start.starts_with(b"PK")) {
            (Some([1, _]), _) => 2,
            (Some([2 | 3, _]), _) => 4,
            (Some(version), _) => {
                let major = version[0];
                return Err(malformed(format!(".npy version {major} is unknown; 1 to 3 are read")));
            }
            (None, true) => return Err(malformed("this is an archive; open it with `Npz::open`")),
            (None, false) => return Err(malformed("this is not a .npy file")),
        };
        let size = take(size_bytes)?.iter().rfold(0, |size, &byte| size << 8 | u64::from(byte));
        if size > MAX_HEADER_BYTES {
            let message =
                format!("the header promises {size} bytes, and the limit is {MAX_HEADER_BYTES}");
            return Err(malformed(message));
        }
        let text = match (take(size)?, start[6]) {
            (bytes, 3) => String::from_utf8_lossy(&bytes).into_owned(),
            (latin, _) => latin.into_iter().map(char::from).collect(),
        };
        Self::parse(&text, 8 + size_bytes + size).ok_or_else(|| {
            let start: String = text.trim_end().chars().take(120).collect();
            malformed(format!("the header is damaged: {start:?}"))
        })
    }

    fn parse(text: &str, end: u64) -> Option<Self> {
        let entries = Literal::parse(text)?;
        let &Literal::Flag(is_fortran) = entries.get("fortran_order")? else { return None };
        let shape = entries.get("shape")?.shape()?;
        Some(Self { element: entries.get("descr")?.clone(), is_fortran, shape, end })
    }
}

/// Reads one array from a source that holds at most `length` bytes.
pub(super) fn read<T: Element>(
    device: &Device,
    source: &mut dyn Read,
    length: u64,
) -> Result<Array<T>> {
    let NpyHeader { element, is_fortran, shape, end } = NpyHeader::read(source)?;
    let Some(decoding) = Decoding::new(&element, T::KS_TYPE).filter(|it| it.size > 0) else {
        return Err(Error::new(ErrorKind::Argument, mismatch(&element, T::KS_TYPE)));
    };
    let held = length.saturating_sub(end);
    let bytes = shape.iter().try_fold(decoding.size, |bytes, &extent| bytes.checked_mul(extent));
    let Some(bytes) = bytes.filter(|&bytes| bytes as u64 <= held) else {
        return Err(malformed(format!(
            "the header promises {shape:?} of {}, and only {held} bytes follow it",
            T::KS_TYPE.name
        )));
    };
    let elements = read_elements(source, &decoding, bytes / decoding.size)?;
    let stored: Vec<usize> = match is_fortran {
        true => shape.iter().rev().copied().collect(),
        false => shape.clone(),
    };
    // An empty array passes the check of its length whatever its other extents are.
    let array =
        Array::<T>::from_slice(device, &elements)?.reshape(stored).map_err(|error| match error
            .kind()
        {
            ErrorKind::OutOfMemory => malformed(format!("the header's shape {shape:?} overflows")),
            _ => error,
        })?;
    if is_fortran { array.t().to_owned() } else { Ok(array) }
}

/// The vector grows as the elements arrive, since a compressed source can overstate its length.
fn read_elements<T: Element>(
    source: &mut dyn Read,
    decoding: &Decoding,
    count: usize,
) -> Result<Vec<T>> {
    let batch = (CHUNK_BYTES / decoding.size).max(1);
    let (mut elements, mut stored) = (Vec::<T>::new(), Vec::new());
    while elements.len() < count {
        let (done, next) = (elements.len(), batch.min(count - elements.len()));
        stored.clear();
        source.take((next * decoding.size) as u64).read_to_end(&mut stored).map_err(unreadable)?;
        if stored.len() < next * decoding.size {
            return Err(unreadable(io::ErrorKind::UnexpectedEof.into()));
        }
        if elements.capacity() < done + next {
            elements.try_reserve_exact(done.max(next).min(count - done)).map_err(|_| {
                Error::new(
                    ErrorKind::OutOfMemory,
                    format!("the host has no room for {count} elements"),
                )
            })?;
        }
        // SAFETY: there is room for `next` more elements, whose bytes are set before a slice refers
        // to them. Any bytes are a valid element but for its `bool`s, which `decode` repairs.
        unsafe {
            let start = elements.as_mut_ptr().add(done);
            start.write_bytes(0, next);
            let decoded = std::slice::from_raw_parts_mut(start.cast(), next * size_of::<T>());
            decoding.decode(&stored, decoded, size_of::<T>());
            elements.set_len(done + next);
        }
    }
    Ok(elements)
}

/// An array on the host, ready to be written.
pub(super) struct Contents<T> {
    shape: Vec<usize>,
    elements: Vec<T>,
}

impl<T: Element> Contents<T> {
    pub fn of(x: &ArrayRef<T>) -> Result<Self> {
        let elements = x.to_vec()?;
        ensure_room(0, "the array's copy")?;
        Ok(Self { shape: x.shape().to_vec(), elements })
    }

    pub fn write(&self, writer: &mut dyn Write) -> io::Result<()> {
        let described = description(T::KS_TYPE);
        write_header(writer, &described, &self.shape)?;
        let layout = Literal::parse(&described).and_then(|it| Decoding::new(&it, T::KS_TYPE));
        let layout = layout.ok_or_else(|| io::Error::other("NumPy cannot describe this struct"))?;
        let size = size_of::<T>();
        if layout.filled().map(|range| range.len()).sum::<usize>() == size {
            let (start, bytes) = (self.elements.as_ptr().cast(), size_of_val(&self.elements[..]));
            // SAFETY: the elements have no padding, so all their bytes are initialised.
            return writer.write_all(unsafe { std::slice::from_raw_parts(start, bytes) });
        }
        let mut padded = vec![0; size];
        self.elements.iter().try_for_each(|element| {
            let start = std::ptr::from_ref(element).cast::<u8>();
            for range in layout.filled() {
                // SAFETY: the range is that of a field of `element`.
                let field =
                    unsafe { std::slice::from_raw_parts(start.add(range.start), range.len()) };
                padded[range].copy_from_slice(field);
            }
            writer.write_all(&padded)
        })
    }
}

/// Uses the oldest version that can hold the header, and pads it as NumPy does.
fn write_header(writer: &mut dyn Write, described: &str, shape: &[usize]) -> io::Result<()> {
    let text =
        format!("{{'descr': {described}, 'fortran_order': False, 'shape': {}, }}", tuple(shape));
    let (version, size_bytes) = match text.len() {
        _ if !text.is_ascii() => (3, 4),
        ..65_000 => (1, 2),
        _ => (2, 4),
    };
    let start = MAGIC.len() + 2 + size_bytes;
    let size = (start + text.len() + 1).next_multiple_of(64) - start;
    writer.write_all(&[MAGIC, &[version, 0][..], &size.to_le_bytes()[..size_bytes]].concat())?;
    writeln!(writer, "{text}{}", " ".repeat(size - text.len() - 1))
}
