//! Reads numbers with a decimal point or a decimal comma, and with or without grouped thousands.

use std::collections::HashMap;

use super::cell;

/// Whole numbers below this are exact in `f64`.
pub const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The character before the fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }
}

/// What a cell tells about the decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Not a number with either mark.
    Word,
    /// The same number with both, as `12`.
    Plain,
    /// A number with this mark alone, as `1.5`.
    Needs(Mark),
    /// One number with each, as `1.234`.
    Ambiguous,
}

/// Classifies a cell by the marks that make it a number.
pub fn spelling(cell: &[u8]) -> Spelling {
    match (parse(cell, Mark::Point), parse(cell, Mark::Comma)) {
        (None, None) => Spelling::Word,
        (Some(_), None) => Spelling::Needs(Mark::Point),
        (None, Some(_)) => Spelling::Needs(Mark::Comma),
        (point, comma) if point == comma => Spelling::Plain,
        _ => Spelling::Ambiguous,
    }
}

/// Whether the cell is a number with either mark.
pub fn is_number(cell: &[u8]) -> bool {
    parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma)).is_some()
}

/// Whether the cell is a number in a form that is not read: `$5`, `5%`, `(5)`, `5-` or `5 kg`.
pub fn is_decorated(cell: &[u8]) -> bool {
    let text = cell::text(cell);
    let is_unit = |unit: &str| !unit.contains(|c: char| c.is_ascii_digit() || c == ' ');
    let bare = text.rsplit_once(' ').filter(|(_, unit)| is_unit(unit)).map_or(&*text, |cut| cut.0);
    is_number(bare.trim_matches(|c| "$€£¥%()- ".contains(c)).as_bytes())
}

/// Whether the cell holds a fraction or a decorated number, whatever else it holds: `1.5x`, `$5`.
pub fn is_spoilt_number(cell: &[u8]) -> bool {
    let is_fraction = |it: &[u8]| matches!(it, [b'0'..=b'9', b'.' | b',', b'0'..=b'9']);
    has_digits_first(cell) && (cell.windows(3).any(is_fraction) || is_decorated(cell))
}

/// Whether the cell starts as a number, and has too few letters for a word: `15x`, but not `2020_sales`.
pub fn is_nearly_number(cell: &[u8]) -> bool {
    const SHORTEST_WORD: usize = 4;
    let letters = cell::text(cell).chars().filter(|c| c.is_alphabetic()).count();
    has_digits_first(cell) && letters < SHORTEST_WORD
}

/// Whether the cell has a digit before any letter.
fn has_digits_first(cell: &[u8]) -> bool {
    cell::text(cell).chars().find(|c| c.is_alphanumeric()).is_some_and(|c| c.is_ascii_digit())
}

/// Whether two different whole numbers have been given one value, as long account numbers are.
pub fn are_rounded_together<'a>(cells: impl Iterator<Item = (&'a [u8], Option<f64>)>) -> bool {
    let mut seen = HashMap::new();
    let mut long = cells.filter_map(|(cell, value)| {
        let value = value.filter(|value| value.abs() >= EXACT)?;
        let digits = str::from_utf8(cell).ok()?.trim_start_matches(['+', '-', '0']);
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some((value.to_bits(), digits))
    });
    long.any(|(value, digits)| *seen.entry(value).or_insert(digits) != digits)
}

/// The cell's value, correctly rounded. It is never NaN.
#[inline]
pub fn parse(cell: &[u8], mark: Mark) -> Option<f64> {
    parse_short(cell, mark.byte()).or_else(|| parse_any(cell, mark))
}

/// Up to 15 digits and a power of ten are both exact in `f64`, so one division rounds correctly.
#[inline]
fn parse_short(cell: &[u8], mark: u8) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let negative = *cell.first()? == b'-';
    let digits = &cell[usize::from(negative)..];
    if digits.len() > 15 {
        return None;
    }
    let (mut whole, mut decimals) = (0i64, None);
    for (at, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() {
            whole = whole * 10 + i64::from(byte - b'0');
        } else if byte == mark && decimals.is_none() {
            decimals = Some(digits.len() - at - 1);
        } else {
            return None;
        }
    }
    let value = whole as f64 / POWERS[decimals.unwrap_or(0)];
    let signed = f64::from_bits(value.to_bits() | u64::from(negative) << 63);
    (digits.len() > usize::from(decimals.is_some())).then_some(signed)
}

fn parse_any(cell: &[u8], mark: Mark) -> Option<f64> {
    let standard = |text: &str| text.parse().ok().filter(|value: &f64| !value.is_nan());
    if mark == Mark::Point
        && let Some(value) = str::from_utf8(cell).ok().and_then(standard)
    {
        return Some(value);
    }
    if cell.first()?.is_ascii_alphabetic() && !cell[0].eq_ignore_ascii_case(&b'i') {
        return None;
    }
    let text = cell::text(cell).replace('−', "-");
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let sign = &text[..text.len() - unsigned.len()];
    let number = match unsigned.split_once(char::from(mark.byte())) {
        Some((whole, fraction)) => format!("{sign}{}.{fraction}", ungroup(whole)?),
        None => format!("{sign}{}", ungroup(unsigned)?),
    };
    standard(&number)
}

/// Removes the marks between groups of three digits, or fails if they stand anywhere else.
fn ungroup(whole: &str) -> Option<String> {
    let Some(mark) = whole.chars().find(|&c| ".,' ".contains(c)) else {
        return Some(whole.to_owned());
    };
    let valid = whole.split(mark).enumerate().all(|(at, group)| {
        let first = at == 0 && (1..=3).contains(&group.len()) && !group.starts_with('0');
        (first || at > 0 && group.len() == 3) && group.bytes().all(|byte| byte.is_ascii_digit())
    });
    valid.then(|| whole.replace(mark, ""))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn marks_and_groups() {
        for (cell, point, comma) in [
            ("1,234.5", Some(1234.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("1'234'567", Some(1234567.0), Some(1234567.0)),
            ("-1,234", Some(-1234.0), Some(-1.234)),
            ("0,234", None, Some(0.234)),
            ("−2,5e3", None, Some(-2500.0)),
            ("-inf", Some(f64::NEG_INFINITY), Some(f64::NEG_INFINITY)),
            ("1,23,4", None, None),
            ("10.0.0.1", None, None),
            ("nan", None, None),
            ("-", None, None),
            (".", None, None),
        ] {
            assert_eq!(parse(cell.as_bytes(), Mark::Point), point, "{cell}");
            assert_eq!(parse(cell.as_bytes(), Mark::Comma), comma, "{cell}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn rounds_as_the_standard_library_does(cell in "-?[0-9]{0,11}\\.?[0-9]{0,11}(e-?[0-9])?") {
            let expected = cell.parse().ok().map(f64::to_bits);
            prop_assert_eq!(parse(cell.as_bytes(), Mark::Point).map(f64::to_bits), expected);
            let comma = cell.replace('.', ",");
            prop_assert_eq!(parse(comma.as_bytes(), Mark::Comma).map(f64::to_bits), expected);
        }
    }
}
