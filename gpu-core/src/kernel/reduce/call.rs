//! The calls of a `reduction!` kernel: where the result goes, and the space that leads to it.

use std::mem::MaybeUninit;

use super::plan::ReducePlan;
use super::{launch, laws};
use crate::array::{Argument, Array, RawArray, typed};
use crate::device::{Buffer, Class, Mapped};
use crate::element::{Element, ElementType};
use crate::error::{Result, bail};
use crate::kernel::call::{Call, hardware};
use crate::kernel::definition::Kernel;
use crate::kernel::walk::{Space, Track, Usage};
use crate::layout::{Dimensions, Layout};

/// Reduces over all axes, and waits for the result.
///
/// # Safety
/// The arguments and `R` must match the kernel's description.
pub unsafe fn reduce_all<R: Element>(kernel: Kernel, arguments: &[Argument<'_>]) -> Result<R> {
    let mut result = MaybeUninit::<R>::uninit();
    // SAFETY: the caller's promise; and on success `result` holds a valid `R`.
    unsafe {
        reduce_to_host(kernel, arguments, R::KS_TYPE, result.as_mut_ptr().cast())
            .map(|()| result.assume_init())
    }
}

/// Reduces over `axes`, and does not wait.
///
/// # Safety
/// As for [`reduce_all`].
pub unsafe fn reduce_along<R: Element>(
    kernel: Kernel,
    axes: &[usize],
    arguments: &[Argument<'_>],
) -> Result<Array<R>> {
    // SAFETY: the caller's promise; and the result is a new array of `R`.
    unsafe { reduce_to_device(kernel, axes, arguments, R::KS_TYPE).map(|result| typed(result)) }
}

/// # Safety
/// As for [`reduce_all`], and `host` must be valid for writing one `element`.
unsafe fn reduce_to_host(
    kernel: Kernel,
    arguments: &[Argument<'_>],
    element: &'static ElementType,
    host: *mut u8,
) -> Result<()> {
    let call = Call::new(kernel, arguments)?;
    let (shape, device) = (call.shape()?, call.device);
    device.refuse_in_recording("return a result").map_err(|error| error.during(kernel.name()))?;
    // SAFETY: the caller's promise; each branch gives the kernel room for one element, and reads
    // it only after the device has finished.
    unsafe {
        if element.size <= Mapped::BYTES {
            let slot = Mapped::new(device)?;
            run(&call, &shape, |_| true, slot.address(), element, &[])?;
            device.backend().synchronize()?;
            slot.host().copy_to_nonoverlapping(host, element.size);
        } else {
            let buffer = Buffer::for_elements(device, 1, element)?;
            run(&call, &shape, |_| true, buffer.address(), element, &[])?;
            buffer.download(buffer.address(), host, element.size)?;
        }
        element.repair_bools(host, 1);
    }
    call.report()
}

/// # Safety
/// As for [`reduce_all`].
unsafe fn reduce_to_device(
    kernel: Kernel,
    axes: &[usize],
    arguments: &[Argument<'_>],
    element: &'static ElementType,
) -> Result<RawArray> {
    let call = Call::new(kernel, arguments)?;
    let (shape, name) = (call.shape()?, kernel.name());
    for (at, axis) in axes.iter().enumerate() {
        if *axis >= shape.len() {
            bail!(Shape, "{name}: axis {axis} is out of range for the shape {shape:?}");
        }
        if axes[..at].contains(axis) {
            bail!(Shape, "{name}: axis {axis} is repeated in {axes:?}");
        }
    }
    let reduced = |axis| axes.contains(&axis);
    let result = RawArray::new(call.device, shape.without(reduced), element)
        .map_err(|error| error.during(name))?;
    if result.layout.count() > 0 {
        // SAFETY: the caller's promise; and `result` has the kept axes.
        unsafe {
            run(&call, &shape, reduced, result.address(), element, std::slice::from_ref(&result))
        }?;
    }
    Ok(result)
}

/// # Safety
/// As for [`reduce_all`], and `result` must be a row-major array of the axes that are kept.
unsafe fn run(
    call: &Call<'_>,
    shape: &Dimensions,
    reduced: impl Fn(usize) -> bool + Copy,
    result: u64,
    element: &ElementType,
    outputs: &[RawArray],
) -> Result<()> {
    let track = call.kernel.counter() + 1;
    let mut space = Space::new(track + 1);
    call.describe(&mut space, shape, &[], reduced);
    space.tracks[track] = Track { usage: Usage::Written, size: element.size, start: result };
    let layout = Layout::row_major(shape.without(reduced));
    let mut strides = layout.strides().iter().rev();
    for (axis, number) in space.axes.iter_mut().zip((0..shape.len()).rev()) {
        axis.reduced = reduced(number);
        axis.strides[track] = if axis.reduced { 0 } else { strides.next().copied().unwrap_or(0) };
    }

    let plan = ReducePlan::new(&mut space, hardware(call.device));
    // SAFETY: the caller's promise; the plan is that of `space`.
    unsafe {
        if call.device.properties().class == Class::Checked && !call.device.is_recording() {
            laws::check(call, &space, &plan, element)?;
        }
        launch::launch(call, &space, plan, element, outputs).map(drop)
    }
}
