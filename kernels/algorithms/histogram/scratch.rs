//! Runs the two steps of `partition.cuh`, and holds the scratch memory between them.

use super::edges::Line;
use super::launch::{Binner, Tally};
use super::partition::Partition;
use super::plan::Method;
use crate::{Array, Element, Result, raw_kernel};

raw_kernel! {
    /// Takes the `len` values from `first` on. It reads what `tally_bins` would.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("binning.cuh")]
    #[preamble = include_str!("tables.cuh")]
    #[preamble = include_str!("partition.cuh")]
    #[launch_bounds = "1024, 1"]
    unsafe fn multisplit_keys<T, Weight, Edge, Cell, const RULE: i32, const WEIGHTED: bool>(
        values: &[T], weights: &[Weight], first: u64, len: u32, bins: u32,
        edges: &[Edge], directory: &[Cell], cells: u32, origin: f64, scale: f64, margin: f64,
        keys: &mut [u16], split_weights: &mut [Weight], starts: &mut [u16], sizes: &mut [u32],
        tile: u32, tiles: u32, parts: u32, key_bits: u32, copy_bits: u32, step: u32,
        alarm: &mut [u64],
    ) {
        r#"
        using namespace histogram;
        auto bin_of = binner<T, RULE>(bins, edges, directory, cells, origin, scale, margin);
        Scratch<Weight, false> scratch{keys, split_weights, starts, sizes, tile, tiles, parts, key_bits};
        multisplit<WEIGHTED ? 15 : 30, WEIGHTED>(values + first, weights + first, len, bin_of,
                                                 scratch, copy_bits, step, alarm);
        "#
    }

    /// Adds to the `bins` totals from `first` on.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("binning.cuh")]
    #[preamble = include_str!("tables.cuh")]
    #[preamble = include_str!("partition.cuh")]
    #[launch_bounds = "1024, 1"]
    unsafe fn gather_keys<Weight, Total, const METHOD: i32>(
        keys: &[u16], split_weights: &[Weight], starts: &[u16], sizes: &[u32],
        tile: u32, tiles: u32, parts: u32, key_bits: u32, slots: u32,
        totals: &mut [Total], first: u64, bins: u32,
    ) {
        r#"
        using namespace histogram;
        Scratch<Weight, true> scratch{keys, split_weights, starts, sizes, tile, tiles, parts, key_bits};
        gather<METHOD>(scratch, bins, slots, totals + first);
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
    if weighted {
        multisplit_keys::kernel::<T, W, E, C, RULE, true>().add_to_bundle()?;
        return gather_keys::kernel::<W, S, { Method::Sums as i32 }>().add_to_bundle();
    }
    multisplit_keys::kernel::<T, W, E, C, RULE, false>().add_to_bundle()?;
    gather_keys::kernel::<W, S, { Method::Halves as i32 }>().add_to_bundle()?;
    gather_keys::kernel::<W, S, { Method::Copies as i32 }>().add_to_bundle()
}

/// Room for the keys and weights of one round.
pub(super) struct Scratch<'a, T: Element, W: Element> {
    tally: &'a Tally<'a, T, W>,
    partition: Partition,
    keys: Array<u16>,
    weights: Array<W>,
    starts: Array<u16>,
}

impl<'a, T: Element, W: Element> Scratch<'a, T, W> {
    pub fn new(tally: &'a Tally<'a, T, W>, partition: Partition) -> Result<Self> {
        let (device, Partition { tile, round, parts, .. }) = (tally.values.device(), partition);
        // SAFETY: `multisplit_keys` writes whole tiles, and `gather_keys` reads only those.
        unsafe {
            let keys = Array::uninit(device, round)?;
            let weights = Array::uninit(device, round * usize::from(tally.problem.is_weighted()))?;
            let starts = Array::uninit(device, [parts + 1, round / tile])?;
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
                let sizes = self.multisplit(binner, row * problem.len + done, len)?;
                self.gather(&sizes, len, totals, row)?;
            }
        }
        Ok(())
    }

    /// Takes the `len` values from `first` on, and returns the sizes of their parts.
    fn multisplit<E: Element, C: Element, const RULE: i32>(
        &mut self,
        binner: &Binner<E, C, RULE>,
        first: usize,
        len: usize,
    ) -> Result<Array<u32>> {
        let Tally { values, weights, problem, .. } = *self.tally;
        let Binner { edges, directory, line: Line { origin, scale }, margin } = *binner;
        let Partition { tile, parts, key_bits, copy_bits, multisplit: launch, .. } = self.partition;
        let kernel = match problem.is_weighted() {
            true => multisplit_keys::<T, W, E, C, RULE, true>,
            false => multisplit_keys::<T, W, E, C, RULE, false>,
        };
        let mut part_sizes = Array::zeros(values.device(), parts)?;
        let (keys, split_weights, starts) = (&mut self.keys, &mut self.weights, &mut self.starts);
        let (first, sizes) = (first as u64, &mut part_sizes);
        let [len, bins, cells, tile, parts] =
            [len, problem.bins, directory.len() / 2, tile, parts].map(|size| size as u32);
        let (tiles, alarm) = (len.div_ceil(tile), values.device().alarm(self.tally.complaint())?);
        let step = Partition::step(tiles);
        // SAFETY: the values are at most a round of one row, the partition gives the kernel its
        // shared memory, and every bin that a binner returns is in a part.
        unsafe {
            kernel(
                launch,
                values,
                weights,
                first,
                len,
                bins,
                edges,
                directory,
                cells,
                origin,
                scale,
                margin,
                keys,
                split_weights,
                starts,
                sizes,
                tile,
                tiles,
                parts,
                key_bits,
                copy_bits,
                step,
                alarm,
            )
        }?;
        Ok(part_sizes)
    }

    /// Adds the `len` values that were split last to a row of `totals`.
    fn gather<S: Element>(
        &self,
        sizes: &Array<u32>,
        len: usize,
        totals: &mut Array<S>,
        row: usize,
    ) -> Result<()> {
        let Self { tally, partition, keys, weights, starts } = self;
        let Partition { tile, parts, key_bits, table, gather: launch, .. } = *partition;
        let [bins, tile, tiles, parts] =
            [tally.problem.bins, tile, len.div_ceil(tile), parts].map(|size| size as u32);
        let (slots, first) = (table.size as u32, row as u64 * u64::from(bins));
        let kernel = match table.method {
            Method::Sums => gather_keys::<W, S, { Method::Sums as i32 }>,
            Method::Halves => gather_keys::<W, S, { Method::Halves as i32 }>,
            _ => gather_keys::<W, S, { Method::Copies as i32 }>,
        };
        // SAFETY: these tiles have been split, the partition gives the table its shared memory, and
        // `totals` has this row.
        unsafe {
            kernel(
                launch, keys, weights, starts, sizes, tile, tiles, parts, key_bits, slots, totals,
                first, bins,
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;
    use crate::algorithms::histogram::Rule;
    use crate::algorithms::histogram::launch::INTEGERS;
    use crate::algorithms::histogram::plan::Problem;
    use crate::algorithms::spread::Machine;

    /// A card with little shared memory, and so with small tiles and parts.
    const SMALL: Machine = Machine { serial: false, multiprocessors: 2, shared_bytes: 48 << 10 };

    /// Checks the totals of `codes`, each of whose weights is 1.
    fn check<S: Element + PartialEq + From<u32>>(
        codes: &[u32],
        problem: Problem,
        partition: Partition,
    ) -> Result<()> {
        let Problem { rows, len, bins, .. } = problem;
        let mut counts = vec![0; rows * bins];
        for (at, &code) in codes.iter().enumerate() {
            counts[at / len * bins + code as usize] += 1;
        }
        for device in [Device::auto()?, Device::checked()?] {
            let values = &*Array::from_slice(&device, codes)?;
            let weights = &*Array::full(&device, codes.len(), 1.0f64)?;
            let (rule, shape) = (&Rule::Integers { complaint: "{}", wraps: false }, &[rows, bins]);
            let tally = Tally { values, weights, problem, rule, machine: SMALL, shape };
            let mut totals = Array::<S>::zeros(&device, [rows, bins])?;
            Scratch::new(&tally, partition)?
                .add_to(&mut totals, &Binner::<_, _, INTEGERS>::integers(values))?;
            let expected = counts.iter().map(|&count| S::from(count));
            assert!(totals.to_vec()?.into_iter().eq(expected), "on {device}");
        }
        Ok(())
    }

    /// Only huge arrays take several rounds.
    #[test]
    fn rounds_add_up() -> Result<()> {
        let (rows, len, bins) = (2, 17_001, 30_000);
        let codes = Vec::from_iter((0..rows * len).map(|at| (at * at / 7 % bins) as u32));
        let problem = Problem { rows, len, bins, value_bytes: 4, weight_bytes: 8 };
        let partition = Partition::new(&problem, &SMALL, 7).unwrap();
        assert!(4 * partition.tile < len);
        check::<f64>(&codes, problem, Partition { round: 4 * partition.tile, ..partition })
    }

    /// With more shared memory, only tens of millions of bins have these counters.
    #[test]
    fn narrow_counters_carry_in_a_part() -> Result<()> {
        let (len, bins) = (300_000, 2_200_001);
        let code =
            |at: usize| if at.is_multiple_of(50) { at * 7 } else { 1_000_000 + at % 2 } as u32;
        let problem = Problem { rows: 1, len, bins, value_bytes: 4, weight_bytes: 0 };
        let partition = Partition::new(&problem, &SMALL, 15).unwrap();
        assert_eq!(partition.table.method, Method::Halves);
        check::<u64>(&Vec::from_iter((0..len).map(code)), problem, partition)
    }
}
