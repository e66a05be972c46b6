//! Plans and launches elementwise kernels that read their neighbours.

use super::PATCHES;
use crate::array::RawArray;
use crate::device::Edge;
use crate::error::{Result, bail};
use crate::kernel::call::{Call, Packer, hardware};
use crate::kernel::definition::{Generic, Kernel};
use crate::kernel::rows::knob;
use crate::kernel::walk::{Access, Axis, Hardware, MAX_TRACKS, Space, THREADS, Usage};
use crate::kernel::walk::{Variant, padded_rank};
use crate::layout::{Dimensions, MAX_RANK};

/// The names of a variant's constants. The last three say where the shape's last axes are.
pub(super) const CONSTANTS: [&str; 6] =
    ["STRIP", "PEELED", "FAR", "LAST", "SECOND_LAST", "THIRD_LAST"];
const STRIP: usize = 0;
const PEELED: usize = 1;
const FAR: usize = 2;
const LAST: usize = 3;

const MOST_AXES: usize = 3;
const MOST_HELD: usize = 128;
/// The elements of a patch times their neighbours. More would take too long to compile.
const MOST_TAPS: usize = 512;
/// An index with any offset stays within what a space allows for.
const MOST_RADIUS: i128 = 1 << 20;

/// What `#[window]` says of a parameter.
pub struct Window {
    /// The parameter's position.
    pub parameter: usize,
    /// What lies outside the array.
    pub edge: Edge,
    /// Where its radii are among the instance's constants, since generics may decide them.
    pub radii: std::ops::Range<usize>,
}

impl Window {
    /// The radius of each of the last axes, as the user gave it.
    pub(super) fn radii(&self, kernel: Kernel) -> impl DoubleEndedIterator<Item = i128> + use<> {
        kernel.instance.generics[self.radii.clone()].iter().map(|generic| match generic {
            Generic::Constant(.., radius) => *radius,
            Generic::Type(..) => unreachable!("the macro describes a radius as a constant"),
        })
    }
}

/// The largest radius along the last axis, the one before it, and so on.
fn reach(kernel: Kernel, windows: &[Window]) -> [usize; MOST_AXES] {
    let mut reach = [0; MOST_AXES];
    for window in windows {
        let radii = reach.iter_mut().zip(window.radii(kernel).rev());
        radii.for_each(|(most, radius)| *most = radius.max(*most as i128) as usize);
    }
    reach
}

/// How many elements a snippet can see from each, or else more than [`MOST_HELD`].
fn neighbours(kernel: Kernel, windows: &[Window]) -> usize {
    reach(kernel, windows).iter().map(|radius| 2 * radius.min(&MOST_HELD) + 1).product()
}

/// Whether the windows are small enough for a thread's registers.
pub(super) fn are_held(kernel: Kernel, windows: &[Window]) -> bool {
    neighbours(kernel, windows) <= MOST_HELD
}

/// Refuses radii that are absurd, and a shape that lacks their axes.
pub(super) fn check(kernel: Kernel, windows: &[Window], shape: &Dimensions) -> Result<()> {
    for window in windows {
        let (name, parameter) =
            (kernel.name(), kernel.definition.parameters[window.parameter].name);
        if let Some(radius) = window.radii(kernel).find(|it| !(0..=MOST_RADIUS).contains(it)) {
            bail!(
                Argument,
                "{name}: the window of `{parameter}` has the radius {radius}; it must be from 0 to {MOST_RADIUS}"
            );
        }
        if shape.len() < window.radii.len() {
            bail!(
                Shape,
                "{name}: the window of `{parameter}` covers {} axes, and the shape is {shape:?}",
                window.radii.len()
            );
        }
    }
    Ok(())
}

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
    plan(&mut space, kernel, windows, hardware)
}

/// The track whose order and alignment a plan follows.
fn lead(space: &Space, windows: &[Window]) -> usize {
    space.largest(Usage::Written).unwrap_or(windows[0].parameter)
}

/// Reorders the axes of `space`, which is not empty, as its output lies in memory.
fn plan(space: &mut Space, kernel: Kernel, windows: &[Window], hardware: Hardware) -> Variant {
    let (rank, reach) = (space.rank, reach(kernel, windows));
    let first = windows[0].parameter;
    let lead = lead(space, windows);
    let mut order: [usize; MAX_RANK] = std::array::from_fn(|axis| axis);
    order[..rank].sort_by_key(|&axis| (space.axes[axis].extent == 1, space.axes[axis].pace(lead)));
    // The threads of a tile go along the first two axes, and so share the lines of a turned input.
    if let Some(turned) = turned_axis(space, first, order[0]) {
        let position = order.iter().position(|&axis| axis == turned).unwrap_or(1);
        order[1..=position].rotate_right(1);
    }
    space.axes = order.map(|axis| space.axes[axis]);
    let radius = |position: usize| reach.get(order[position]).copied().unwrap_or(0);
    let axes = space.axes();

    let is_packed = |track: usize| {
        let is_window = windows.iter().any(|window| window.parameter == track);
        match space.access(track, 0, space.widest_pack(space.memory()), 0) {
            _ if space.tracks[track].usage == Usage::Read && !is_window => true,
            Access::Shifted => rank == 1,
            Access::Strided => is_window && turned_axis(space, track, 0).is_some(),
            _ => true,
        }
    };
    let room = match are_held(kernel, windows) {
        true => 1 << (MOST_TAPS / neighbours(kernel, windows)).min(knob("PATCH", 16)).ilog2(),
        false => 1,
    };
    let widest = space.widest_pack(space.memory()).min(room).min(8);
    let width = if axes[0].extent >= widest && space.memory().all(is_packed) { widest } else { 1 };
    // Where no neighbour is in another run, each run can start its packs at its own boundary.
    let is_flat = (1..rank).all(|position| radius(position) == 0);
    let is_peeled = width < widest
        && !hardware.is_serial()
        && axes[0].extent >= knob("WPEEL", 32) * widest
        && is_flat
        && space.memory().all(|track| match space.tracks[track].usage {
            Usage::Written => space.peeled_access(track, lead, widest) == Access::Packed,
            _ => axes[0].strides[track].abs() <= 1,
        });
    let width = if is_peeled { widest } else { width };

    // A patch is tall where that saves most: along an input's own fastest axis, or else along the
    // widest radius. Of equals the slowest is best, since a tile spans the others.
    let height = (room / width).min(match hardware {
        Hardware::Serial => 1,
        _ if hardware == Hardware::TINY => 2,
        Hardware::Parallel { .. } if is_flat => knob("FLAT", 8),
        Hardware::Parallel { .. } => knob("TALL", 4),
    });
    let tall = (1..rank).filter(|&position| axes[position].extent >= height);
    let strip = turned_axis(space, first, 0).or(tall.max_by_key(|&position| radius(position)));
    let strip = strip.filter(|_| !is_peeled);

    let mut variant = Variant {
        walk: PATCHES,
        wide: space.is_wide(),
        rank: padded_rank(rank) as u8,
        width: width as u8,
        unroll: strip.map_or(1, |_| height as u8),
        threads: knob("WT", THREADS) as u16,
        access: [Access::Packed; MAX_TRACKS],
        ..Variant::default()
    };
    for track in space.memory() {
        variant.access[track] = match is_peeled {
            true => space.peeled_access(track, lead, width),
            false => space.access(track, 0, width, 0),
        };
    }
    variant.constants[PEELED] = is_peeled.into();
    variant.constants[STRIP] = strip.unwrap_or(0) as u32;
    variant.constants[FAR] =
        (0..rank).any(|position| radius(position) > axes[position].extent).into();
    for (position, &axis) in order[..rank].iter().enumerate().filter(|(_, axis)| **axis < MOST_AXES)
    {
        variant.constants[LAST + axis] = position as u32;
    }
    variant
}

/// The axis along which a track is adjacent, if that is not `fastest`.
fn turned_axis(space: &Space, track: usize, fastest: usize) -> Option<usize> {
    let is_adjacent =
        |&axis: &usize| space.axes[axis].extent > 1 && space.axes[axis].pace(track) == 0;
    (0..space.rank).find(is_adjacent).filter(|&axis| axis != fastest)
}

/// How many patches a tile has along the first axis, which has `count`.
fn tile_width(count: usize, height: usize, variant: &Variant, is_turned: bool) -> usize {
    let threads = usize::from(variant.threads);
    let usual = if is_turned { knob("TTX", 8) } else { knob("TX", 32) };
    match usual.max(threads / height) {
        widest if count.is_multiple_of(widest) => widest,
        _ if count <= threads && count * (threads / count) >= threads * 3 / 4 && !is_turned => {
            count
        }
        widest => widest.min(count),
    }
}

/// # Safety
/// As for [`elementwise`](super::elementwise()), and [`check`] must have passed.
pub(super) unsafe fn run(
    call: &Call<'_>,
    windows: &[Window],
    shape: &Dimensions,
    outputs: &[RawArray],
) -> Result<()> {
    let (kernel, mut space) = (call.kernel, call.kernel.new_space());
    call.describe(&mut space, shape, outputs, |_| true);
    let as_given = space.axes;
    let mut variant = plan(&mut space, kernel, windows, hardware(call.device));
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
    let guide = (variant.constants[PEELED] == 1).then(|| lead(&space, windows));
    let most_before = guide.map_or(0, |_| usize::from(variant.width) - 1);
    let patches = axes.clone().enumerate().map(|(position, axis)| match position {
        0 => (most_before + axis.extent).div_ceil(variant.width.into()),
        _ if position == variant.constants[STRIP] as usize => {
            axis.extent.div_ceil(variant.unroll.into())
        }
        _ => axis.extent,
    });
    let (width, height) = (patches.clone().take(1).product(), patches.clone().skip(1).product());
    let is_turned = turned_axis(&space, windows[0].parameter, 0).is_some();
    let tile_width = tile_width(width, height, &variant, is_turned);
    let (tile_height, across) =
        (usize::from(variant.threads) / tile_width, width.div_ceil(tile_width));

    let mut packed = Packer::new(variant.wide);
    packed.begin(8);
    patches.chain([tile_width, across]).for_each(|count| packed.divisor(count));
    packed.indices([tile_height, height]);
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
