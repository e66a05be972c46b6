//! Plans and launches elementwise kernels that read their neighbours.

use super::PATCHES;
use super::windows::{MOST_AXES, Window, are_held, neighbours, reach};
use crate::array::RawArray;
use crate::error::Result;
use crate::kernel::call::{Call, Packer, hardware};
use crate::kernel::definition::Kernel;
use crate::kernel::walk::{Access, Axis, Hardware, MAX_TRACKS, Space, THREADS, Usage};
use crate::kernel::walk::{Variant, padded_rank};
use crate::layout::{Dimensions, MAX_RANK, sort_axes};

/// The names of a variant's constants. The last three say where the shape's last axes are.
pub(super) const CONSTANTS: [&str; 6] =
    ["STRIP", "ENDS", "FAR", "LAST", "SECOND_LAST", "THIRD_LAST"];
const STRIP: usize = 0;
const ENDS: usize = 1;
const FAR: usize = 2;
const LAST: usize = 3;

/// As in `patches.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ends {
    Singly,
    Peeled,
    Masked,
}

/// The most elements of a patch, and of those times their neighbours, which bounds the compile time.
const MOST_ELEMENTS: usize = 16;
const MOST_TAPS: usize = 512;
const WIDEST: usize = 8;
const USUAL_HEIGHT: usize = 4;
/// Each may need a tile of its own in shared memory.
const MOST_STAGED: usize = 2;
/// With fewer patches than this along an axis, too many warps would hold one that is cut short.
const MANY_PATCHES: usize = 32;
/// The patches that a tile has side by side.
const TILE_WIDTH: usize = 32;

/// One element a thread, with the axes in their own order.
pub(super) fn general() -> [Variant; 2] {
    Variant::general(PATCHES, false).map(|mut variant| {
        variant.unroll = 1;
        variant.constants[FAR..LAST + MOST_AXES].copy_from_slice(&[1, 0, 1, 2]);
        variant
    })
}

/// The variant for large, contiguous arrays that have no axes but the windows'.
pub(super) fn usual(kernel: Kernel, windows: &[Window], hardware: Hardware) -> Variant {
    const SIDE: usize = 512;
    let mut space = kernel.usual_space(false, 0);
    let first = space.axes[0];
    space.rank = windows.iter().map(|window| window.radii.len()).max().unwrap_or(1);
    for (axis, step) in space.axes.iter_mut().zip([1, SIDE, SIDE * SIDE]) {
        *axis = Axis { extent: SIDE, strides: first.strides.map(|it| it * step as isize), ..first };
    }
    plan(&mut space, &Neighbourhood::of(kernel, windows), hardware)
}

/// What a plan knows of a kernel's windows.
struct Neighbourhood {
    /// A bit for the track of each.
    tracks: u32,
    /// The largest radius along the last axis, the one before it, and so on.
    reach: [usize; MOST_AXES],
    /// The most elements that a patch may have, which is a power of two.
    room: usize,
}

impl Neighbourhood {
    fn of(kernel: Kernel, windows: &[Window]) -> Self {
        let room = match are_held(kernel, windows) {
            true => 1 << (MOST_TAPS / neighbours(kernel, windows)).min(MOST_ELEMENTS).ilog2(),
            false => 1,
        };
        let tracks = windows.iter().map(|window| 1 << window.parameter).sum();
        Self { tracks, reach: reach(kernel, windows), room }
    }

    fn first_track(&self) -> usize {
        self.tracks.trailing_zeros() as usize
    }

    /// The track whose order and alignment a plan follows.
    fn lead(&self, space: &Space) -> usize {
        space.largest(Usage::Written).unwrap_or(self.first_track())
    }
}

/// Orders the axes as the output lies in memory. If the window is adjacent along another axis, that
/// comes first and the output is turned. Gives each position's earlier one, and whether it is turned.
fn arrange(
    space: &mut Space,
    output: usize,
    window: usize,
    may_turn: bool,
) -> ([usize; MAX_RANK], bool) {
    let (rank, axes) = (space.rank, space.axes);
    let order_of = |track: usize| {
        let mut order: [usize; MAX_RANK] = std::array::from_fn(|axis| axis);
        sort_axes(&mut order[..rank], |&axis| (axes[axis].extent == 1, axes[axis].pace(track)));
        order
    };
    let (mut order, of_window) = (order_of(output), order_of(window));
    let (written, read) = (order[0], of_window[0]);
    let is_turned = may_turn
        && read != written
        && axes[read].extent > 1
        && axes[read].pace(window) < axes[written].pace(window);
    if is_turned {
        // The side with the shorter runs needs the next axis to lengthen them.
        if axes[read].extent < axes[written].extent {
            order = of_window;
        }
        sort_axes(&mut order[..rank], |&axis| (axis != read, axis != written));
    }
    space.axes = order.map(|axis| axes[axis]);
    (order, is_turned)
}

/// The elements of a patch along the first axis, and whether each run cuts its own packs.
fn choose_width(space: &Space, around: &Neighbourhood, may_peel: bool) -> (usize, bool) {
    let (run, lead) = (&space.axes[0], around.lead(space));
    let widest = space.widest_pack(space.memory()).min(around.room).min(WIDEST);
    let is_packed = |track: usize| match space.access(track, 0, widest, 0) {
        _ if space.tracks[track].usage == Usage::Read && around.tracks >> track & 1 == 0 => true,
        Access::Shifted => space.rank == 1,
        Access::Strided => false,
        _ => true,
    };
    if run.extent >= widest && space.memory().all(is_packed) {
        return (widest, false);
    }
    let can_peel = |track: usize| match space.tracks[track].usage {
        Usage::Written => space.peeled_access(track, lead, widest) == Access::Packed,
        _ => run.strides[track].abs() <= 1,
    };
    let is_peeled = may_peel
        && widest > 1
        && run.extent >= MANY_PATCHES * widest
        && space.memory().all(can_peel);
    (if is_peeled { widest } else { 1 }, is_peeled)
}

/// Rearranges `space`, which is not empty, and plans its walk.
fn plan(space: &mut Space, around: &Neighbourhood, hardware: Hardware) -> Variant {
    let (rank, lead, is_parallel) = (space.rank, around.lead(space), !hardware.is_serial());
    let may_turn = is_parallel && around.room > 1 && space.tracks[lead].size <= size_of::<f64>();
    let (order, is_turned) = arrange(space, lead, around.first_track(), may_turn);
    let axes = space.axes();
    let radius = |position: usize| around.reach.get(order[position]).copied().unwrap_or(0);
    // Only where no neighbour is in another run do the runs of a patch gain nothing from each other.
    let is_flat = (1..rank).all(|position| radius(position) == 0);
    let (width, is_peeled) =
        if is_turned { (1, false) } else { choose_width(space, around, is_parallel && is_flat) };

    let mut height = (around.room / width).min(match hardware {
        Hardware::Serial => 1,
        _ if is_peeled => 1,
        _ if hardware == Hardware::TINY => 2,
        // Long runs of a turned result waste the least at their ends.
        _ if is_turned && axes[0].extent >= TILE_WIDTH / 2 && space.tracks[lead].size <= 4 => {
            MOST_ELEMENTS
        }
        _ if is_turned || is_flat => 2 * USUAL_HEIGHT,
        _ => USUAL_HEIGHT,
    });
    // A patch is tall where that saves most: along the widest radius. Of equals the slowest is best,
    // since a tile spans the others.
    let tall = (1..rank).filter(|&position| axes[position].extent >= height);
    let strip = if is_turned { Some(1) } else { tall.max_by_key(|&position| radius(position)) };
    let length = strip.map_or(1, |strip| axes[strip].extent);
    height = height.min(length.next_power_of_two());
    let is_ragged = width == 1 && length < MANY_PATCHES * height && !length.is_multiple_of(height);
    let ends = match () {
        () if is_turned || is_ragged => Ends::Masked,
        () if is_peeled => Ends::Peeled,
        () => Ends::Singly,
    };

    let mut variant = Variant {
        walk: PATCHES,
        wide: space.is_wide(),
        rank: padded_rank(rank) as u8,
        width: width as u8,
        unroll: height as u8,
        threads: THREADS as u16,
        access: [Access::Packed; MAX_TRACKS],
        ..Variant::default()
    };
    for track in space.memory() {
        let is_staged = is_turned
            && variant.access.iter().filter(|&&access| access == Access::Staged).count()
                < MOST_STAGED
            && space.tracks[track].usage == Usage::Written
            && space.tracks[track].size <= space.tracks[lead].size
            && axes[1].pace(track) < axes[0].pace(track);
        variant.access[track] = match () {
            () if is_staged => Access::Staged,
            () if is_peeled => space.peeled_access(track, lead, width),
            () => space.access(track, 0, width, 0),
        };
    }
    let overhang = |position| {
        if strip == Some(position) && ends == Ends::Masked {
            length.next_multiple_of(height) - length
        } else {
            0
        }
    };
    let is_far =
        (0..rank).any(|position| radius(position) + overhang(position) > axes[position].extent);
    (variant.constants[STRIP], variant.constants[ENDS]) = (strip.unwrap_or(0) as u32, ends as u32);
    variant.constants[FAR] = is_far.into();
    for (position, &axis) in order[..rank].iter().enumerate().filter(|(_, axis)| **axis < MOST_AXES)
    {
        variant.constants[LAST + axis] = position as u32;
    }
    variant
}

/// How many patches a tile has along the first axis, which has `count`.
fn tile_width(count: usize, height: usize, variant: &Variant) -> usize {
    let threads = usize::from(variant.threads);
    let is_turned = variant.access.contains(&Access::Staged);
    let longest_whole = if is_turned { 2 * TILE_WIDTH } else { threads };
    match TILE_WIDTH.max(threads / height) {
        widest if count.is_multiple_of(widest) => widest,
        _ if count <= longest_whole && count * (threads / count) >= threads * 3 / 4 => count,
        widest => widest.min(count),
    }
}

/// # Safety
/// As for [`elementwise`](super::elementwise()), and [`check`](super::windows::check) must have passed.
pub(super) unsafe fn run(
    call: &Call<'_>,
    windows: &[Window],
    shape: &Dimensions,
    outputs: &[RawArray],
) -> Result<()> {
    let (kernel, mut space) = (call.kernel, call.kernel.new_space());
    call.describe(&mut space, shape, outputs, |_| true);
    let as_given = space.axes;
    let around = Neighbourhood::of(kernel, windows);
    let mut variant = plan(&mut space, &around, hardware(call.device));
    call.note_whole_arrays(&mut variant);
    let compiled = match kernel.tuned(call.device, &variant)? {
        Some(compiled) => compiled,
        None => {
            space.axes = as_given;
            variant = Variant::first_fit(general(), &space, 0);
            kernel.compiled(call.device, &variant)?
        }
    };

    let axes = space.padded(0, &variant);
    let guide = (variant.constants[ENDS] == Ends::Peeled as u32).then(|| around.lead(&space));
    let most_before = guide.map_or(0, |_| usize::from(variant.width) - 1);
    let patches = axes.clone().enumerate().map(|(position, axis)| match position {
        0 => (most_before + axis.extent).div_ceil(variant.width.into()),
        _ if position == variant.constants[STRIP] as usize => {
            axis.extent.div_ceil(variant.unroll.into())
        }
        _ => axis.extent,
    });
    let (width, height) = (patches.clone().take(1).product(), patches.clone().skip(1).product());
    let tile_width = tile_width(width, height, &variant);
    let (tile_height, across) =
        (usize::from(variant.threads) / tile_width, width.div_ceil(tile_width));
    let down = (tile_height * usize::from(variant.unroll)).min(variant.threads.into());

    let mut packed = Packer::new(variant.wide);
    packed.begin(8);
    patches.chain([tile_width, across, down]).for_each(|count| packed.divisor(count));
    packed.indices([tile_height, height, usize::from(variant.threads) / down]);
    packed.indices(axes.clone().map(|axis| axis.extent));
    packed.indices(space.phases(guide, variant.width, axes.clone()));
    call.pack_operands(&mut packed, &space, axes.clone(), shape.count())?;
    call.pack_coordinates(&mut packed, &space, axes, shape)?;

    let launch = call.grid(across * height.div_ceil(tile_height), &variant)?;
    // SAFETY: the parameters are those that the source declares, and every edge stays in the array.
    packed.with_pointers(kernel.name(), |parameters| unsafe {
        call.launch(compiled, &launch, parameters, outputs, &Vec::new)
    })
}
