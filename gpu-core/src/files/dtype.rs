//! Maps NumPy's description of an element to one of our types, and back.

use std::fmt::Write;

use super::literal::Literal;
use crate::element::{ElementType, Kind};

/// NumPy's mark for this machine's byte order.
const NATIVE: char = if cfg!(target_endian = "little") { '<' } else { '>' };

/// How the bytes of an element in a file become those of one in memory.
#[derive(Debug, Default)]
pub struct Decoding {
    /// The size of an element in the file.
    pub size: usize,
    runs: Vec<Run>,
}

/// Adjacent numbers of one kind.
#[derive(Debug)]
struct Run {
    from: usize,
    to: usize,
    bytes: usize,
    repair: Repair,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Repair {
    None,
    /// Reverse the bytes of each word of this size.
    Swap(usize),
    /// Make each byte 0 or 1.
    Truth,
}

impl Decoding {
    /// Gives `None` unless `described` has the numbers of `element`, under the same names.
    pub fn new(described: &Literal, element: &ElementType) -> Option<Self> {
        let mut decoding = Self::default();
        decoding.add(described, element, 0, 1).map(|()| decoding)
    }

    /// Appends the runs of `count` elements, which start at `to` in memory.
    fn add(
        &mut self,
        described: &Literal,
        element: &ElementType,
        to: usize,
        count: usize,
    ) -> Option<()> {
        let (items, fields) = match (described, &element.kind) {
            (Literal::Items(items), Kind::Struct(fields)) => (items, fields),
            (Literal::Text(text), _) => return self.add_numbers(text, element, to, count),
            _ => return None,
        };
        for start in (0..count).map(|at| to + at * element.size) {
            let mut fields = fields.iter();
            for item in items {
                let Literal::Items(parts) = item else { return None };
                match &parts[..] {
                    [Literal::Text(name), Literal::Text(padding)] if name.is_empty() => {
                        let bytes: u16 = padding.strip_prefix("|V")?.parse().ok()?;
                        self.size += usize::from(bytes);
                    }
                    [Literal::Text(name), inner, shape @ ..] => {
                        let lengths = shape.first().map_or(Some(Vec::new()), Literal::shape)?;
                        let field =
                            fields.next().filter(|it| it.name == name && it.lengths == lengths)?;
                        self.add(
                            inner,
                            field.element,
                            start + field.offset,
                            lengths.iter().product(),
                        )?;
                    }
                    _ => return None,
                }
            }
            fields.next().is_none().then_some(())?;
        }
        Some(())
    }

    fn add_numbers(
        &mut self,
        text: &str,
        element: &ElementType,
        to: usize,
        count: usize,
    ) -> Option<()> {
        (text.trim_start_matches(['<', '>', '|', '=']) == code(element)?).then_some(())?;
        let is_foreign = text.starts_with(['<', '>']) && !text.starts_with(NATIVE);
        let repair = match element.kind {
            Kind::Bool => Repair::Truth,
            Kind::Complex if is_foreign => Repair::Swap(element.size / 2),
            _ if is_foreign => Repair::Swap(element.size),
            _ => Repair::None,
        };
        let bytes = count * element.size;
        self.runs.push(Run { from: self.size, to, bytes, repair });
        self.size += bytes;
        Some(())
    }

    /// Converts the elements in `stored` to valid ones of `size` bytes, whose padding is left alone.
    pub fn decode(&self, stored: &[u8], decoded: &mut [u8], size: usize) {
        let copy = |from: &[u8], to: &mut [u8], repair| {
            to.copy_from_slice(from);
            match repair {
                Repair::None => {}
                Repair::Swap(word) => to.chunks_exact_mut(word).for_each(<[u8]>::reverse),
                Repair::Truth => to.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0)),
            }
        };
        if let [only] = &self.runs[..]
            && only.bytes == size
            && self.size == size
        {
            return copy(stored, decoded, only.repair);
        }
        for (stored, decoded) in stored.chunks_exact(self.size).zip(decoded.chunks_exact_mut(size))
        {
            for &Run { from, to, bytes, repair } in &self.runs {
                copy(&stored[from..][..bytes], &mut decoded[to..][..bytes], repair);
            }
        }
    }

    /// The bytes of an element in memory that are no padding.
    pub fn filled(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.runs.iter().map(|run| run.to..run.to + run.bytes)
    }
}

/// NumPy's code for a type that is no struct, without the byte order.
fn code(element: &ElementType) -> Option<String> {
    let letter = match element.kind {
        // NumPy has no such type, and its extensions save one as opaque bytes.
        Kind::Float if element.name == "bf16" => 'V',
        Kind::Bool => 'b',
        Kind::Signed => 'i',
        Kind::Unsigned => 'u',
        Kind::Float => 'f',
        Kind::Complex => 'c',
        Kind::Struct(_) => return None,
    };
    Some(format!("{letter}{}", element.size))
}

/// The literal by which NumPy describes `element`, as it lies in memory.
pub fn description(element: &ElementType) -> String {
    let Kind::Struct(fields) = element.kind else {
        let order = if element.size == 1 { '|' } else { NATIVE };
        return format!("'{order}{}'", code(element).unwrap_or_default());
    };
    let (mut items, mut end) = (Vec::new(), 0);
    let padding = |bytes| (bytes > 0).then(|| format!("('', '|V{bytes}')"));
    for field in fields {
        items.extend(padding(field.offset - end));
        let shape = match field.lengths {
            [] => String::new(),
            lengths => format!(", {}", tuple(lengths)),
        };
        items.push(format!("('{}', {}{shape})", field.name, description(field.element)));
        end = field.offset + field.element.size * field.lengths.iter().product::<usize>();
    }
    items.extend(padding(element.size - end));
    format!("[{}]", items.join(", "))
}

/// A shape as Python writes it.
pub fn tuple(shape: &[usize]) -> String {
    let mut text = String::new();
    for (at, extent) in shape.iter().enumerate() {
        let _ = write!(text, "{}{extent}", if at > 0 { ", " } else { "" });
    }
    format!("({text}{})", if shape.len() == 1 { "," } else { "" })
}

/// Says what a file holds in place of the type that was asked for, and what to do.
pub fn mismatch(described: &Literal, asked: &ElementType) -> String {
    let (held, advice) = match described {
        Literal::Text(text) => match (rust_name(text), &asked.kind) {
            (Some(name), Kind::Struct(_)) => (name, "load its own type"),
            (Some(name), _) => (name, "load its own type, then `.cast()`"),
            (None, _) => (
                format!(
                    "NumPy's `{:.40}`, which is no element type",
                    text.escape_debug().to_string()
                ),
                "convert it to numbers in NumPy, and save it again",
            ),
        },
        _ => (
            "structs with other fields".to_owned(),
            "load a struct with the file's fields, or save each field apart in NumPy",
        ),
    };
    format!("it holds {held}, and {} was asked for; {advice}", asked.name)
}

/// What NumPy's code is called in Rust, if it has a name there.
fn rust_name(text: &str) -> Option<String> {
    let (letter, size) = text.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
    match (letter, size.parse::<usize>().ok()?) {
        ("b", 1) => Some("bool".to_owned()),
        ("V", 2) => Some("bf16".to_owned()),
        ("i" | "u" | "f", size @ (1 | 2 | 4 | 8)) => Some(format!("{letter}{}", 8 * size)),
        ("c", size @ (8 | 16)) => Some(format!("Complex<f{}>", 4 * size)),
        _ => None,
    }
}
