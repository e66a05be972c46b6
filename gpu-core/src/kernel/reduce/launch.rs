//! Launches a planned reduction.

use super::ROWS;
use super::plan::{MOST_SPLIT_GROUPS, ReducePlan};
use super::results::Destination;
use crate::device::Buffer;
use crate::error::Result;
use crate::kernel::call::{Call, Packer, scratch};
use crate::kernel::walk::Space;

const _: () = assert!(MOST_SPLIT_GROUPS <= Buffer::COUNTERS);

/// Queues the kernel. Returns the states that it leaves, if any, and the bytes of each.
///
/// # Safety
/// `space` must describe the call's arguments, and as its last tracks `destination`, which has
/// room for the plan's results.
pub(crate) unsafe fn launch(
    call: &Call<'_>,
    space: &Space,
    mut plan: ReducePlan,
    destination: Destination<'_>,
) -> Result<Option<(Buffer, usize)>> {
    call.note_whole_arrays(&mut plan.variant);
    let compiled = match call.kernel.tuned(call.device, &plan.variant)? {
        Some(compiled) => compiled,
        None => call.kernel.compiled(call.device, plan.generalise(space))?,
    };
    plan.divide(space, compiled.hardware);
    let variant = &plan.variant;
    let (states, state_bytes) = (plan.states(), compiled.state_bytes.next_multiple_of(4));
    let tickets = (plan.splits > 1).then(|| Buffer::counters(call.device)).transpose()?;
    let partials =
        (states > 0).then(|| Buffer::new(call.device, states, state_bytes)).transpose()?;
    let address = |buffer: &Option<Buffer>| buffer.as_ref().map_or(0, Buffer::address);

    let axes = space.padded(plan.reduced_rank, variant);
    let mut packed = Packer::new(variant.wide);
    packed.begin(8);
    packed.word(address(&tickets));
    packed.word(address(&partials));
    let divisors =
        axes.clone().map(|axis| axis.extent).chain([plan.groups, plan.lanes, plan.slots]);
    divisors.for_each(|size| packed.divisor(size));
    packed.indices([plan.outputs, plan.length, plan.splits, plan.span]);
    packed.close();
    if variant.walk == ROWS {
        let width = usize::from(variant.width);
        packed
            .indices([plan.rounds, plan.peeled.map_or(0, |lead| space.tracks[lead].phase(width))]);
        packed.indices(
            axes.clone().map(|axis| {
                plan.peeled.map_or(0, |lead| axis.strides[lead] as usize & (width - 1))
            }),
        );
    }
    call.kernel.pack_results(&mut packed, space, axes.clone());
    call.pack_operands(&mut packed, space, axes, plan.length)?;

    let launch = call.grid(plan.blocks(), variant)?;
    let own_memory = || {
        let mut operands = destination.operands(call.kernel);
        operands.extend(
            tickets.as_ref().map(|tickets| scratch("tickets", tickets.address(), plan.groups, 4)),
        );
        operands.extend(
            partials
                .as_ref()
                .map(|partials| scratch("partials", partials.address(), states, state_bytes)),
        );
        operands
    };
    // SAFETY: the parameters are those that the source declares, and the plan keeps to their layouts.
    let outcome = packed.with_pointers(call.kernel.name(), |parameters| unsafe {
        call.launch(compiled, &launch, parameters, destination.arrays(), &own_memory)
    });
    if let (Err(_), Some(tickets)) = (&outcome, tickets) {
        // A kernel that stopped halfway has not reset them.
        tickets.discard();
    }
    outcome.map(|()| partials.map(|partials| (partials, state_bytes)))
}
