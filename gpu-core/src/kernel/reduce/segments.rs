//! Plans and launches reductions by sorted key.

use super::SEGMENTS;
use super::call::{begin, new_results, target_array};
use super::keys::{FAN, Runs};
use super::results::Destination;
use crate::array::{Argument, ArrayRef, RawArray};
use crate::compile::bundle;
use crate::device::{Buffer, Operand};
use crate::element::Integer;
use crate::error::{Result, bail};
use crate::kernel::call::{Call, Packer, hardware, scratch};
use crate::kernel::definition::Kernel;
use crate::kernel::walk::{Access, Hardware, MAX_TRACKS, Space, THREADS, Variant, padded_rank};
use crate::layout::{Dimensions, MAX_RANK};

/// The elements that a lane has in flight.
const UNROLL: usize = 8;
/// With this many columns, neighbouring threads read neighbouring memory if each takes one.
const MANY_COLUMNS: usize = 8;
/// Most nodes lie in no single run, and need only one lane to find that out.
const NODE_LANES: usize = 8;
/// The elements that are worth a block on a CPU.
const SERIAL_ELEMENTS: usize = 1 << 14;

/// Reduces the run of each of `count` keys along the first axis, into new arrays.
///
/// # Safety
/// The arguments and `RESULTS` must match the kernel's description.
pub unsafe fn reduce_by_key<const RESULTS: usize>(
    kernel: Kernel,
    keys: &ArrayRef<impl Integer>,
    count: usize,
    arguments: &[Argument<'_>],
) -> Result<[RawArray; RESULTS]> {
    let (mut call, shape) = begin(kernel, arguments)?;
    let results = new_results(&call, result_shape(&call, &shape, &keys.raw, count)?)?;
    // SAFETY: the caller's promise; and the results are new.
    unsafe { run(&mut call, &shape, keys, &results) }?;
    Ok(results)
}

/// As [`reduce_by_key`], for as many keys as the targets have room for.
///
/// # Safety
/// As for [`reduce_into`](super::reduce_into).
pub unsafe fn reduce_by_key_into<const RESULTS: usize>(
    kernel: Kernel,
    keys: &ArrayRef<impl Integer>,
    arguments: &[Argument<'_>],
    targets: [Argument<'_>; RESULTS],
) -> Result<()> {
    let (mut call, shape) = begin(kernel, arguments)?;
    let results = targets.map(target_array);
    let count = results[0].layout.shape().first().copied().unwrap_or(1);
    let wanted = result_shape(&call, &shape, &keys.raw, count)?;
    results.iter().try_for_each(|result| call.check_target(result, &wanted, |it| *it == wanted))?;
    // SAFETY: the caller's promise; and the results have their shape.
    unsafe { run(&mut call, &shape, keys, &results) }
}

fn result_shape(
    call: &Call<'_>,
    shape: &Dimensions,
    keys: &RawArray,
    count: usize,
) -> Result<Dimensions> {
    let (name, given) = (call.kernel.name(), keys.layout.shape());
    if shape.is_empty() || given[..] != shape[..1] {
        bail!(
            Shape,
            "{name}: the keys are {given:?} and the arguments {shape:?}; there must be one key for each place on the first axis"
        );
    }
    if keys.buffer.device() != call.device {
        let (theirs, ours) = (keys.buffer.device(), call.device);
        bail!(
            DeviceMismatch,
            "{name}: the keys are on {theirs} and the arguments on {ours}; all arrays of a call must be on one device"
        );
    }
    let mut result = *shape;
    result[0] = count;
    Dimensions::new(&result).map_err(|error| error.during(name))
}

/// # Safety
/// The arguments must match the kernel's description, and the results have [`result_shape`].
unsafe fn run<K: Integer>(
    call: &mut Call<'_>,
    shape: &Dimensions,
    keys: &ArrayRef<K>,
    results: &[RawArray],
) -> Result<()> {
    let kernel = call.kernel;
    if bundle::is_being_made() {
        Runs::kernel::<K>().add_to_bundle()?;
        kernel.add_call_to_bundle(&general())?;
    }
    let count = results[0].layout.shape()[0];
    let runs = Runs::find(keys, count).map_err(|error| error.during(kernel.name()))?;
    call.also_reads = Some(runs.edges.raw.buffer.clone());
    if results[0].layout.count() > 0 {
        // SAFETY: the caller's promise.
        unsafe { launch(call, shape, &runs, results) }?;
    }
    Ok(())
}

/// The variant for any call.
fn general() -> Variant {
    Variant {
        walk: SEGMENTS,
        wide: true,
        leading_rank: 1,
        rank: 1 + MAX_RANK as u8,
        width: 1,
        unroll: UNROLL as u8,
        threads: THREADS as u16,
        constants: [FAN as u32, 0, 0, 0, 0, 0],
        access: [Access::Strided; MAX_TRACKS],
        ..Variant::default()
    }
}

/// The space with the keys' axis first. The results move along it by key.
fn space(call: &Call<'_>, shape: &Dimensions, results: &[RawArray]) -> Space {
    let mut space = call.kernel.space_with_results();
    call.describe(&mut space, shape, &[], |axis| axis == 0);
    Destination::Arrays(results).describe(call.kernel, &mut space);
    space.axes[..shape.len()].rotate_right(1);
    space
}

/// The lanes that share a task of about `elements`, and the rounds of a block.
fn divide(elements: usize, columns: usize, hardware: Hardware) -> (usize, usize) {
    match hardware {
        Hardware::Serial => (1, (SERIAL_ELEMENTS / elements.max(1)).max(1)),
        _ if columns >= MANY_COLUMNS => (1, 1),
        _ => (1 << (elements / UNROLL).clamp(1, 32).ilog2(), 1),
    }
}

/// # Safety
/// As for [`run`], and the results must not be empty.
unsafe fn launch(
    call: &mut Call<'_>,
    shape: &Dimensions,
    runs: &Runs,
    results: &[RawArray],
) -> Result<()> {
    let (kernel, device, hardware) = (call.kernel, call.device, hardware(call.device));
    let (length, count) = (shape[0], results[0].layout.shape()[0]);
    let columns = results[0].layout.count() / count;
    let mut space = space(call, shape, results);
    let is_wide_by_element = space.is_wide();
    space.axes[0].extent = count;
    let mut variant = Variant {
        wide: is_wide_by_element || space.is_wide(),
        rank: 1 + padded_rank(shape.len() - 1) as u8,
        threads: if hardware.is_serial() { 1 } else { THREADS as u16 },
        ..general()
    };
    let compiled = match kernel.tuned(device, &variant)? {
        Some(compiled) => compiled,
        None => {
            variant = general();
            kernel.compiled(device, &variant)?
        }
    };

    let levels = std::iter::successors(Some(length / FAN), |nodes| Some(nodes / FAN));
    let levels = levels.take_while(|&nodes| nodes > 0);
    let (states, state_bytes) =
        (levels.clone().sum::<usize>() * columns, compiled.state_bytes.next_multiple_of(4));
    let nodes = Buffer::new(device, states, state_bytes).map_err(|it| it.during(kernel.name()))?;
    let of_nodes = (1..).zip(levels).map(|(level, nodes)| (level, nodes, NODE_LANES * UNROLL));

    for (level, items, elements) in of_nodes.chain([(0, count, length / count)]) {
        let (tasks, (lanes, rounds)) = (items * columns, divide(elements, columns, hardware));
        let axes = space.padded(1, &variant);
        let mut packed = Packer::new(variant.wide);
        packed.begin(8);
        [runs.edges.raw.address(), runs.owners.raw.address(), nodes.address()]
            .into_iter()
            .for_each(|address| packed.word(address));
        let divisors = axes.clone().map(|axis| axis.extent).chain([columns, lanes]);
        divisors.for_each(|size| packed.divisor(size));
        packed.indices([length, level, tasks, rounds]);
        kernel.pack_results(&mut packed, &space, axes.clone());
        call.pack_operands(&mut packed, &space, axes, length)?;

        let tasks_a_block = rounds * usize::from(variant.threads) / lanes;
        let launch = call.grid(tasks.div_ceil(tasks_a_block), &variant)?;
        let own_memory = || {
            let read = |name, array: &ArrayRef<u64>| Operand {
                writable: false,
                ..scratch(name, array.raw.address(), array.len(), 8)
            };
            let mut operands = Destination::Arrays(results).operands(kernel);
            operands.extend([read("edges", &runs.edges), read("owners", &runs.owners)]);
            operands.push(scratch("nodes", nodes.address(), states, state_bytes));
            operands
        };
        // SAFETY: the parameters are those that the source declares, every run lies inside the
        // arguments, and each level's nodes are written before the next level reads them.
        packed.with_pointers(kernel.name(), |parameters| unsafe {
            call.launch(compiled, &launch, parameters, results, &own_memory)
        })?;
    }
    Ok(())
}
