//! The calls of a `reduction!` kernel: where the results go, and the space that leads to them.

use std::mem::MaybeUninit;

use super::plan::ReducePlan;
use super::results::Destination;
use super::{Reduction, launch, laws};
use crate::array::{Argument, Array, RawArray, typed};
use crate::device::{Buffer, Class, Mapped};
use crate::element::Element;
use crate::error::Result;
use crate::kernel::call::{Call, hardware};
use crate::kernel::definition::Kernel;
use crate::layout::{Dimensions, check_axes};

/// Reduces over all axes, and waits for the result.
///
/// # Safety
/// The arguments must match the kernel's description, and `R` be what its `finish` gives.
pub unsafe fn reduce_all<R: Copy>(kernel: Kernel, arguments: &[Argument<'_>]) -> Result<R> {
    let mut result = MaybeUninit::<R>::uninit();
    // SAFETY: the caller's promise; and on success `result` holds a valid `R`.
    unsafe {
        reduce_to_host(kernel, arguments, result.as_mut_ptr().cast()).map(|()| result.assume_init())
    }
}

/// [`reduce_axes`] for a kernel with one result.
///
/// # Safety
/// As for [`reduce_all`].
pub(crate) unsafe fn reduce_along<R: Element>(
    kernel: Kernel,
    axes: &[usize],
    arguments: &[Argument<'_>],
) -> Result<Array<R>> {
    // SAFETY: the caller's promise; and the result is a new array of `R`.
    unsafe { reduce_axes(kernel, axes, false, arguments).map(|[result]| typed(result)) }
}

/// Reduces over `axes` into new arrays, in which those axes are absent or else have length 1.
///
/// # Safety
/// The arguments and `RESULTS` must match the kernel's description.
pub unsafe fn reduce_axes<const RESULTS: usize>(
    kernel: Kernel,
    axes: &[usize],
    keeps_axes: bool,
    arguments: &[Argument<'_>],
) -> Result<[RawArray; RESULTS]> {
    let (call, shape) = begin(kernel, arguments)?;
    let [dropped, kept] = result_shapes(kernel, &shape, Some(axes))?;
    let results = new_results(&call, if keeps_axes { kept } else { dropped })?;
    // SAFETY: the caller's promise; and the results are new.
    unsafe { reduce_to_arrays(&call, &shape, Some(axes), &results) }?;
    Ok(results)
}

/// Reduces over `axes`, or else over all, into arrays of either shape that [`reduce_axes`] gives.
///
/// # Safety
/// The arguments and `targets` must match the kernel's description, and the targets must be
/// borrowed mutably.
pub unsafe fn reduce_into<const RESULTS: usize>(
    kernel: Kernel,
    axes: Option<&[usize]>,
    arguments: &[Argument<'_>],
    targets: [Argument<'_>; RESULTS],
) -> Result<()> {
    let (call, shape) = begin(kernel, arguments)?;
    let [dropped, kept] = result_shapes(kernel, &shape, axes)?;
    let fits = |given: &Dimensions| {
        [dropped, kept].contains(given) || axes.is_none() && given.count() == 1
    };
    let results = targets.map(target_array);
    results.iter().try_for_each(|result| call.check_target(result, &dropped, fits))?;
    // SAFETY: the caller's promise; and the results have the kept axes.
    unsafe { reduce_to_arrays(&call, &shape, axes, &results) }
}

pub(super) fn target_array(target: Argument<'_>) -> RawArray {
    target.array().unwrap_or_else(|| unreachable!("a target is an array")).clone()
}

/// Checks the arguments, and finds their shape.
pub(super) fn begin<'a>(
    kernel: Kernel,
    arguments: &'a [Argument<'a>],
) -> Result<(Call<'a>, Dimensions)> {
    let call = Call::new(kernel, arguments)?;
    kernel.as_kind().map_or(Ok(()), |Reduction(fold)| fold.check_finish(&call))?;
    let shape = call.shape()?;
    Ok((call, shape))
}

pub(super) fn new_results<const RESULTS: usize>(
    call: &Call<'_>,
    shape: Dimensions,
) -> Result<[RawArray; RESULTS]> {
    let mut results = call.kernel.results();
    call.new_arrays(|_| match results.next() {
        Some((element, _)) => (shape, element),
        None => unreachable!("the kernel has this many results"),
    })
}

/// The shape without the reduced axes, and with each of them at length 1.
fn result_shapes(
    kernel: Kernel,
    shape: &Dimensions,
    axes: Option<&[usize]>,
) -> Result<[Dimensions; 2]> {
    check_axes(kernel.name(), shape, axes.unwrap_or_default())?;
    let mut kept = *shape;
    (0..shape.len()).filter(|&axis| is_reduced(axes, axis)).for_each(|axis| kept[axis] = 1);
    Ok([shape.without(|axis| is_reduced(axes, axis)), kept])
}

fn is_reduced(axes: Option<&[usize]>, axis: usize) -> bool {
    axes.is_none_or(|axes| axes.contains(&axis))
}

/// # Safety
/// As for [`reduce_all`], and `host` must be valid for writing what `finish` gives.
unsafe fn reduce_to_host(kernel: Kernel, arguments: &[Argument<'_>], host: *mut u8) -> Result<()> {
    let (call, shape) = begin(kernel, arguments)?;
    let (device, element) = (call.device, kernel.finished_type());
    device.refuse_in_recording("return a result").map_err(|error| error.during(kernel.name()))?;
    // SAFETY: the caller's promise; each branch gives the kernel room for one element, and reads
    // it only after the device has finished.
    unsafe {
        if element.size <= Mapped::BYTES {
            let slot = Mapped::new(device)?;
            run(&call, &shape, None, Destination::Scratch(slot.address(), 1))?;
            device.backend().synchronize()?;
            slot.host().copy_to_nonoverlapping(host, element.size);
        } else {
            let buffer = Buffer::for_elements(device, 1, element)?;
            run(&call, &shape, None, Destination::Scratch(buffer.address(), 1))?;
            buffer.download(buffer.address(), host, element.size)?;
        }
        element.repair_bools(host, 1);
    }
    call.report()
}

/// # Safety
/// As for [`run`].
unsafe fn reduce_to_arrays(
    call: &Call<'_>,
    shape: &Dimensions,
    axes: Option<&[usize]>,
    results: &[RawArray],
) -> Result<()> {
    if results[0].layout.count() > 0 {
        // SAFETY: the caller's promise.
        unsafe { run(call, shape, axes, Destination::Arrays(results)) }?;
    }
    Ok(())
}

/// # Safety
/// The arguments must match the kernel's description, and `destination` have room for the results.
unsafe fn run(
    call: &Call<'_>,
    shape: &Dimensions,
    axes: Option<&[usize]>,
    destination: Destination<'_>,
) -> Result<()> {
    let mut space = call.kernel.space_with_results();
    call.describe(&mut space, shape, &[], |axis| is_reduced(axes, axis));
    for (axis, number) in space.axes.iter_mut().zip((0..shape.len()).rev()) {
        axis.reduced = is_reduced(axes, number);
    }
    destination.describe(call.kernel, &mut space);

    let plan = ReducePlan::new(&mut space, hardware(call.device));
    // SAFETY: the caller's promise; the plan is that of `space`.
    unsafe {
        if call.device.properties().class == Class::Checked && !call.device.is_recording() {
            laws::check(call, &space, &plan)?;
        }
        launch::launch(call, &space, plan, destination).map(drop)
    }
}
