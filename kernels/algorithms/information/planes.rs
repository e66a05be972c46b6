//! Counts the tables of many features and shuffles as one product of bit matrices.

use super::plan::SLAB_ROWS;
use super::step::{ShuffleBatch, Step};
use crate::algorithms::spread::Machine;
use crate::{Array, Device, Integer, Launch, Result, raw_kernel};

const SLAB_WORDS: usize = SLAB_ROWS / 32;

// The last class of either side gets no plane, since the margins imply its counts.
raw_kernel! {
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("planes.cuh")]
    unsafe fn write_feature_planes<X>(
        features: &[X], rows: u32, members: &[u32], strata: &[u32], strata_count: u32,
        first_row: u32, count: u32, words: u32, planes: u32, out: &mut [u32],
    ) {
        r#"
        using namespace information;
        Member member = ((const Member*)members)[blockIdx.y];
        Feature<X> feature(features, rows, member, strata, strata_count);
        // Rows past the end are in class 255, which never has a plane.
        auto line_of = [&](u32 at) {
            u32 row = first_row + min(at, count - 1);
            u32 line = feature.base(row) + u32(feature.codes[row]);
            return at < count ? line & 255 : 255;
        };
        out += (member.first_line - blockIdx.y) * SLAB_WORDS;
        for (u64 word : spread::over_grid(words))
            write_planes(line_of, u32(word), feature.lines - 1, 1, planes, out);
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("../shuffle/permutation.cuh")]
    #[preamble = include_str!("columns.cuh")]
    #[preamble = include_str!("planes.cuh")]
    #[preamble = include_str!("shuffled_target.cuh")]
    unsafe fn write_target_planes<const STRATIFIED: bool>(
        batch: ShuffleBatch, starts: &[u32], strata: &[u32], ranks: &[u32],
        first_row: u32, count: u32, words: u32, classes: u32, out: &mut [u32],
    ) {
        r#"
        using namespace information;
        u32 planes = classes - 1;
        u32 shuffles = gridDim.y;
        #ifdef KERNELSMITH_CPU
        if (blockDim.x == 1) {
            VectorizedTargets<STRATIFIED> targets(batch, starts, strata, ranks);
            auto write_slab = [&](u32 shuffle, u32 slab, auto in_slab) {
                u32* own = out + shuffle * SLAB_WORDS;
                auto class_of = [&](u32 at) { return in_slab(at % SLAB_ROWS); };
                for (u32 word = slab * SLAB_WORDS; word < (slab + 1) * SLAB_WORDS; ++word)
                    write_planes(class_of, word, planes, shuffles, planes * shuffles, own);
            };
            return targets.template for_each_run<SLAB_ROWS>(first_row, count, write_slab);
        }
        #endif
        ShuffledTarget<STRATIFIED> target(batch, starts, strata, ranks);
        // Rows past the end are in no plane of the features, so any class will do for them.
        auto class_of = [&](u32 at) { return target(first_row + min(at, count - 1)); };
        out += blockIdx.y * SLAB_WORDS;
        for (u64 word : spread::over_grid(words))
            write_planes(class_of, u32(word), planes, shuffles, planes * shuffles, out);
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("product.cuh")]
    #[launch_bounds = "TENSOR_CORES ? 128 : 256"]
    unsafe fn multiply_planes<const TENSOR_CORES: bool>(
        left: &[u32], right: &[u32], slabs: u32, lines: u32, columns: u32, counts: &mut [u32],
    ) {
        "information::multiply<TENSOR_CORES>(left, right, slabs, {counts, lines, columns});"
    }
}

/// Gives a bundle the kernels of [`count_shuffles`], for every GPU.
pub(super) fn add_to_bundle<X: Integer, const STRATIFIED: bool>() -> Result<()> {
    write_feature_planes::kernel::<X>().add_to_bundle()?;
    write_target_planes::kernel::<STRATIFIED>().add_to_bundle()?;
    multiply_planes::kernel::<false>().add_to_bundle()?;
    multiply_planes::kernel::<true>().add_to_bundle()
}

/// How a device multiplies bit matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Product {
    TensorCores,
    Portable,
}

impl Product {
    /// Ampere, Ada and Hopper have tensor cores for single bits.
    pub fn best(device: &Device) -> Self {
        match device.compute_capability() {
            Some((8 | 9, _)) => Self::TensorCores,
            _ => Self::Portable,
        }
    }

    /// About how many cells of a table cost as much as one count of a tally.
    pub fn break_even(self) -> usize {
        match self {
            Self::TensorCores => 1400,
            Self::Portable => 120,
        }
    }

    fn launch(self, machine: &Machine, lines: usize, columns: usize, slabs: usize) -> Launch {
        // Layers of the grid share the slabs when the tiles alone would leave the device idle.
        let layers = |wanted: usize, tiles: usize| (wanted / tiles).min(slabs / 8).clamp(1, 65_535);
        if self == Self::TensorCores {
            let (down, across) = (lines.div_ceil(128), columns.div_ceil(128));
            let layers = layers(4 * machine.multiprocessors, down * across);
            return Launch::new([down, across, layers].map(|size| size as u32), 128);
        }
        let tiles = lines.div_ceil(4) * columns.div_ceil(4);
        let wanted = machine.multiprocessors * if machine.serial { 4096 } else { 2048 };
        machine.spread(tiles, 1, layers(wanted, tiles))
    }
}

/// The tables of a step's shuffles, each without its last line and column:
/// `[lines - members, target classes - 1, shuffles]`.
pub(super) fn count_shuffles<X: Integer>(
    step: &Step<'_, X>,
    product: Product,
) -> Result<Array<u32>> {
    let Step { table, members, target, batch, shuffles, chunk_rows } = *step;
    let (device, machine) = (table.device(), Machine::of(table.device()));
    let (lines, columns) = (members.lines - members.len(), (table.target_classes - 1) * shuffles);
    let mut counts = Array::zeros(device, [lines, columns])?;
    // SAFETY: the planes of a chunk are written in full before they are multiplied.
    let (mut left, mut right) = unsafe {
        let planes = |count| Array::uninit(device, [chunk_rows / SLAB_ROWS, count, SLAB_WORDS]);
        (planes(lines)?, planes(columns)?)
    };
    let (strata, ranks) = table.strata_or(&target.starts);
    for (first_row, count) in step.chunks() {
        let slabs = count.div_ceil(SLAB_ROWS);
        let words = slabs * SLAB_WORDS;
        let (first_row, count) = (first_row as u32, count as u32);
        let write_target = match table.strata {
            Some(_) => write_target_planes::<true>,
            None => write_target_planes::<false>,
        };
        let multiply = match product {
            Product::TensorCores => multiply_planes::<true>,
            Product::Portable => multiply_planes::<false>,
        };
        // SAFETY: both sides have room for the chunk's slabs, the rows lie inside the features and
        // the strata, and no feature's code is used as an index.
        unsafe {
            write_target(
                machine.spread(words, 1, shuffles),
                batch,
                &target.starts,
                strata,
                ranks,
                first_row,
                count,
                words as u32,
                table.target_classes as u32,
                &mut right,
            )?;
            write_feature_planes(
                machine.spread(words, 1, members.len()),
                table.features,
                table.rows as u32,
                &members.records,
                strata,
                table.strata_count() as u32,
                first_row,
                count,
                words as u32,
                lines as u32,
                &mut left,
            )?;
            let launch = product.launch(&machine, lines, columns, slabs);
            multiply(
                launch,
                &left,
                &right,
                slabs as u32,
                lines as u32,
                columns as u32,
                &mut counts,
            )?;
        }
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No other device compiles this kernel.
    #[test]
    #[ignore = "needs NVRTC"]
    fn nvrtc_compiles_the_tensor_core_product() -> Result<()> {
        let kernel = multiply_planes::kernel::<true>();
        ["sm_75", "sm_80", "sm_89", "sm_90", "sm_120"]
            .into_iter()
            .try_for_each(|card| kernel.compile_for(card))
    }
}
