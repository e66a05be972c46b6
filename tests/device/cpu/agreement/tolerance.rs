//! How near two devices' answers must be.

use super::values::Format;

/// Any NaN equals any other. Two zeros must have one sign.
#[derive(Clone, Copy)]
pub enum Tolerance {
    /// Units in the last place. For a complex number, they are those of its larger part.
    Places(u64),
    /// A share of the answer, or of 1 if that is more: one for floats and one for doubles.
    Share(f64, f64),
}

/// The floats that an answer of the type `letter` holds.
pub fn parts(letter: char, narrow: Format, bits: u64) -> Vec<(Format, u64)> {
    let (format, count) = match letter {
        'f' => (Format::Single, 1),
        'c' => (Format::Single, 2),
        'd' => (Format::Double, 1),
        'h' => (narrow, 1),
        'H' => (narrow, 2),
        _ => return Vec::new(),
    };
    let width = format.width();
    (0..count).map(|at| (format, (bits >> (at * width)) & (!0 >> (64 - width)))).collect()
}

impl Tolerance {
    pub fn parse(word: &str) -> Self {
        match word {
            "fast" => Self::Share(1e-3, 1e-12),
            // What CUDA allows its Bessel functions.
            "loose" => Self::Share(2.2e-6, 5e-12),
            _ => Self::Places(word.parse().unwrap()),
        }
    }

    pub fn accepts(self, letter: char, narrow: Format, found: u64, expected: u64) -> bool {
        if found == expected {
            return true;
        }
        let [found, expected] = [found, expected].map(|bits| parts(letter, narrow, bits));
        let sizes = expected.iter().map(|(format, bits)| format.value(*bits).abs());
        let size = sizes.filter(|size| letter == 'c' && size.is_finite()).fold(0.0, f64::max);
        let is_near = |(&(format, found), &(_, expected)): (&(Format, u64), &(Format, u64))| {
            let [x, y] = [found, expected].map(|bits| format.value(bits));
            if x.is_nan() || y.is_nan() || (x == 0.0 && y == 0.0) {
                return found == expected || (x.is_nan() && y.is_nan());
            }
            match self {
                Self::Share(single, double) => {
                    let share = if format == Format::Double { double } else { single };
                    let size = x.abs().min(y.abs()).clamp(1.0, f64::MAX);
                    x == y || (x - y).abs() <= share * size
                }
                Self::Places(places) => {
                    found.abs_diff(expected) <= places
                        || (x - y).abs() <= places as f64 * f64::from(f32::EPSILON) * size
                }
            }
        };
        !found.is_empty() && found.iter().zip(&expected).all(is_near)
    }
}
