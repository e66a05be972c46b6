//! Turns tables into integer scores, and compares those of shuffles with the observed ones.

use super::step::{Members, Step, Table};
use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Integer, Launch, Result, raw_kernel};

raw_kernel! {
    /// Block (x, y, z) takes member x, table y, and part z of its cells.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("../shuffle/permutation.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("score.cuh")]
    unsafe fn score_tables(
        tables: &[u32], members: &[u32], lines: u32, strata_count: u32, columns: u32, scale: f64,
        scores: &mut [u64],
    ) {
        r#"
        using namespace information;
        Member member = ((const Member*)members)[blockIdx.x];
        const u32* table = tables + (u64(blockIdx.y) * lines + member.first_line) * columns;
        u64 cells = u64(member.classes) * strata_count * columns;
        u64 score = 0;
        for (u64 cell : spread::over_parts(cells, blockIdx.z, gridDim.z))
            score += term(table[cell], scale);
        add_from_block(scores + u64(blockIdx.x) * gridDim.y + blockIdx.y, score);
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("../shuffle/permutation.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("score.cuh")]
    unsafe fn score_products(
        counts: &[u32], members: &[u32], strata_count: u32, line_totals: &[u32],
        column_totals: &[u32], columns: u32, shuffles: u32, scale: f64, scores: &mut [u64],
    ) {
        r#"
        using namespace information;
        Member member = ((const Member*)members)[blockIdx.y];
        u64 first_plane = member.first_line - blockIdx.y;
        for (u64 shuffle : spread::over_grid(shuffles)) {
            auto cell = [&](u32 line, u32 column) {
                return counts[((first_plane + line) * (columns - 1) + column) * shuffles + shuffle];
            };
            scores[u64(blockIdx.y) * shuffles + shuffle] =
                score_with_margins(cell, line_totals + member.first_line,
                                   member.classes * strata_count, column_totals, columns, scale);
        }
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    unsafe fn total_lines(table: &[u32], lines: u32, columns: u32, totals: &mut [u32]) {
        r#"
        for (auto line : spread::over_grid(lines)) {
            unsigned total = 0;
            for (unsigned column = 0; column < columns; ++column)
                total += table[line * columns + column];
            totals[line] = total;
        }
        "#
    }

    /// `summary` has three rows of `gridDim.y` members, as `Observed` describes.
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("../shuffle/permutation.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("score.cuh")]
    unsafe fn count_as_informative(
        scores: &[u64], shuffles: u32, members: &[u32], cells_per_class: u64, summary: &mut [u64],
    ) {
        r#"
        using namespace information;
        u64 slack = tolerance(((const Member*)members)[blockIdx.y].classes * cells_per_class);
        u64 observed = summary[blockIdx.y];
        u64 count = 0;
        for (u64 shuffle : spread::over_grid(shuffles))
            count += scores[u64(blockIdx.y) * shuffles + shuffle] + slack >= observed;
        add_from_block(summary + 2 * gridDim.y + blockIdx.y, count);
        "#
    }
}

/// The fixed point of scores: the finest at which no score of `rows` rows exceeds 2⁶².
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    rows: u32,
    factor: f64,
}

impl Scale {
    pub fn new(rows: u32) -> Self {
        let bound = u64::from(rows) * u64::from(rows.ilog2() + 1);
        Self { rows, factor: (1u64 << (61 - bound.ilog2())) as f64 }
    }

    /// The score of one cell. It is for offsets that no comparison depends on.
    pub fn term(self, count: u32) -> u64 {
        (f64::from(count) * f64::from(count.max(1)).ln() * self.factor) as u64
    }

    /// The information of a table of `cells` cells, given its score and that of independence.
    pub fn nats(self, score: u64, independent: i128, cells: usize) -> f64 {
        let excess = i128::from(score) - independent;
        // Four sums of rounded terms meet here. What they cannot tell from zero is zero.
        let noise = 4 * (cells as i128).min(self.rows.into()) + (1 << 14);
        if excess <= noise { 0.0 } else { excess as f64 / self.factor / f64::from(self.rows) }
    }
}

/// What is known of a group from its unshuffled tables, and from the shuffles so far.
pub(super) struct Observed {
    scale: Scale,
    line_totals: Array<u32>,
    /// `[3, members]`: the tables' scores, their line totals' scores, and the number of shuffles
    /// that were at least as informative.
    pub summary: Array<u64>,
}

impl Observed {
    pub fn new<X: Integer>(
        table: &Table<'_, X>,
        members: &Members,
        counts: &Array<u32>,
        scale: Scale,
    ) -> Result<Self> {
        let (device, lines, columns) = (table.device(), members.lines, table.target_classes);
        // SAFETY: the kernel below writes every line's total.
        let mut line_totals = unsafe { Array::uninit(device, [lines])? };
        let launch = Machine::of(device).spread(lines, 1, 1);
        // SAFETY: `counts` has `lines` lines of `columns`.
        unsafe { total_lines(launch, counts, lines as u32, columns as u32, &mut line_totals)? };
        let mut summary = Array::zeros(device, [3, members.len()])?;
        for (row, counts, columns) in [(0, counts, columns), (1, &line_totals, 1)] {
            let scores = summary.slice_mut(crate::s![row, ..])?;
            add_scores(table, members, counts, 1, columns, scale, scores)?;
        }
        Ok(Self { scale, line_totals, summary })
    }

    /// The scores, `[members, shuffles]`, of what `tally::count_shuffles` returns.
    pub fn score_tallies<X: Integer>(
        &self,
        step: &Step<'_, X>,
        counts: &Array<u32>,
    ) -> Result<Array<u64>> {
        let Step { table, members, shuffles, .. } = *step;
        let mut scores = Array::zeros(table.device(), [members.len(), shuffles])?;
        add_scores(
            table,
            members,
            counts,
            shuffles,
            table.target_classes,
            self.scale,
            &mut scores,
        )?;
        Ok(scores)
    }

    /// The scores, `[members, shuffles]`, of what `planes::count_shuffles` returns.
    pub fn score_products<X: Integer>(
        &self,
        step: &Step<'_, X>,
        counts: &Array<u32>,
    ) -> Result<Array<u64>> {
        let Step { table, members, target, shuffles, .. } = *step;
        let launch = Machine::of(table.device()).spread(shuffles, 1, members.len());
        // SAFETY: the kernel writes a score for each member and shuffle, and the other arrays all
        // belong to these members.
        unsafe {
            let mut scores = Array::uninit(table.device(), [members.len(), shuffles])?;
            score_products(
                launch,
                counts,
                &members.records,
                table.strata_count() as u32,
                &self.line_totals,
                &target.totals,
                table.target_classes as u32,
                shuffles as u32,
                self.scale.factor,
                &mut scores,
            )?;
            Ok(scores)
        }
    }

    /// Counts the shuffles whose `scores` reach the observed ones.
    pub fn compare<X: Integer>(&mut self, step: &Step<'_, X>, scores: &Array<u64>) -> Result<()> {
        let Step { table, members, shuffles, .. } = *step;
        let launch = Machine::of(table.device()).spread(shuffles, 4, members.len());
        let cells = (table.strata_count() * table.target_classes) as u64;
        // SAFETY: `scores` and the summary have a row and a column for each member.
        unsafe {
            count_as_informative(
                launch,
                scores,
                shuffles as u32,
                &members.records,
                cells,
                &mut self.summary,
            )
        }
    }
}

/// Gives a bundle the kernels that score shuffles.
pub(super) fn add_to_bundle() -> Result<()> {
    score_products::kernel().add_to_bundle()?;
    count_as_informative::kernel().add_to_bundle()
}

/// Adds the scores of `counts`, `[sets, lines, columns]`, to `scores`, `[members, sets]`.
fn add_scores<X: Integer>(
    table: &Table<'_, X>,
    members: &Members,
    counts: &ArrayRef<u32>,
    sets: usize,
    columns: usize,
    scale: Scale,
    scores: impl crate::Target<u64>,
) -> Result<()> {
    let machine = Machine::of(table.device());
    let cells = members.each_lines.iter().max().unwrap_or(&0) * columns;
    let threads = machine.threads(cells.div_ceil(4).next_multiple_of(32).min(256));
    let parts =
        (8 * machine.multiprocessors).div_ceil(members.len() * sets).min(cells.div_ceil(4096));
    let launch = Launch::new([members.len(), sets, parts].map(|size| size as u32), threads as u32);
    let (lines, strata) = (members.lines as u32, table.strata_count() as u32);
    // SAFETY: the arrays have the shapes above, and the members lie inside `lines`.
    unsafe {
        score_tables(
            launch,
            counts,
            &members.records,
            lines,
            strata,
            columns as u32,
            scale.factor,
            scores,
        )
    }
}
