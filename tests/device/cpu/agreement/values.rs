//! The arguments that the built-ins get, as bits.

use half::{bf16, f16};

/// How many values each type has. The first `EDGES` meet each other in every pair.
pub const VALUES: usize = 64;
const EDGES: usize = 16;
/// How many more choices a function of several arguments gets, so that it fills whole blocks.
const MIXED: usize = 128;

/// A binary floating-point format.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Half,
    Bfloat,
    Single,
    Double,
}

impl Format {
    pub fn width(self) -> u32 {
        match self {
            Self::Half | Self::Bfloat => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    pub fn bits(self, x: f64) -> u64 {
        match self {
            Self::Half => f16::from_f32(x as f32).to_bits().into(),
            Self::Bfloat => bf16::from_f32(x as f32).to_bits().into(),
            Self::Single => (x as f32).to_bits().into(),
            Self::Double => x.to_bits(),
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Bfloat => bf16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    fn special(self, at: usize) -> u64 {
        let (sign, infinity) = (self.bits(-0.0), self.bits(f64::INFINITY));
        let (largest, least_normal) = (infinity - 1, 1 << infinity.trailing_zeros());
        let (one, half) = (self.bits(1.0), self.bits(0.5));
        let nan = infinity | (least_normal / 2);
        let signed = [0, infinity, one, largest, 1].map(|bits| [bits, sign | bits]);
        let edges = [nan, least_normal, half, self.bits(-2.0), self.bits(3.0), self.bits(-0.3)];
        let beside =
            [sign | nan, least_normal - 1, sign | least_normal, one - 1, one + 1, half - 1];
        let ordinary = [
            -0.5, 1.5, -1.5, 2.0, 2.5, -2.5, -3.0, 0.1, 0.75, 1.9, 7.3, -7.3, 10.0, 26.5, 35.1,
            -88.5, 88.5, 100.0, -100.0, 200.5, 709.5, -740.0, 1e-3, -1e-5, 3e-8, 1e-20, 32767.5,
            -32769.0, 65519.0, 65520.0, 1e10, -1e10, 1e30, 1e38, 1e-38, 1e300,
        ];
        let limits = [31, 32, 63, 64].map(|power| 2f64.powi(power));
        let numbers = ordinary.into_iter().chain(limits).chain([-limits[0], -limits[2]]);
        let bits = signed.into_iter().flatten().chain(edges).chain(beside);
        bits.chain(numbers.map(|x| self.bits(x))).nth(at).unwrap()
    }
}

fn integer(width: u32, at: usize) -> u64 {
    let top = 1 << (width - 1);
    let edges = [0, 1, !0, top, top - 1, 2, 31, 32, 33, -7i64 as u64];
    let parts = [0x8080_8080, 0x7f7f_7f7f, 0x00ff_ff00, 0x8000_7fff, 0x7fff_8000, 0xfedc_3a98];
    // Ties and their neighbours, for each width of mantissa.
    let ties = [8, 11, 24, 53].into_iter().flat_map(|digits| {
        let high = (top >> 1) | (top >> 1).checked_shr(digits).unwrap_or(0);
        [(1 << digits) + 1, (1 << digits) + 3, high, high + 1, (high + 1).wrapping_neg()]
    });
    let small =
        [64, 127, 128, 1000, 2100, 65519, 65520, -149, -1074, -65520].map(|it: i64| it as u64);
    let listed = edges.into_iter().chain(parts).chain(ties).chain(small).nth(at);
    listed.unwrap_or(scramble(at as u64)) & (!0 >> (64 - width))
}

fn scramble(x: u64) -> u64 {
    let x = (x + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (x ^ (x >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(29)
}

fn value(letter: char, narrow: Format, at: usize) -> u64 {
    match letter {
        'f' => Format::Single.special(at),
        'd' => Format::Double.special(at),
        'h' => narrow.special(at),
        'H' => narrow.special(at) | (narrow.special(at ^ 5) << 16),
        's' => integer(16, at),
        'i' | 'u' => integer(32, at),
        'l' | 'q' => integer(64, at),
        'k' => (at as i32 % 16 - 5) as u32 as u64,
        _ => panic!("no type has the letter {letter}"),
    }
}

/// Every choice of arguments for a call whose parameters have the types `letters`.
pub fn arguments(letters: &[char], narrow: Format) -> Vec<Vec<u64>> {
    let count = if letters.len() < 2 { VALUES } else { EDGES * EDGES + MIXED };
    let position = |choice: usize, parameter: usize| match parameter {
        0 if letters.len() == 1 => choice,
        0 if choice < EDGES * EDGES => choice / EDGES,
        1 if choice < EDGES * EDGES => choice % EDGES,
        _ if choice < EDGES * EDGES => scramble((4 * choice + parameter) as u64) as usize % EDGES,
        _ => scramble((4 * choice + parameter) as u64) as usize % VALUES,
    };
    let table = |&letter: &char| (0..VALUES).map(|at| value(letter, narrow, at)).collect();
    let tables: Vec<Vec<u64>> = letters.iter().map(table).collect();
    let choose =
        |choice| tables.iter().enumerate().map(|(at, table)| table[position(choice, at)]).collect();
    (0..count).map(choose).collect()
}
