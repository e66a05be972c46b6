//! Numbers the distinct cells of a column, with no allocation for a cell that was seen before.

use super::room;
use crate::Result;

/// Distinct cells, in the order of their first appearance.
pub struct Dictionary {
    /// An open-addressed table, at most a quarter full so that the first probe nearly always hits.
    slots: Vec<Slot>,
    entries: Vec<Entry>,
}

/// A distinct cell.
pub struct Entry {
    pub cell: Box<[u8]>,
    /// Where it first appears.
    pub line: u64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Zero in a free slot.
    key: u64,
    code: usize,
}

/// Cells of up to this length are their own key, and need no comparison of bytes.
const SHORT: usize = 7;
const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline]
fn key(cell: &[u8]) -> u64 {
    let word = |at: usize| u64::from_le_bytes(std::array::from_fn(|k| cell[at + k]));
    let half = |at: usize| u64::from(u32::from_le_bytes(std::array::from_fn(|k| cell[at + k])));
    let len = cell.len();
    // The top byte holds the length, and overlapping reads cover the cell without a loop.
    let bits = match len {
        0 => 0,
        1..=3 => u64::from(u32::from_le_bytes([cell[0], cell[len / 2], cell[len - 1], 0])),
        4..=SHORT => half(0) | half(len - 4) << (8 * (len - 4)),
        _ => {
            let mix = |hash: u64, at| (hash.rotate_left(23) ^ word(at)).wrapping_mul(MIX);
            mix((0..len - 8).step_by(8).fold(len as u64, mix), len - 8) >> 8
        }
    };
    bits | (len.min(SHORT + 1) as u64 + 1) << 56
}

impl Dictionary {
    pub fn new() -> Self {
        Self { slots: vec![Slot::default(); 8], entries: Vec::new() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The position of the cell among the entries, where it is added if it is new.
    #[inline]
    pub fn code(&mut self, cell: &[u8], line: u64) -> Result<usize> {
        let key = key(cell);
        let mut at = self.home(key);
        loop {
            let slot = self.slots[at];
            if slot.key == key && (cell.len() <= SHORT || *self.entries[slot.code].cell == *cell) {
                return Ok(slot.code);
            }
            if slot.key == 0 {
                return self.add(key, cell, line);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    fn home(&self, key: u64) -> usize {
        (key.wrapping_mul(MIX) >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    #[cold]
    fn add(&mut self, key: u64, cell: &[u8], line: u64) -> Result<usize> {
        let code = self.entries.len();
        room::reserve(&mut self.entries, 1)?;
        room::ensure(cell.len())?;
        self.entries.push(Entry { cell: cell.into(), line });
        if 4 * self.entries.len() > self.slots.len() {
            let larger = room::collect(std::iter::repeat_n(Slot::default(), 2 * self.slots.len()))?;
            let old = std::mem::replace(&mut self.slots, larger);
            old.into_iter().filter(|slot| slot.key != 0).for_each(|slot| self.place(slot));
        }
        self.place(Slot { key, code });
        Ok(code)
    }

    fn place(&mut self, slot: Slot) {
        let mut at = self.home(slot.key);
        while self.slots[at].key != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = slot;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn equal_cells_and_no_others_share_a_code(
            cells in prop::collection::vec(prop::collection::vec(0u8..2, 0..18), 0..100),
        ) {
            let (mut dictionary, mut seen) = (Dictionary::new(), Vec::new());
            for cell in cells {
                let code = dictionary.code(&cell, 1)?;
                if !seen.contains(&cell) {
                    seen.push(cell.clone());
                }
                prop_assert_eq!(Some(code), seen.iter().position(|other| *other == cell));
            }
        }
    }
}
