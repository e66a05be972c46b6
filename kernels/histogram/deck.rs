//! Runs the two steps of `partition.cuh`, and holds the scratch memory between them.

use super::edges::Line;
use super::launch::{Binner, Tally};
use super::partition::Partition;
use crate::{Array, Element, Result, raw_kernel};

raw_kernel! {
    /// Takes the `len` values from `first` on. It reads what `tally_bins` would.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("binning.cuh")]
    #[preamble = include_str!("tables.cuh")]
    #[preamble = include_str!("partition.cuh")]
    #[launch_bounds = "1024, 1"]
    unsafe fn deal_keys<T, Weight, Edge, Cell, const RULE: i32, const WEIGHTED: bool>(
        values: &[T], weights: &[Weight], first: u64, len: u32, bins: u32,
        edges: &[Edge], directory: &[Cell], cells: u32, origin: f64, scale: f64, margin: f64,
        keys: &mut [u16], dealt: &mut [Weight], starts: &mut [u16], sizes: &mut [u32],
        tile: u32, tiles: u32, parts: u32, key_bits: u32, copy_bits: u32, alarm: &mut [u64],
    ) {
        r#"
        using namespace histogram;
        auto bin_of = binner<T, RULE>(bins, edges, directory, cells, origin, scale, margin);
        Deck<Weight, false> deck{keys, dealt, starts, sizes, tile, tiles, parts, key_bits};
        deal<WEIGHTED ? 15 : 30, WEIGHTED>(values + first, weights + first, len, bin_of, deck,
                                           copy_bits, alarm);
        "#
    }

    /// Adds to the `bins` totals from `first` on.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("binning.cuh")]
    #[preamble = include_str!("tables.cuh")]
    #[preamble = include_str!("partition.cuh")]
    #[launch_bounds = "1024, 1"]
    unsafe fn gather_keys<Weight, Total>(
        keys: &[u16], dealt: &[Weight], starts: &[u16], sizes: &[u32],
        tile: u32, tiles: u32, parts: u32, key_bits: u32, step: u32,
        totals: &mut [Total], first: u64, bins: u32,
    ) {
        r#"
        using namespace histogram;
        Deck<Weight, true> deck{keys, dealt, starts, sizes, tile, tiles, parts, key_bits};
        gather(deck, bins, step, totals + first);
        "#
    }
}

/// Gives a bundle both steps.
pub(super) fn add_to_bundle<
    T: Element,
    W: Element,
    E: Element,
    C: Element,
    S: Element,
    const RULE: i32,
>(
    weighted: bool,
) -> Result<()> {
    match weighted {
        true => deal_keys::kernel::<T, W, E, C, RULE, true>().add_to_bundle(),
        false => deal_keys::kernel::<T, W, E, C, RULE, false>().add_to_bundle(),
    }?;
    gather_keys::kernel::<W, S>().add_to_bundle()
}

/// Room for the keys and weights of one round.
pub(super) struct Deck<'a, T: Element, W: Element> {
    tally: &'a Tally<'a, T, W>,
    partition: Partition,
    keys: Array<u16>,
    weights: Array<W>,
    starts: Array<u16>,
}

impl<'a, T: Element, W: Element> Deck<'a, T, W> {
    pub fn new(tally: &'a Tally<'a, T, W>, partition: Partition) -> Result<Self> {
        let (device, Partition { tile, round, parts, .. }) = (tally.values.device(), partition);
        // SAFETY: `deal_keys` writes whole tiles, and `gather_keys` reads only those.
        unsafe {
            let keys = Array::uninit(device, round)?;
            let weights = Array::uninit(device, round * usize::from(tally.problem.is_weighted()))?;
            let starts = Array::uninit(device, [round / tile, parts + 1])?;
            Ok(Self { tally, partition, keys, weights, starts })
        }
    }

    /// Adds to `totals`, which has a row of bins for each row.
    pub fn add_to<E: Element, C: Element, S: Element, const RULE: i32>(
        &mut self,
        totals: &mut Array<S>,
        binner: &Binner<E, C, RULE>,
    ) -> Result<()> {
        let (problem, round) = (self.tally.problem, self.partition.round);
        for row in 0..problem.rows {
            for done in (0..problem.len).step_by(round) {
                let len = round.min(problem.len - done);
                let sizes = self.deal(binner, row * problem.len + done, len)?;
                self.gather(&sizes, len, totals, row)?;
            }
        }
        Ok(())
    }

    /// Takes the `len` values from `first` on, and returns the sizes of their parts.
    fn deal<E: Element, C: Element, const RULE: i32>(
        &mut self,
        binner: &Binner<E, C, RULE>,
        first: usize,
        len: usize,
    ) -> Result<Array<u32>> {
        let Tally { values, weights, problem, .. } = *self.tally;
        let Binner { edges, directory, line: Line { origin, scale }, margin } = *binner;
        let Partition { tile, parts, key_bits, copy_bits, deal: launch, .. } = self.partition;
        let kernel = match problem.is_weighted() {
            true => deal_keys::<T, W, E, C, RULE, true>,
            false => deal_keys::<T, W, E, C, RULE, false>,
        };
        let mut part_sizes = Array::zeros(values.device(), parts)?;
        let (keys, dealt, starts) = (&mut self.keys, &mut self.weights, &mut self.starts);
        let (first, sizes) = (first as u64, &mut part_sizes);
        let [len, bins, cells, tile, parts] =
            [len, problem.bins, directory.len() / 2, tile, parts].map(|size| size as u32);
        let (tiles, alarm) = (len.div_ceil(tile), values.device().alarm(self.tally.complaint())?);
        // SAFETY: the values are at most a round of one row, the partition gives the kernel its
        // shared memory, and every bin that a binner returns is in a part.
        unsafe {
            kernel(
                launch, values, weights, first, len, bins, edges, directory, cells, origin, scale,
                margin, keys, dealt, starts, sizes, tile, tiles, parts, key_bits, copy_bits, alarm,
            )
        }?;
        Ok(part_sizes)
    }

    /// Adds the `len` values that were dealt last to a row of `totals`.
    fn gather<S: Element>(
        &self,
        sizes: &Array<u32>,
        len: usize,
        totals: &mut Array<S>,
        row: usize,
    ) -> Result<()> {
        let Self { tally, partition, keys, weights, starts } = self;
        let Partition { tile, parts, key_bits, gather: launch, .. } = *partition;
        let [bins, tile, tiles, parts] =
            [tally.problem.bins, tile, len.div_ceil(tile), parts].map(|size| size as u32);
        let (step, first) = (Partition::step(tiles), row as u64 * u64::from(bins));
        // SAFETY: these tiles have been dealt, the partition gives the table its shared memory, and
        // `totals` has this row.
        unsafe {
            gather_keys(
                launch, keys, weights, starts, sizes, tile, tiles, parts, key_bits, step, totals,
                first, bins,
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;
    use crate::histogram::Rule;
    use crate::histogram::plan::Problem;
    use crate::spread::Machine;

    /// Only huge arrays take several rounds, and only older cards have such small tiles and parts.
    #[test]
    fn rounds_and_small_tiles_give_the_same_totals() -> Result<()> {
        let (rows, len, bins) = (2, 17_001, 30_000);
        let codes = Vec::from_iter((0..rows * len).map(|at| (at * at / 7 % bins) as u32));
        let amounts = Vec::from_iter((0..rows * len).map(|at| (at % 13) as f64));
        let mut expected = vec![0.0; rows * bins];
        for (at, (&code, amount)) in codes.iter().zip(&amounts).enumerate() {
            expected[at / len * bins + code as usize] += amount;
        }
        let machine = Machine { serial: false, multiprocessors: 2, shared_bytes: 48 << 10 };
        let problem = Problem { rows, len, bins, value_bytes: 4, weight_bytes: 8 };
        let chosen = Partition::instead_of(problem.plan(&machine).method, &problem, &machine);
        let partition = chosen.map(|it| Partition { round: 4 * it.tile, ..it }).unwrap();
        assert!(partition.round < len);
        for device in [Device::auto()?, Device::checked()?] {
            let values = &*Array::from_slice(&device, &codes)?;
            let weights = &*Array::from_slice(&device, &amounts)?;
            let (rule, shape) = (&Rule::Integers { complaint: "{}" }, &[rows, bins]);
            let tally = Tally { values, weights, problem, rule, machine, shape };
            let mut totals = Array::<f64>::zeros(&device, [rows, bins])?;
            Deck::new(&tally, partition)?.add_to(&mut totals, &Binner::integers(values))?;
            assert!(totals.to_vec()? == expected, "on {device}");
        }
        Ok(())
    }
}
