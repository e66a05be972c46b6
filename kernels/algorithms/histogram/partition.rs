//! Sizes the two steps of `partition.cuh`, for more bins than shared memory holds.

use super::plan::{Method, Plan, Problem, Table};
use crate::Launch;
use crate::algorithms::spread::Machine;

/// The most memory that the keys and weights of one round take, give or take a tile.
const SCRATCH_BYTES: usize = 512 << 20;
/// With fewer keys in a tile for each part, most of what `gather` reads is other parts' keys.
const SHORTEST_RUN: usize = 7;
/// Reading the values this often is still faster than a partition.
const FAST_SLICES: usize = 3;
/// With fewer parts than this, their runs are long enough in tiles of half the size.
const FEW_PARTS: usize = 64;
/// With more parts than this, their runs are so short that slower, narrower counters pay.
const MANY_PARTS: usize = 256;
/// Keeps the product of two tiles' numbers within 32 bits.
const MAX_TILES: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    /// The values that a block orders at a time.
    pub tile: usize,
    /// The values that are split before they are gathered: a whole number of tiles.
    pub round: usize,
    pub parts: usize,
    pub key_bits: u32,
    pub copy_bits: u32,
    /// The table in which `gather` counts a part.
    pub table: Table,
    /// The blocks of `multisplit` in each multiprocessor.
    pub resident: usize,
    pub multisplit: Launch,
    pub gather: Launch,
}

impl Partition {
    /// The partition, if it is faster than `plan`.
    pub fn instead_of(plan: &Plan, problem: &Problem, machine: &Machine) -> Option<Self> {
        if machine.serial || (plan.table.method != Method::Cache && plan.slices <= FAST_SLICES) {
            return None;
        }
        // An odd number of warps puts the lanes in different banks when all have the same part.
        let sized = |warps| Self::new(problem, machine, warps);
        let partition = sized(15).filter(|it| it.parts < FEW_PARTS && it.resident > 1);
        let partition = partition.or_else(|| [31, 15, 7].into_iter().find_map(sized))?;
        // With fewer values, the launches and the tables cost more than they save.
        let least = (machine.multiprocessors * 30_000).max(problem.bins / 4);
        (problem.len >= least).then_some(partition)
    }

    /// The partition whose tiles are split by this many warps, if it fits the machine.
    pub fn new(problem: &Problem, machine: &Machine, warps: usize) -> Option<Self> {
        let Problem { len, bins, weight_bytes, .. } = *problem;
        let Machine { multiprocessors, shared_bytes, .. } = *machine;
        let (threads, entry_bytes) = (32 * warps, 2 + weight_bytes);
        let tile = threads * if problem.is_weighted() { 15 } else { 30 };

        let parts = |key_bits: u32| (bins >> key_bits) + 1;
        let costs_bytes = |key_bits: u32| 4 * (parts(key_bits) + 34);
        let widest = |table: &dyn Fn(usize, usize) -> Table| {
            (8..=u16::BITS).rev().find_map(|bits| {
                let room = shared_bytes.checked_sub(costs_bytes(bits))?;
                Some((bits, table(1 << bits, room))).filter(|(_, table)| table.bytes <= room)
            })
        };
        let (key_bits, table) = match problem.is_weighted() {
            true => widest(&Table::sums),
            false => widest(&|bins, _| Table::copies(Method::Copies, bins, 1, 4))
                .filter(|&(bits, _)| bins >> bits <= MANY_PARTS)
                .or_else(|| widest(&|bins, _| Table::halves(bins))),
        }?;
        let gather_bytes = table.bytes + costs_bytes(key_bits);
        let parts = parts(key_bits);

        let multisplit_bytes =
            |bits: u32| tile * entry_bytes + 4 * ((parts << bits) + 2 * parts + 33);
        // Every tile pays for clearing and summing the counters.
        let fits =
            |bits: u32| parts << bits <= 9 * threads && multisplit_bytes(bits) <= shared_bytes;
        // Copies of the counters are worth less than another block.
        let resident_with = |bits: u32| machine.resident(32 / warps, multisplit_bytes(bits));
        let resident = resident_with(0);
        let copy_bits =
            (0..=5).rev().find(|&bits| fits(bits) && resident_with(bits) == resident)?;

        let most = (SCRATCH_BYTES / entry_bytes).div_ceil(tile).min(MAX_TILES);
        let tiles = len.div_ceil(tile);
        let round = tiles.div_ceil(tiles.div_ceil(most)) * tile;
        let multisplit = Launch::new((multiprocessors * resident) as u32, threads as u32);
        (parts * SHORTEST_RUN <= tile).then(|| Self {
            tile,
            round,
            parts,
            key_bits,
            copy_bits,
            table,
            resident,
            multisplit: multisplit.shared_bytes(multisplit_bytes(copy_bits)),
            gather: Launch::new(multiprocessors as u32, 1024).shared_bytes(gather_bytes),
        })
    }

    /// A step that visits each of `tiles` once, and spreads any run of its visits evenly.
    pub fn step(tiles: u32) -> u32 {
        fn common_factor(a: u32, b: u32) -> u32 {
            if b == 0 { a } else { common_factor(b, a % b) }
        }
        let golden = (f64::from(tiles) * 0.618_034) as u32;
        (golden..tiles).find(|&step| common_factor(step, tiles) == 1).unwrap_or(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_card_partitions_many_bins_within_its_memory() {
        for kibibytes in [48, 64, 99, 163, 227] {
            let machine = Machine { shared_bytes: kibibytes << 10, ..Machine::H100 };
            for (bins, weight_bytes) in [(1 << 20, 0), (10_000_000, 0), (500_000, 4), (500_000, 8)]
            {
                let problem = Problem { rows: 1, len: 1 << 33, bins, value_bytes: 4, weight_bytes };
                let found = Partition::instead_of(&problem.plan(&machine), &problem, &machine);
                let Partition { tile, round, parts, key_bits, table, multisplit, .. } =
                    found.unwrap();
                let blocks = multisplit.grid()[0] as usize / machine.multiprocessors;
                assert!(blocks * tile * (2 + weight_bytes) < (kibibytes << 10).max(64 << 10));
                assert!((round - tile) * (2 + weight_bytes) <= SCRATCH_BYTES, "{found:?}");
                assert!(
                    parts << key_bits > bins && table.bytes < machine.shared_bytes,
                    "{found:?}"
                );
            }
        }
    }

    #[test]
    fn every_card_holds_the_threads_that_split_the_values() {
        for machine in Machine::every_gpu() {
            for bins in [400_000, 1 << 20, 10_000_000] {
                let problem =
                    Problem { rows: 1, len: 1 << 30, bins, value_bytes: 4, weight_bytes: 0 };
                let found = Partition::instead_of(&problem.plan(&machine), &problem, &machine);
                let Partition { tile, resident, parts, copy_bits, .. } = found.unwrap();
                let bytes = 2 * tile + 4 * (parts << copy_bits);
                assert_eq!(machine.resident(resident, bytes), resident, "{found:?}");
                // A thread takes 30 values, and 28 warps hide the memory's latency.
                let is_full = resident * tile >= 28 * 32 * 30;
                assert!(is_full || bins > 1 << 20, "{found:?} on {machine:?}");
            }
        }
    }

    #[test]
    fn a_step_visits_every_tile() {
        for tiles in 1..400 {
            let step = Partition::step(tiles);
            let mut visits = Vec::from_iter((0..tiles).map(|tile| tile * step % tiles));
            visits.sort_unstable();
            assert!(visits.into_iter().eq(0..tiles), "{tiles} tiles");
        }
    }
}
