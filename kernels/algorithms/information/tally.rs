//! Counts tables row by row.

use super::step::{Members, ShuffleBatch, Step, Table};
use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Element, Integer, Launch, Result, raw_kernel};

pub(super) const BAD_TARGET: &str = "the target has the code {}, which is not among its classes";
const BAD_FEATURE: &str = "a feature has the code {}, which is not among its classes";

raw_kernel! {
    /// Block (x, y, z) takes member x, labels y, and part z of the rows.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("tally.cuh")]
    #[launch_bounds = "1024"]
    unsafe fn tally_tables<X, Y, Count>(
        features: &[X], rows: u32, members: &[u32], lines: u32, strata: &[u32], strata_count: u32,
        labels: &[Y], label_classes: u32, first_row: u32, count: u32, shared_cells: u32,
        tables: &mut [Count], code_alarm: &mut [u64], label_alarm: &mut [u64],
    ) {
        r#"
        using namespace information;
        Member member = ((const Member*)members)[blockIdx.x];
        Count* table = tables + (u64(blockIdx.y) * lines + member.first_line) * label_classes;
        tally(Feature<X>(features, rows, member, strata, strata_count),
              labels + u64(blockIdx.y) * count, label_classes, first_row, count, blockIdx.z,
              gridDim.z, shared_cells, table, code_alarm, label_alarm);
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("../shuffle/permutation.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("shuffled_target.cuh")]
    unsafe fn write_labels<Y, const STRATIFIED: bool>(
        batch: ShuffleBatch, starts: &[u32], strata: &[u32], ranks: &[u32],
        first_row: u32, count: u32, labels: &mut [Y],
    ) {
        r#"
        using namespace information;
        #ifdef KERNELSMITH_CPU
        if (blockDim.x == 1) {
            constexpr u32 RUN = 64;
            VectorizedTargets<STRATIFIED> targets(batch, starts, strata, ranks);
            auto write_run = [&](u64 shuffle, u32 run, auto class_of) {
                Y* own = labels + shuffle * count + run * RUN;
                u32 length = min(RUN, count - run * RUN);
                for (u32 at = 0; at < length; ++at) own[at] = class_of(at);
            };
            return targets.template for_each_run<RUN>(first_row, count, write_run);
        }
        #endif
        ShuffledTarget<STRATIFIED> class_of(batch, starts, strata, ranks);
        labels += u64(blockIdx.y) * count;
        for (u64 at : spread::over_grid(count)) labels[at] = class_of(first_row + u32(at));
        "#
    }
}

/// Gives a bundle the kernels that a permutation test needs of this file.
pub(super) fn add_to_bundle<X: Integer, Y: Integer, const STRATIFIED: bool>() -> Result<()> {
    if STRATIFIED {
        tally_tables::kernel::<u32, Y, u64>().add_to_bundle()?;
    }
    tally_tables::kernel::<X, Y, u32>().add_to_bundle()?;
    write_labels::kernel::<Y, STRATIFIED>().add_to_bundle()
}

/// The table of two contiguous columns of equal length, with the error for a bad code in each.
pub(super) fn count_pairs<X: Integer, Y: Integer>(
    x: &ArrayRef<X>,
    x_classes: usize,
    y: &ArrayRef<Y>,
    y_classes: usize,
    complaints: [&'static str; 2],
) -> Result<Array<u64>> {
    let mut counts = Array::zeros(x.device(), [x_classes, y_classes])?;
    let table = Table { features: x, rows: x.len(), strata: None, target_classes: y_classes };
    let members = Members::upload(&table, &[x_classes], &[0])?;
    let pass = Pass { table: &table, members: &members, complaints };
    pass.add(y, 1, 0, x.len(), &mut counts)?;
    Ok(counts)
}

/// Tallies of a group's features against sets of labels.
pub(super) struct Pass<'a, X: Integer> {
    table: &'a Table<'a, X>,
    members: &'a Members,
    complaints: [&'static str; 2],
}

impl<'a, X: Integer> Pass<'a, X> {
    pub fn new(table: &'a Table<'a, X>, members: &'a Members) -> Self {
        Self { table, members, complaints: [BAD_FEATURE, BAD_TARGET] }
    }

    /// The tables of `sets` sets of labels: `[sets, lines, target classes]`.
    pub fn zeros(&self, sets: usize) -> Result<Array<u32>> {
        Array::zeros(self.table.device(), [sets, self.members.lines, self.table.target_classes])
    }

    /// Adds the `count` rows from `first_row` on. `labels` has `sets` rows of `count`.
    pub fn add<Y: Integer, Count: Element>(
        &self,
        labels: &ArrayRef<Y>,
        sets: usize,
        first_row: usize,
        count: usize,
        tables: &mut Array<Count>,
    ) -> Result<()> {
        let Self { table, members, complaints } = *self;
        let device = table.device();
        let machine = Machine::of(device);
        let cells = members.each_lines.iter().map(|lines| lines * table.target_classes);
        // A table with many more cells than rows costs more to clear and flush than it saves.
        let limit = (machine.shared_bytes / 4).min(4 * count);
        let shared_cells = cells.filter(|&cells| cells <= limit).max().unwrap_or(0);
        let threads = machine.threads(if shared_cells > 4096 { 1024 } else { 256 });
        let wanted = machine.multiprocessors * if machine.serial { 2 } else { 4096 / threads };
        let parts = wanted.div_ceil(members.len() * sets).min(count / shared_cells.max(4096));
        let grid = [members.len(), sets, parts.max(1)].map(|size| size as u32);
        let launch = Launch::new(grid, threads as u32).shared_bytes(4 * shared_cells);
        let (strata, _) = table.strata_or(&members.records);
        // SAFETY: the members describe `table` and `tables`, the rows lie inside the features, and
        // the kernel checks every code before it indexes with it.
        unsafe {
            tally_tables(
                launch,
                table.features,
                table.rows as u32,
                &members.records,
                members.lines as u32,
                strata,
                table.strata_count() as u32,
                labels,
                table.target_classes as u32,
                first_row as u32,
                count as u32,
                shared_cells as u32,
                tables,
                device.alarm(complaints[0])?,
                device.alarm(complaints[1])?,
            )
        }
    }
}

/// The tables of a step's shuffles, via labels of type `Y`: `[shuffles, lines, target classes]`.
pub(super) fn count_shuffles<X: Integer, Y: Integer>(step: &Step<'_, X>) -> Result<Array<u32>> {
    let Step { table, members, target, batch, shuffles, .. } = *step;
    let pass = Pass::new(table, members);
    let mut tables = pass.zeros(shuffles)?;
    // SAFETY: `write_labels` fills all that the tally after it reads.
    let mut labels = unsafe { Array::<Y>::uninit(table.device(), [shuffles, step.chunk_rows])? };
    let (strata, ranks) = table.strata_or(&target.starts);
    for (first_row, count) in step.chunks() {
        let launch = Machine::of(table.device()).spread(count, 16, shuffles);
        let write = match table.strata {
            Some(_) => write_labels::<Y, true>,
            None => write_labels::<Y, false>,
        };
        // SAFETY: `labels` holds `count` rows for each shuffle, and `starts` comes from the strata.
        unsafe {
            write(
                launch,
                batch,
                &target.starts,
                strata,
                ranks,
                first_row as u32,
                count as u32,
                &mut labels,
            )?;
        }
        pass.add(&labels, shuffles, first_row, count, &mut tables)?;
    }
    Ok(tables)
}
