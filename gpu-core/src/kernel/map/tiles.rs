//! Plans for elementwise kernels in which an input's fastest axis is not the output's.

use super::TILES;
use crate::kernel::walk::{Access, Axis, Hardware, Space, THREADS, Usage, Variant, padded_rank};
use crate::layout::sort_axes;

/// Below this many elements a launch costs more than any order of access.
const SMALL: usize = 1 << 12;
/// The static shared memory that a kernel may declare.
const SHARED_BYTES: usize = 48 << 10;
/// A side of the matrix that is this long needs no more axes.
const LONG: usize = 512;

/// A space seen as a matrix, and cut into tiles. Each pair is a width and a height.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    /// How many of the space's axes make the width. They come first.
    pub width_rank: usize,
    pub matrix: [usize; 2],
    pub tile: [usize; 2],
}

impl Tiling {
    /// Reorders the axes of `space` and fills in `variant`, if tiles are worthwhile.
    pub fn new(space: &mut Space, hardware: Hardware, variant: &mut Variant) -> Option<Self> {
        if space.rank < 2 || space.count() < SMALL {
            return None;
        }
        let turned = |track: usize| {
            let fastest = (0..space.rank).min_by_key(|&axis| space.axes[axis].pace(track));
            fastest.filter(|&axis| axis != 0 && space.axes[0].strides[track] != 0)
        };
        let (guide, down) =
            space.having(Usage::Read).find_map(|track| Some((track, turned(track)?)))?;
        let staged = |track: usize| {
            !hardware.is_serial()
                && space.tracks[track].usage == Usage::Read
                && turned(track) == Some(down)
        };

        // The width takes the output's fastest axes and the height the guide's, but an axis that
        // both want goes to the shorter side.
        let (mut width_rank, mut width) = (1, space.axes[0].extent);
        while width_rank < down && width < LONG {
            let next = &space.axes[width_rank];
            let faster = space.axes()[width_rank..]
                .iter()
                .filter(|axis| axis.pace(guide) < next.pace(guide));
            if faster.map(|axis| axis.extent).product::<usize>() < width.min(32) {
                break;
            }
            (width_rank, width) = (width_rank + 1, width * next.extent);
        }
        let matrix = [width, space.count() / width];

        // A thread holds its share of a tile of every operand in registers.
        let register_bytes: usize =
            space.memory().map(|track| space.tracks[track].size.max(4)).sum();
        let fills = |side: usize| {
            matrix.iter().all(|&extent| 5 * extent >= 4 * extent.next_multiple_of(side))
        };
        let (side, capacity) = match hardware {
            Hardware::Serial if fills(32) => (32, 32 * 32),
            Hardware::Serial => return None,
            Hardware::Parallel { threads }
                if register_bytes <= 16
                    && space.rank == 2
                    && fills(64)
                    && space.count() >= 16 * threads =>
            {
                (64, 64 * 64)
            }
            Hardware::Parallel { .. } if register_bytes <= 16 && space.rank == 2 => {
                (0, 8 * THREADS)
            }
            Hardware::Parallel { .. } => (0, 4 * THREADS),
        };
        let staged_bytes: usize = space
            .memory()
            .filter(|&track| staged(track))
            .map(|track| space.tracks[track].size)
            .sum();
        // Neighbours a few elements apart share cache lines without any help.
        if staged_bytes * (capacity + THREADS) > SHARED_BYTES || width < 8 {
            return None;
        }
        for track in space.memory() {
            variant.access[track] = if staged(track) { Access::Staged } else { Access::Strided };
        }

        let leading = padded_rank(width_rank);
        (variant.walk, variant.width, variant.unroll) = (TILES, 1, (capacity / THREADS) as u8);
        (variant.leading_rank, variant.rank) =
            (leading as u8, (leading + padded_rank(space.rank - width_rank)) as u8);
        variant.constants[0] = side as u32;
        sort_axes(&mut space.axes[width_rank..space.rank], |axis: &Axis| axis.pace(guide));
        Some(Self {
            width_rank,
            matrix,
            tile: if side > 0 { [side; 2] } else { fitted(matrix, capacity / THREADS) },
        })
    }

    /// How many tiles there are along the width and the height.
    pub fn tiles(&self) -> [usize; 2] {
        [0, 1].map(|side| self.matrix[side].div_ceil(self.tile[side]))
    }
}

/// A tile for `passes` passes that wastes little of a matrix with a short side.
fn fitted([width, height]: [usize; 2], passes: usize) -> [usize; 2] {
    let extent = width.min(height);
    let short = if extent < 160 { extent.div_ceil(extent.div_ceil(48)) } else { 32 };
    // The passes must cover the tile both row by row and column by column.
    let long = (passes * (THREADS / short)).min(THREADS / short.div_ceil(passes));
    if width <= height { [short, long] } else { [long, short] }
}
