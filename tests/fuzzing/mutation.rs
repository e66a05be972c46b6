//! Seeded mutation of sound inputs. The tests of all three crates include this file.

use std::panic::{AssertUnwindSafe, catch_unwind};

const NUMBERS: &str = "0 -1 255 65536 4294967295 4294967296 9223372036854775807 \
                       18446744073709551615 99999999999999999999 1e999";

/// Gives `check` each sample, and then `cases` mutants, which may hold any of `words`.
///
/// `KERNELSMITH_FUZZ_FACTOR` multiplies the number of mutants, for a longer search.
pub fn search<S: AsRef<[u8]>>(samples: &[S], words: &[&str], cases: u64, check: impl Fn(&[u8])) {
    let samples: Vec<&[u8]> = samples.iter().map(AsRef::as_ref).collect();
    let factor = std::env::var("KERNELSMITH_FUZZ_FACTOR").map_or(1, |it| it.parse().unwrap());
    let mut mutator = Mutator { state: 1, samples: &samples, words };
    let mutants = (0..cases * factor).map(|_| mutator.mutant());
    for input in samples.iter().map(|sample| sample.to_vec()).chain(mutants) {
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&input)));
        assert!(outcome.is_ok(), "the input was b\"{}\"", input.escape_ascii());
    }
}

struct Mutator<'a> {
    state: u64,
    samples: &'a [&'a [u8]],
    words: &'a [&'a str],
}

impl Mutator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.state >> 32) * bound as u64) >> 32) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn mutant(&mut self) -> Vec<u8> {
        let mut bytes = self.pick(self.samples).to_vec();
        for _ in 0..self.pick(&[1, 1, 2, 3, 8]) {
            let (start, new) = (self.below(bytes.len() + 1), self.fragment());
            let in_word = |byte: &&u8| byte.is_ascii_alphanumeric();
            let range = match self.below(16) {
                0 => start..bytes.len(),
                1..4 => start..start,
                4..6 => start..start + self.below(24),
                // Binary formats keep their offsets only if the length stays.
                6..10 => start..start + new.len(),
                _ => {
                    let before = bytes[..start].iter().rev().take_while(in_word).count();
                    start - before..start + bytes[start..].iter().take_while(in_word).count()
                }
            };
            bytes.splice(range.start..range.end.min(bytes.len()), new);
        }
        bytes
    }

    fn fragment(&mut self) -> Vec<u8> {
        match self.below(12) {
            0 => Vec::new(),
            1 => vec![self.below(256) as u8],
            2 => vec![self.pick(&[0, 0x7f, 0xff]); self.pick(&[1, 2, 4, 8])],
            3 => self.pick(&NUMBERS.split(' ').collect::<Vec<_>>()).into(),
            4 => self.pick(&["é", "€", "\u{a0}", "\u{feff}", "\u{2028}", "\r\n", "\n"]).into(),
            5 | 6 => {
                let sample = self.pick(self.samples);
                let rest = &sample[self.below(sample.len())..];
                rest[..rest.len().min(self.below(40))].to_vec()
            }
            7 => self.pick(self.words).repeat(self.below(12)).into(),
            _ => self.pick(self.words).into(),
        }
    }
}
