//! The calls of a `rowwise!` kernel: which axes make a row, and where the results go.

use super::Rowwise;
use super::launch::{Prepared, launch};
use super::passes::Rule;
use super::recent::{Key, Shapes};
use crate::array::{Argument, RawArray};
use crate::error::{Result, bail};
use crate::kernel::call::{Call, Packer};
use crate::kernel::definition::{Kernel, Role};
use crate::layout::{Dimensions, check_axes};

/// Runs a row kernel along `axes`, or the last axis, and returns the outputs that it allocates.
///
/// # Safety
/// As for [`elementwise`](crate::kernel::emitted::elementwise()).
pub unsafe fn rowwise<const OUTPUTS: usize>(
    kernel: Kernel,
    axes: Option<&[usize]>,
    arguments: &[Argument<'_>],
) -> Result<[RawArray; OUTPUTS]> {
    let Some(rowwise) = kernel.as_kind::<Rowwise>() else {
        unreachable!("only `rowwise!` calls this")
    };
    let (call, name) = (Call::new(kernel, arguments)?, kernel.name());
    let new_outputs =
        |shapes: &Shapes| call.new_outputs(|track| shapes[usize::from(rowwise.is_per_row(track))]);
    let key = Key::of(&call, axes);
    // SAFETY: the caller's promise.
    if let Some(outcome) = unsafe { key.repeat(&call, new_outputs) } {
        return outcome;
    }
    let shape = call.shape_with(|track| !rowwise.is_per_row(track))?;
    let last = shape.len().checked_sub(1);
    let axes = axes.unwrap_or(last.as_slice());
    check_axes(name, &shape, axes)?;
    let kept = shape.without(|axis| axes.contains(&axis));
    for (track, array) in
        arguments.iter().enumerate().filter(|(track, _)| rowwise.is_per_row(*track))
    {
        if let Some(given) = array.array().map(|it| it.layout.shape()).filter(|it| **it != kept) {
            bail!(
                Shape,
                "{name}: `{}` has the shape {given:?}, and the rows of {shape:?} along {axes:?} have {kept:?}",
                kernel.definition.parameters[track].name
            );
        }
    }
    let outputs = new_outputs(&[shape, kept])?;
    let remember = |prepared, packed: &Packer| key.remember([shape, kept], prepared, packed);
    // SAFETY: the caller's promise, and the outputs have the shapes that the kernel writes.
    unsafe {
        if shape.count() > 0 {
            run(&call, rowwise, &shape, axes, &outputs, false, &remember)?;
        } else if kept.count() > 0 && rowwise.per_row != 0 {
            run_on_empty_rows(&call, rowwise, &shape, axes, &outputs)?;
        }
    }
    Ok(outputs)
}

/// # Safety
/// As for [`rowwise`], and `shape` must have elements.
unsafe fn run(
    call: &Call<'_>,
    rowwise: &Rowwise,
    shape: &Dimensions,
    axes: &[usize],
    outputs: &[RawArray],
    is_empty: bool,
    remember: &dyn Fn(Prepared, &Packer),
) -> Result<()> {
    let mut space = call.kernel.new_space();
    call.describe(&mut space, shape, outputs, |axis| axes.contains(&axis));
    for (axis, number) in space.axes.iter_mut().zip((0..shape.len()).rev()) {
        axis.reduced = axes.contains(&number);
    }
    let arrays = call.arguments.iter().map(Argument::array).chain(outputs.iter().map(Some));
    for (track, array) in arrays.enumerate().filter(|(track, _)| rowwise.is_per_row(*track)) {
        let mut strides = array.iter().flat_map(|array| array.layout.strides()).rev();
        for axis in &mut space.axes[..shape.len()] {
            axis.strides[track] = if axis.reduced { 0 } else { strides.next().map_or(0, |it| *it) };
        }
    }
    // SAFETY: the caller's promise, and `space` describes the call.
    unsafe { launch(call, rowwise, &mut space, shape, outputs, is_empty, remember) }
}

/// Gives each row one element of zeros, which is in no fold but leaves the results of its row.
///
/// # Safety
/// As for [`rowwise`], and only `axes` may be empty.
#[cold]
unsafe fn run_on_empty_rows(
    call: &Call<'_>,
    rowwise: &Rowwise,
    shape: &Dimensions,
    axes: &[usize],
    outputs: &[RawArray],
) -> Result<()> {
    let (kernel, name) = (call.kernel, call.kernel.name());
    if rowwise.passes(kernel)?.folds.iter().any(|fold| matches!(fold.rule, Rule::Min | Rule::Max)) {
        bail!(
            Shape,
            "{name}: the rows of {shape:?} along {axes:?} are empty, so they have no minimum or maximum"
        );
    }
    let parameters = kernel.definition.parameters;
    if let Some(written) = parameters.iter().find(|parameter| parameter.role == Role::WholeMut) {
        bail!(
            Shape,
            "{name}: the rows of {shape:?} along {axes:?} are empty, so no element can give their \
             results without also writing `{}`",
            written.name
        );
    }
    let single = |(axis, &extent): (usize, &usize)| if axes.contains(&axis) { 1 } else { extent };
    let single = Dimensions::new(&shape.iter().enumerate().map(single).collect::<Vec<_>>())?;
    let stand_in = |track: usize, array: &RawArray| -> Result<RawArray> {
        if parameters[track].role == Role::Whole || array.layout.count() > 0 {
            return Ok(array.clone());
        }
        let zeros = RawArray::new(call.device, single, array.element)?;
        // SAFETY: the array is new and contiguous.
        unsafe { zeros.buffer.zero(zeros.address(), single.count() * array.element.size) }?;
        Ok(zeros)
    };
    let given = call.arguments.iter().enumerate();
    let given = given.map(|(track, it)| it.array().map(|array| stand_in(track, array)).transpose());
    let given = given.collect::<Result<Vec<_>>>()?;
    let made = outputs.iter().zip(given.len()..).map(|(array, track)| stand_in(track, array));
    let made = made.collect::<Result<Vec<_>>>()?;
    let arguments = given.iter().zip(call.arguments);
    let arguments: Vec<_> =
        arguments.map(|(array, it)| array.as_ref().map_or(*it, Argument::Array)).collect();
    // SAFETY: the caller's promise, and each stand-in has an element for each row.
    unsafe { run(&Call::new(kernel, &arguments)?, rowwise, &single, axes, &made, true, &|_, _| ()) }
}
