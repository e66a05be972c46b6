//! Launches `elementwise!` kernels.

use super::plan::{Cut, MapPlan};
use super::{Elementwise, dense, patches, windows};
use crate::array::{Argument, RawArray};
use crate::error::Result;
use crate::kernel::call::{Call, Packer, hardware};
use crate::kernel::definition::Kernel;
use crate::layout::Dimensions;

/// Runs an elementwise kernel and returns the outputs that it allocates.
///
/// # Safety
/// The arguments and `OUTPUTS` must match the kernel's description, and those that it writes must
/// be borrowed mutably. Either all outputs are among the arguments, or none.
pub unsafe fn elementwise<const OUTPUTS: usize>(
    kernel: Kernel,
    arguments: &[Argument<'_>],
) -> Result<[RawArray; OUTPUTS]> {
    let call = Call::new(kernel, arguments)?;
    let shape = call.shape_with(|_| true)?;
    let windows = kernel.as_kind::<Elementwise>().map_or(&[][..], |kind| kind.windows);
    windows::check(kernel, windows, &shape)?;
    let outputs = call.new_outputs(|_| shape)?;
    let count = shape.count();
    match dense::variant(kernel).filter(|_| dense::suits(arguments, count)) {
        _ if count == 0 => {}
        // SAFETY: the caller's promise, and the windows were checked.
        _ if !windows.is_empty() => unsafe { patches::run(&call, windows, &shape, &outputs) }?,
        // SAFETY: the caller's promise, and the arguments suit.
        Some(variant) => unsafe { dense::run(&call, &variant, count, &outputs) }?,
        // SAFETY: the caller's promise.
        None => unsafe { run(&call, &shape, &outputs) }?,
    }
    Ok(outputs)
}

/// # Safety
/// As for [`elementwise`].
unsafe fn run(call: &Call<'_>, shape: &Dimensions, outputs: &[RawArray]) -> Result<()> {
    let mut space = call.kernel.new_space();
    call.describe(&mut space, shape, outputs, |_| true);
    let mut plan = MapPlan::new(&mut space, hardware(call.device));
    call.note_whole_arrays(&mut plan.variant);
    let compiled = match call.kernel.tuned(call.device, &plan.variant)? {
        Some(compiled) => compiled,
        None => call.kernel.compiled(call.device, plan.generalise(&space))?,
    };
    let MapPlan { variant, blocks, cut } = plan;

    let axes =
        space.padded(if let Cut::Tiles(tiling) = cut { tiling.width_rank } else { 0 }, &variant);
    let mut packed = Packer::new(variant.wide);
    packed.begin(8);
    axes.clone().for_each(|axis| packed.divisor(axis.extent));
    match cut {
        Cut::Runs { full_blocks, head } => packed.indices([shape.count(), full_blocks, head]),
        Cut::Tiles(tiling) => {
            [tiling.tiles()[0], tiling.tile[0], tiling.tile[1]]
                .into_iter()
                .for_each(|size| packed.divisor(size));
            packed.indices(tiling.matrix);
        }
    }
    call.pack_operands(&mut packed, &space, axes.clone(), shape.count())?;
    call.pack_coordinates(&mut packed, &space, axes, shape)?;

    let launch = call.grid(blocks, &variant)?;
    // SAFETY: the parameters are those that `program` declares, and the plan keeps to their layouts.
    packed.with_pointers(call.kernel.name(), |parameters| unsafe {
        call.launch(compiled, &launch, parameters, outputs, &Vec::new)
    })
}
