//! Launches `scan!` kernels.

use super::Scan;
use super::plan::ScanPlan;
use crate::array::{Argument, RawArray, ViewMut, typed};
use crate::device::Buffer;
use crate::element::{Described, Element, ElementType};
use crate::error::{Result, bail};
use crate::kernel::call::{Call, Packer, hardware, scratch};
use crate::kernel::definition::{Kernel, assign};
use crate::kernel::walk::{Hardware, Space, Track, Usage, pack_array};
use crate::layout::{Dimensions, Layout};

/// Only the compiler knows the size of a preamble's type, and planning comes first.
const ASSUMED_STATE_BYTES: usize = 16;

/// Scans along `axis`, or else over all elements into an array with one axis. Does not wait.
///
/// # Safety
/// The arguments must match the kernel's description.
pub unsafe fn scan(
    kernel: Kernel,
    axis: Option<usize>,
    is_exclusive: bool,
    arguments: &[Argument<'_>],
) -> Result<[RawArray; 1]> {
    let call = Call::new(kernel, arguments)?;
    let [shape, result_shape] = shapes(&call, axis)?;
    let result = RawArray::new(call.device, result_shape, result_type(kernel))
        .map_err(|error| error.during(kernel.name()))?;
    // SAFETY: the caller's promise; and the result is new.
    unsafe { scan_to(&call, &shape, axis, is_exclusive, &result) }?;
    Ok([result])
}

/// As [`scan`], but into an array of the result's shape.
///
/// # Safety
/// As for [`scan`], and `R` must be the kernel's result.
pub unsafe fn scan_into<R: Element>(
    kernel: Kernel,
    axis: Option<usize>,
    is_exclusive: bool,
    arguments: &[Argument<'_>],
    target: ViewMut<'_, R>,
) -> Result<()> {
    let call = Call::new(kernel, arguments)?;
    let [shape, wanted] = shapes(&call, axis)?;
    call.check_target(&target.raw, &wanted, |given| *given == wanted)?;
    // SAFETY: the caller's promise; and each result is row-major, of its shape, and ours to write.
    unsafe {
        if target.is_contiguous() {
            return scan_to(&call, &shape, axis, is_exclusive, &target.raw);
        }
        // The plans take their order from the result's.
        let [result] = scan(kernel, axis, is_exclusive, arguments)?;
        assign(typed::<R>(result), target)
    }
}

/// Checks the arguments, and gives their shape and the result's.
fn shapes(call: &Call<'_>, axis: Option<usize>) -> Result<[Dimensions; 2]> {
    call.kernel.as_kind().map_or(Ok(()), |Scan(fold)| fold.check_finish(call))?;
    let (shape, name) = (call.shape()?, call.kernel.name());
    match axis {
        None => Ok([shape, Dimensions::new(&[shape.count()])?]),
        Some(axis) if axis < shape.len() => Ok([shape; 2]),
        Some(axis) => bail!(Shape, "{name}: axis {axis} is out of range for the shape {shape:?}"),
    }
}

/// # Safety
/// As for [`scan`], and `result` must be contiguous and have an element for each of `shape`.
unsafe fn scan_to(
    call: &Call<'_>,
    shape: &Dimensions,
    axis: Option<usize>,
    is_exclusive: bool,
    result: &RawArray,
) -> Result<()> {
    if shape.count() > 0 {
        let mut space = space(call, shape, axis, result);
        // SAFETY: the caller's promise; and `space` describes the arguments and `result`.
        unsafe { run(call, &mut space, is_exclusive, result) }?;
    }
    Ok(())
}

fn space(call: &Call<'_>, shape: &Dimensions, axis: Option<usize>, result: &RawArray) -> Space {
    let scanned = |number| axis.is_none_or(|axis| axis == number);
    let track = call.kernel.counter() + 1;
    let mut space = Space::new(track + 1);
    call.describe(&mut space, shape, &[], scanned);
    space.tracks[track] =
        Track { usage: Usage::Written, size: result.element.size, start: result.address() };
    let layout = Layout::row_major(*shape);
    for (axis, number) in space.axes.iter_mut().zip((0..shape.len()).rev()) {
        axis.reduced = scanned(number);
        axis.strides[track] = layout.strides()[number];
    }
    space
}

/// # Safety
/// As for [`scan`], and `space` must be that of the call, with `result` as its last track.
unsafe fn run(
    call: &Call<'_>,
    space: &mut Space,
    is_exclusive: bool,
    result: &RawArray,
) -> Result<()> {
    let (kernel, device, track) = (call.kernel, call.device, space.used - 1);
    let mut plan = plan(kernel, space, hardware(device));
    call.note_whole_arrays(&mut plan.variant);
    let compiled = match kernel.tuned(device, &plan.variant)? {
        Some(compiled) => compiled,
        None => kernel.compiled(device, plan.generalise(space))?,
    };
    let variant = &plan.variant;
    let launch = call.grid(plan.blocks, variant)?;

    let words = plan.status_words(compiled.state_bytes);
    let status = (words > 0)
        .then(|| Buffer::new(device, words, 8))
        .transpose()
        .map_err(|error| error.during(kernel.name()))?;
    let status_address = status.as_ref().map_or(0, Buffer::address);
    if let Some(status) = &status {
        // SAFETY: the buffer is new, and of this size.
        unsafe { status.zero(status_address, words * 8) }?;
    }

    let axes = space.padded(plan.scanned_rank, variant);
    let mut packed = Packer::new(variant.wide);
    packed.begin(8);
    packed.word(status_address);
    axes.clone().map(|axis| axis.extent).chain([plan.lines]).for_each(|size| packed.divisor(size));
    packed.indices([plan.length, plan.span, plan.prefetch_distance, is_exclusive.into()]);
    pack_array(
        &mut packed,
        result.address(),
        axes.clone().map(|axis| axis.strides[track]),
        result.element,
    );
    call.pack_operands(&mut packed, space, axes, plan.length)?;

    let own_memory = || {
        let mut operands =
            vec![scratch("result", result.address(), result.layout.count(), result.element.size)];
        operands.extend((words > 0).then(|| scratch("status", status_address, words, 8)));
        operands
    };
    // SAFETY: the parameters are those that `program` declares, and the plan keeps to their layouts.
    packed.with_pointers(kernel.name(), |parameters| unsafe {
        call.launch(compiled, &launch, parameters, std::slice::from_ref(result), &own_memory)
    })
}

pub(super) fn result_type(kernel: Kernel) -> &'static ElementType {
    kernel.instance.result.unwrap_or(u8::KS_TYPE)
}

pub(super) fn plan(kernel: Kernel, space: &mut Space, hardware: Hardware) -> ScanPlan {
    let state = kernel.as_kind().and_then(|Scan(fold)| fold.state_type(kernel));
    ScanPlan::new(space, state.map_or(ASSUMED_STATE_BYTES, |state| state.size), hardware)
}
