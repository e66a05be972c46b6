//! Plans and launches a row kernel.

use super::dense::DensePlan;
use super::division::{Chip, Division, Exchange};
use super::plan::{Roles, RowPlan, has};
use super::{LONG, Rowwise};
use crate::array::RawArray;
use crate::compile::bundle;
use crate::device::{Buffer, Class, Device, Launch};
use crate::error::Result;
use crate::kernel::call::{Call, Packer, hardware, scratch};
use crate::kernel::definition::{Compiled, Kernel, Role};
use crate::kernel::walk::{Hardware, Space, Usage};
use crate::layout::Dimensions;

/// The room for one row's state in a mailbox, as in `states.cuh`.
const STATE_BYTES: usize = 32;

/// What a launch needs beside its parameters.
pub(super) struct Prepared {
    pub compiled: &'static Compiled,
    pub launch: Launch,
    /// The number of each operand's strides.
    pub rank: usize,
}

impl Kernel {
    pub(super) fn row_roles(&self, rowwise: &Rowwise) -> Roles {
        let having = |role| {
            let parameters = self.definition.parameters.iter().rev();
            parameters.fold(0, |set, parameter| set << 1 | u32::from(parameter.role == role))
        };
        Roles {
            values: having(Role::Value),
            updated: having(Role::InPlace),
            per_row: rowwise.per_row,
        }
    }
}

fn chip(device: &Device) -> Chip {
    let properties = device.properties();
    match (properties.class, hardware(device)) {
        (Class::Cuda { capability, .. }, Hardware::Parallel { threads }) => Chip::gpu(
            properties.multiprocessors as usize,
            threads,
            properties.max_shared_bytes,
            capability >= (9, 0),
        ),
        (_, hardware) => Chip::like(hardware),
    }
}

/// Narrows a chip to what suits a kernel.
pub(super) fn fit(chip: Chip, kernel: Kernel, space: &Space, roles: Roles) -> Chip {
    let has_totals_alone = space.having(Usage::Written).all(|track| has(roles.per_row, track));
    let chip = if has_totals_alone { chip.for_totals() } else { chip };
    // The dense walk keeps no coordinates.
    if kernel.locates() { Chip { dense_threads: 0, ..chip } } else { chip }
}

/// Compiles the dense walk, if it can stand in for `plan`.
fn prepare_dense(
    call: &Call<'_>,
    space: &Space,
    plan: &RowPlan,
    roles: Roles,
    chip: Chip,
) -> Result<Option<(&'static Compiled, DensePlan)>> {
    let plan_for = |chip| {
        let mut dense = DensePlan::new(space, plan, roles, chip)?;
        call.note_whole_arrays(&mut dense.variant);
        Some(dense)
    };
    // A bundle may meet another number of rows, or another card, and so gets both walks.
    if bundle::is_being_made()
        && chip.dense_threads > 0
        && let Some(dense) = plan_for(Chip { dense_threads: usize::MAX, ..chip })
    {
        call.kernel.add_call_to_bundle(&dense.variant)?;
        call.kernel.add_call_to_bundle(&plan.variant)?;
    }
    let Some(dense) = plan_for(chip) else { return Ok(None) };
    Ok(call.kernel.tuned(call.device, &dense.variant)?.map(|compiled| (compiled, dense)))
}

/// Compiles the plan, and if the device cannot run it, the nearest one that it can.
fn prepare(
    call: &Call<'_>,
    space: &Space,
    plan: &mut RowPlan,
    chip: Chip,
) -> Result<(&'static Compiled, Option<Division>)> {
    let (kernel, device) = (call.kernel, call.device);
    loop {
        let compiled = match kernel.tuned(device, &plan.variant)? {
            Some(compiled) => compiled,
            None => kernel.compiled(device, plan.generalise(space))?,
        };
        if plan.variant.walk != LONG {
            return Ok((compiled, None));
        }
        let resident = |shared_bytes| {
            let each = compiled.function.resident_blocks(plan.variant.threads.into(), shared_bytes);
            let all = (each.unwrap_or(0) * device.multiprocessors()) as usize;
            match device.properties().class {
                Class::Cuda { .. } => all.min(Buffer::COUNTERS / 2),
                Class::Checked => all.min(chip.blocks),
                Class::Cpu => all.min(1),
            }
        };
        match Division::new(plan, chip, resident) {
            Some(division) => return Ok((compiled, Some(division))),
            None => plan.hold_nothing(),
        }
    }
}

/// Queues the kernel. If `is_empty`, each row of `space` is one element that stands for none.
/// `remember` is given a launch that could serve other arrays of the same layouts.
///
/// # Safety
/// `space` must describe the call's arguments and `outputs`, and have elements.
pub(super) unsafe fn launch(
    call: &Call<'_>,
    rowwise: &Rowwise,
    space: &mut Space,
    shape: &Dimensions,
    outputs: &[RawArray],
    is_empty: bool,
    remember: &dyn Fn(Prepared, &Packer),
) -> Result<()> {
    let (device, roles) = (call.device, call.kernel.row_roles(rowwise));
    let chip = fit(chip(device), call.kernel, space, roles);
    // Only the walk for long rows can leave an element out of the folds.
    let planned = if is_empty { Chip { is_serial: true, ..chip } } else { chip };
    let mut plan = RowPlan::new(space, roles, planned);
    call.note_whole_arrays(&mut plan.variant);
    let dense = prepare_dense(call, space, &plan, roles, planned)?;
    let (compiled, division) = match dense {
        Some((compiled, _)) => (compiled, None),
        None => prepare(call, space, &mut plan, planned)?,
    };
    let dense = dense.map(|(_, dense)| dense);
    let variant = dense.as_ref().map_or(&plan.variant, |dense| &dense.variant);

    let in_memory = division.filter(|division| division.exchange == Exchange::Memory);
    let states = in_memory.map_or(0, |it| 2 * it.teams * it.parts * plan.rows_in_block());
    let counters = in_memory.map(|_| Buffer::counters(device)).transpose()?;
    let mailboxes = in_memory.map(|_| Buffer::new(device, states, STATE_BYTES)).transpose()?;
    let address = |buffer: &Option<Buffer>| buffer.as_ref().map_or(0, Buffer::address);

    let axes = space.padded(plan.row_rank, variant);
    let mut packed = Packer::new(variant.wide);
    packed.begin(8);
    if division.is_some() {
        packed.word(address(&counters));
        packed.word(address(&mailboxes));
    }
    packed.indices([plan.rows, plan.length]);
    if dense.is_none() {
        axes.clone().for_each(|axis| packed.divisor(axis.extent));
        packed.indices(space.phases(plan.peeled, variant.width, axes.clone()));
    }
    if let Some(Division { groups, rounds, depth, parts, .. }) = division {
        packed.indices([groups, rounds, depth, is_empty.into()]);
        packed.divisor(parts);
    }
    call.pack_operands(&mut packed, space, axes.clone(), if is_empty { 0 } else { plan.length })?;
    call.pack_coordinates(&mut packed, space, axes, shape)?;

    let launch = match (&dense, division) {
        (Some(dense), _) => dense.launch,
        (_, None) => call.grid(plan.rows.div_ceil(plan.rows_in_block()), variant)?,
        (_, Some(Division { exchange, teams, parts, shared_bytes, .. })) => {
            let launch = call.grid(teams * parts, variant)?.shared_bytes(shared_bytes);
            match exchange {
                Exchange::None => launch,
                Exchange::Cluster => launch.clusters_of(parts as u8),
                Exchange::Memory => launch.cooperative(),
            }
        }
    };
    let own_memory = || {
        let mut operands = Vec::new();
        if let Some(Division { teams, .. }) = in_memory {
            operands.push(scratch("counters", address(&counters), 2 * teams, 4));
            operands.push(scratch("mailboxes", address(&mailboxes), states, STATE_BYTES));
        }
        operands
    };
    // SAFETY: the parameters are those that the source declares, and the plan keeps to their layouts.
    let outcome = packed.with_pointers(call.kernel.name(), |parameters| unsafe {
        call.launch(compiled, &launch, parameters, outputs, &own_memory)
    });
    if outcome.is_ok() && in_memory.is_none() && call.can_repack(space, outputs) {
        remember(Prepared { compiled, launch, rank: variant.rank.into() }, &packed);
    }
    if let (Err(_), Some(counters)) = (&outcome, counters) {
        // A kernel that stopped halfway has not reset them.
        counters.discard();
    }
    outcome
}
