//! The operands on which instructions are tried, and the results that count as the same.

use kernelsmith::{bf16, f16};

use crate::draws::Draws;

/// The bits of the exponent and of the fraction of a type of float, or of each half of it.
fn format(kind: &str) -> Option<(u32, u32)> {
    let formats = [
        ("e4m3", 4, 3),
        ("e5m2", 5, 2),
        ("f16", 5, 10),
        ("bf16", 8, 7),
        ("f32", 8, 23),
        ("tf32", 8, 23),
        ("f64", 11, 52),
    ];
    formats.iter().find(|it| it.0 == kind.trim_end_matches("x2")).map(|it| (it.1, it.2))
}

pub fn bits(kind: &str) -> u32 {
    let single = format(kind).map(|(exponent, fraction)| 1 + exponent + fraction);
    single.map_or_else(
        || kind[1..].parse().unwrap_or(32),
        |bits| bits << u32::from(kind.ends_with("x2")),
    )
}

fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// There are this many special values of each type, and then random ones.
pub const SPECIAL: usize = 24;

/// The special value with this number, or else a random one.
pub fn operand(kind: &str, number: usize, draws: &mut Draws) -> u64 {
    if let Some(half) = kind.strip_suffix("x2") {
        return operand(half, number, draws)
            | operand(half, (number + 7) % (4 * SPECIAL), draws) << bits(half);
    }
    let (random, more, size) = (draws.bits(), draws.bits(), bits(kind));
    let Some((exponent, fraction)) = format(kind) else {
        let top = 1 << (size - 1);
        let special = [0, 1, 2, 3, 31, 32, 33, 127, 128, 255, top - 1, 0x80_0000];
        return ones(size)
            & match kind {
                "n" => random % [8, 34, 70, 256][number % 4],
                "lane" => random % 32,
                "offset" => (random % 11).wrapping_sub(5),
                _ if number < SPECIAL => {
                    special[number / 2] ^ if number.is_multiple_of(2) { 0 } else { u64::MAX }
                }
                _ => {
                    ((random as i64) >> [0, more % 64][number % 2]) as u64
                        >> [0, 64 - size][number / 2 % 2]
                }
            };
    };
    let (unit, infinity) = (1u64 << fraction, ones(exponent) << fraction);
    let one = ones(exponent - 1) << fraction;
    let special = [
        0,
        1,
        unit - 1,
        unit,
        one - unit,
        one,
        one + 1,
        one + unit / 2,
        one + unit + unit / 4,
        infinity - 1,
        infinity,
        infinity + unit / 2,
    ];
    let near_one = |reach: u64| {
        (one + ((more % (2 * reach)) << fraction)).saturating_sub(reach << fraction)
            & ones(size - 1)
    };
    let sign = ((if number < SPECIAL { number as u64 } else { random >> 63 }) % 2) << (size - 1);
    sign | match number % 4 {
        _ if number < SPECIAL => special[number / 2],
        0 => random & ones(size - 1),
        1 => near_one(3) | random & (unit - 1),
        2 => near_one(66) | random & (unit - 1),
        // Few bits are set, so that many results lie halfway.
        _ => near_one(12) | random & (unit - 1) & !0 << ((more >> 32) % u64::from(fraction)),
    }
}

/// PTX leaves the bits of a NaN open, so all count as one.
pub fn canonical(kind: &str, value: u64) -> u64 {
    if let Some(half) = kind.strip_suffix("x2") {
        return canonical(half, value & ones(bits(half)))
            | canonical(half, value >> bits(half)) << bits(half);
    }
    let Some((exponent, fraction)) = format(kind) else { return value };
    let (size, largest) =
        (ones(exponent + fraction), if kind == "e4m3" { 0x7e } else { ones(exponent) << fraction });
    if value & size > largest { size } else { value }
}

/// The number in the low bits.
pub fn real(kind: &str, value: u64) -> f64 {
    match kind.trim_end_matches("x2") {
        "f16" => f16::from_bits(value as u16).into(),
        "bf16" => bf16::from_bits(value as u16).into(),
        "f32" => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value),
    }
}
