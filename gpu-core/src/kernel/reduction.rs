//! Generates and launches `reduction!` kernels.

use std::mem::MaybeUninit;

use super::Kernel;
use super::call::{Call, scratch};
use super::definition::{Fold, Form};
use super::parameters::Parameters;
use super::plan::{Hardware, ReducePlan, Space, Track, Usage, Variant, Walk};
use super::source::Source;
use super::walk::{Declared, pack_array, padded, parameter_list};
use crate::array::{Argument, Array, RawArray, typed};
use crate::compile::{Program, Snippet};
use crate::device::{Buffer, Device, Function, Mapped, report_alarms};
use crate::element::{Described, Element, ElementType, Kind};
use crate::error::{Result, bail};
use crate::layout::{Dimensions, Layout};

/// Reduces over all axes, and waits for the result.
///
/// # Safety
/// The arguments and `R` must match the kernel's description.
pub unsafe fn reduce_all<R: Element>(kernel: Kernel, arguments: &[Argument<'_>]) -> Result<R> {
    let mut result = MaybeUninit::<R>::uninit();
    // SAFETY: the caller's promise; and on success `result` holds a valid `R`.
    unsafe {
        reduce_to_host(kernel, arguments, R::TYPE, result.as_mut_ptr().cast())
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
    unsafe { reduce_to_device(kernel, axes, arguments, R::TYPE).map(|result| typed(result)) }
}

/// # Safety
/// As for [`reduce_all`], and `host` must be valid for writing one `element`.
unsafe fn reduce_to_host(
    kernel: Kernel,
    arguments: &[Argument<'_>],
    element: &'static ElementType,
    host: *mut u8,
) -> Result<()> {
    let mut call = Call::new(kernel, arguments)?;
    let (shape, device) = (call.shape()?, call.device);
    // SAFETY: the caller's promise; each branch gives the kernel room for one element, and reads
    // it only after the device has finished.
    unsafe {
        if element.size <= Mapped::BYTES {
            let slot = Mapped::new(device)?;
            run(&mut call, &shape, |_| true, slot.address(), element)?;
            device.backend().synchronize()?;
            report_alarms(device, call.alarm)?;
            slot.host().copy_to_nonoverlapping(host, element.size);
        } else {
            let buffer = Buffer::new(device, 1, element.size)?;
            run(&mut call, &shape, |_| true, buffer.address(), element)?;
            call.alarm.inspect(|alarm| buffer.watch(alarm));
            buffer.download(buffer.address(), host, element.size)?;
        }
        element.repair_bools(host, 1);
    }
    Ok(())
}

/// # Safety
/// As for [`reduce_all`].
unsafe fn reduce_to_device(
    kernel: Kernel,
    axes: &[usize],
    arguments: &[Argument<'_>],
    element: &'static ElementType,
) -> Result<RawArray> {
    let mut call = Call::new(kernel, arguments)?;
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
        unsafe { run(&mut call, &shape, reduced, result.address(), element) }?;
        call.alarm.inspect(|alarm| result.buffer.watch(alarm));
    }
    Ok(result)
}

/// # Safety
/// As for [`reduce_all`], and `result` must be a row-major array of the axes that are kept.
unsafe fn run(
    call: &mut Call<'_>,
    shape: &Dimensions,
    reduced: impl Fn(usize) -> bool + Copy,
    result: u64,
    element: &ElementType,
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

    let mut plan = ReducePlan::new(&mut space, Hardware::of(call.device));
    call.note_whole_arrays(&mut plan.variant);
    let variant = &plan.variant;
    let compiled = call.kernel.compiled(call.device, variant)?;
    let state_bytes = compiled.state_bytes.next_multiple_of(4);
    let shared = if plan.splits > 1 {
        Some((
            Buffer::counters(call.device)?,
            Buffer::new(call.device, plan.splits * plan.outputs, state_bytes)?,
        ))
    } else {
        None
    };
    let (tickets, partials) = shared
        .as_ref()
        .map_or((0, 0), |(tickets, partials)| (tickets.address(), partials.address()));

    let (reduced_axes, kept_axes) = space.axes().split_at(plan.reduced_rank);
    let axes =
        padded(reduced_axes, variant.kept).chain(padded(kept_axes, variant.rank - variant.kept));
    let mut packed = Parameters::new(variant.wide);
    packed.begin(8);
    packed.word(tickets);
    packed.word(partials);
    axes.clone()
        .map(|axis| axis.extent)
        .chain([plan.groups, plan.lanes, plan.slots])
        .for_each(|size| packed.divisor(size));
    packed.indices([plan.outputs, plan.length, plan.splits, plan.span]);
    packed.close();
    if variant.walk == Walk::Rows {
        let width = usize::from(variant.width);
        packed.indices([
            plan.rounds,
            plan.peeled.map_or(0, |track| space.tracks[track].phase(width)),
        ]);
        axes.clone().for_each(|axis| {
            packed.index(plan.peeled.map_or(0, |track| axis.strides[track] % width as isize))
        });
    }
    pack_array(
        &mut packed,
        space.tracks[track].start,
        axes.clone().map(|axis| axis.strides[track]),
        element,
    );
    call.pack_operands(&mut packed, &space, axes, plan.length)?;

    let launch = call.grid(plan.blocks(), variant)?;
    let own_memory = || {
        let mut operands = call.alarm_operands();
        operands.push(scratch("result", result, plan.outputs, element.size));
        if plan.splits > 1 {
            operands.push(scratch("tickets", tickets, plan.groups, 4));
            operands.push(scratch("partials", partials, plan.splits * plan.outputs, state_bytes));
        }
        operands
    };
    // SAFETY: the parameters are those that `program` declares, and the plan keeps to their layouts.
    let outcome = packed.with_pointers(call.kernel.name(), |parameters| unsafe {
        call.launch(compiled, &launch, parameters, &[], &own_memory)
    });
    if let (Err(_), Some((tickets, _))) = (&outcome, shared) {
        // A kernel that stopped halfway has not reset them.
        tickets.discard();
    }
    outcome
}

pub(super) fn usual_variant(kernel: Kernel, hardware: Hardware) -> Variant {
    let mut space = kernel.usual_space(true, 1);
    let size = kernel.instance.result.map_or(1, |result| result.size);
    space.tracks[kernel.counter() + 1] = Track { usage: Usage::Written, size, start: 0 };
    ReducePlan::new(&mut space, hardware).variant
}

/// The state's type, unless it is a preamble's. Sums of 16-bit floats are kept in 32 bits.
pub(super) fn state_type(kernel: Kernel, fold: &Fold) -> Option<&'static ElementType> {
    let widened = |result: &'static ElementType| {
        if result.kind == Kind::Float && result.size == 2 { f32::TYPE } else { result }
    };
    kernel.instance.state.or(kernel.instance.result.map(widened)).filter(|_| fold.state.is_none())
}

/// The size of the state, which for a preamble's type only the compiled code knows.
pub(super) fn state_bytes(
    kernel: Kernel,
    device: &Device,
    function: &dyn Function,
) -> Result<usize> {
    let (Form::Reduction(fold) | Form::Scan(fold)) = &kernel.definition.form else { return Ok(0) };
    if let Some(state) = state_type(kernel, fold) {
        return Ok(state.size);
    }
    let (address, _) = function.global("ks_state_bytes")?;
    let mut bytes = [0; 4];
    // SAFETY: `program` defines the variable as an `unsigned`.
    unsafe { device.backend().download(address, bytes.as_mut_ptr(), bytes.len()) }?;
    Ok(u32::from_ne_bytes(bytes) as usize)
}

pub(super) fn program(kernel: Kernel, fold: &Fold, variant: &Variant) -> Program {
    let walk = match variant.walk {
        Walk::Columns => include_str!("cuda/columns.cuh"),
        _ => include_str!("cuda/rows.cuh"),
    };
    let mut source = Source::walking(
        kernel,
        &fold.snippets(),
        &[include_str!("cuda/reduce.cuh"), walk],
        variant,
    );
    let operands = source.operands(kernel, variant);
    let result = kernel.instance.result.unwrap_or(u8::TYPE);
    source.push_fold(kernel, fold, result, &operands);
    let result = source.elements(result, "WRITE", variant.access[kernel.counter() + 1]);
    source.push_entry(
        variant,
        "ks_fold",
        [&*result].into_iter().chain(operands.iter().map(|operand| &*operand.carrier)),
    );
    source.program
}

impl Fold {
    pub(super) fn snippets(&self) -> Vec<&Snippet> {
        [&self.map, &self.reduce, &self.identity]
            .into_iter()
            .chain(&self.state)
            .chain(&self.finish)
            .collect()
    }
}

impl Source {
    /// Defines `ks_fold`, which holds the state's type and a function for each expression.
    pub fn push_fold(
        &mut self,
        kernel: Kernel,
        fold: &Fold,
        result: &ElementType,
        operands: &[Declared],
    ) {
        let (state, result) =
            (state_type(kernel, fold).map(|state| self.c_name(state)), self.c_name(result));
        let program = &mut self.program;
        program.push("struct ks_fold {\ntypedef");
        match &fold.state {
            Some(name) => program.push_snippet(name),
            None => program.push(state.unwrap_or(result)),
        }
        program.push(format_args!("ks_state;\ntypedef {result} ks_result;"));
        let mut function =
            |kind: &str, name: &str, parameters: &str, expression: Option<&Snippet>| {
                program.push(format_args!(
                    "static KS_DEVICE {kind} {name}({parameters}) {{ return {kind}("
                ));
                match expression {
                    Some(expression) => program.push_snippet(expression),
                    None => program.push("a"),
                }
                program.push("); }");
            };
        function("ks_state", "ks_map", &parameter_list(operands), Some(&fold.map));
        function("ks_state", "ks_reduce", "const ks_state a, const ks_state b", Some(&fold.reduce));
        function("ks_state", "ks_identity", "", Some(&fold.identity));
        let known = match kernel.definition.form {
            Form::Scan(_) => "const ks_state a, const long long n, const long long i",
            _ => "const ks_state a, const long long n",
        };
        function("ks_result", "ks_finish", known, fold.finish.as_ref());
        program.push("};");
        if fold.state.is_some() {
            program.push(
                "extern \"C\" { __device__ unsigned ks_state_bytes = sizeof(ks_fold::ks_state); }",
            );
        }
    }
}
