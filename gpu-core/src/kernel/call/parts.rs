//! The numbers in an element whose type is known only at run time, for comparing results.

use half::{bf16, f16};

use crate::element::{ElementType, Kind};

/// One number in an element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Whole(i128),
    /// With the relative difference that rounding may explain.
    Real(f64, f64),
}

pub(crate) fn show(parts: &[Part]) -> String {
    let show = |part: &Part| match part {
        Part::Whole(value) => value.to_string(),
        Part::Real(value, _) => value.to_string(),
    };
    let list = parts.iter().map(show).collect::<Vec<_>>().join(", ");
    if parts.len() == 1 { list } else { format!("{{{list}}}") }
}

pub(crate) fn parts(element: &ElementType, bytes: &[u8]) -> Vec<Part> {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let real = |bytes: &[u8]| match bytes.len() {
        2 if element.name == "f16" => Part::Real(f16::from_bits(bits(bytes) as u16).into(), 1e-2),
        2 => Part::Real(bf16::from_bits(bits(bytes) as u16).into(), 5e-2),
        4 => Part::Real(f32::from_bits(bits(bytes) as u32).into(), 1e-4),
        // A double may have been computed from floats.
        _ => Part::Real(f64::from_bits(bits(bytes)), 1e-4),
    };
    let bytes = &bytes[..element.size];
    match element.kind {
        Kind::Bool => vec![Part::Whole((bytes[0] != 0).into())],
        Kind::Unsigned => vec![Part::Whole(bits(bytes).into())],
        Kind::Signed => {
            let unused = 128 - 8 * bytes.len();
            vec![Part::Whole(i128::from(bits(bytes)) << unused >> unused)]
        }
        Kind::Float => vec![real(bytes)],
        Kind::Complex => bytes.chunks(bytes.len() / 2).map(real).collect(),
        Kind::Struct(fields) => {
            let items = fields.iter().flat_map(|field| {
                (0..field.lengths.iter().product())
                    .map(move |item| (field.element, field.offset + item * field.element.size))
            });
            items.flat_map(|(element, offset)| parts(element, &bytes[offset..])).collect()
        }
    }
}
