//! Sizes the tiles of the radix sort.

use super::radix::DIGITS;
use crate::algorithms::spread::Machine;

/// While one block waits for earlier tiles, the other keeps the multiprocessor busy.
const RESIDENT_BLOCKS: usize = 2;

/// The threads of a block, and the keys of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tile(pub usize, pub usize);

/// Largest first, each with the most bytes of a key and its position that registers have room for.
const CHOICES: [(Tile, usize); 6] = [
    (Tile(384, 32), 4),
    (Tile(384, 24), 8),
    (Tile(384, 16), 16),
    (Tile(256, 16), 16),
    (Tile(256, 8), 16),
    (Tile::SMALLEST, 16),
];

impl Tile {
    pub const SERIAL: Self = Self(1, 65_536);
    const SMALLEST: Self = Self(256, 4);

    /// The largest that leaves room for enough blocks, because the keys of one digit are then written
    /// in longer runs. A key and its position, if it carries one, take `staged_bytes`.
    pub fn new(staged_bytes: usize, count_bytes: usize, machine: &Machine) -> Self {
        if machine.serial {
            return Self::SERIAL;
        }
        let fits = |&(tile, widest): &(Self, usize)| {
            let bytes = tile.keys() * staged_bytes + tile.table_bytes(count_bytes);
            staged_bytes <= widest && machine.resident(RESIDENT_BLOCKS, bytes) == RESIDENT_BLOCKS
        };
        CHOICES.into_iter().find(fits).map_or(Self::SMALLEST, |(tile, _)| tile)
    }

    pub fn keys(self) -> usize {
        self.0 * self.1
    }

    /// The shared memory that `move_tile` declares, rounded up.
    pub fn table_bytes(self, count_bytes: usize) -> usize {
        DIGITS * (4 * self.0 / 32 + count_bytes) + 256
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_blocks_fit_on_every_card() {
        // In KiB: a block's limit, a multiprocessor's memory, and what the driver takes for a block.
        let (p100, t4, v100, rtx, a100, h100) =
            ([48, 64, 0], [64, 64, 0], [96, 96, 0], [99, 100, 1], [163, 164, 1], [227, 228, 1]);
        for [limit, memory, reserved] in [p100, t4, v100, rtx, a100, h100] {
            let machine = Machine { shared_bytes: limit << 10, ..Machine::H100 };
            for (key, count, indexed) in [1, 2, 4, 8]
                .into_iter()
                .flat_map(|key| [(key, 4, 0), (key, 4, 1), (key, 8, 0), (key, 8, 1)])
            {
                let staged = key + indexed * count;
                let tile = Tile::new(staged, count, &machine);
                let bytes = tile.keys() * staged + tile.table_bytes(count);
                assert!(bytes <= limit << 10, "{tile:?} for {staged} bytes in {limit} KiB");
                assert!(2 * (bytes + (reserved << 10)) <= memory << 10, "{tile:?} in {memory} KiB");
            }
        }
        let of_floats = |kibibytes: usize| {
            Tile::new(4, 4, &Machine { shared_bytes: kibibytes << 10, ..Machine::H100 })
        };
        assert_eq!([64, 99, 227].map(of_floats), [Tile(256, 16), Tile(384, 16), Tile(384, 32)]);
    }
}
