//! Launches `raw_kernel!` kernels.

use std::ffi::c_void;

use crate::array::Argument;
use crate::device::Launch;
use crate::error::{Result, bail};
use crate::kernel::call::{Call, Packed, arrays};
use crate::kernel::definition::{Kernel, Role};
use crate::kernel::walk::Variant;

/// The macro refuses more.
pub(super) const MAX_PARAMETERS: usize = 128;

/// Queues a raw kernel.
///
/// # Safety
/// The arguments must match the kernel's description, and the kernel must keep to their memory.
pub unsafe fn raw(kernel: Kernel, launch: Launch, arguments: &[Argument<'_>]) -> Result<()> {
    let chosen = launch.device();
    let call = match &chosen {
        Some(device) => Call::on(device, kernel, arguments)?,
        None => Call::new(kernel, arguments)?,
    };
    if let Some((parameter, _)) =
        arrays(kernel, arguments).find(|(_, array)| !array.layout.is_contiguous())
    {
        bail!(
            Shape,
            "{}: `{}` is a strided view, and a raw kernel needs contiguous memory; call `.to_owned()` first",
            kernel.name(),
            parameter.name
        );
    }
    let compiled = kernel.compiled(call.device, &Variant::default())?;

    let mut addresses = [0u64; MAX_PARAMETERS];
    let mut parameters = [std::ptr::null::<c_void>(); MAX_PARAMETERS];
    for (position, ((argument, address), parameter)) in
        arguments.iter().zip(&mut addresses).zip(&mut parameters).enumerate()
    {
        *parameter = match argument {
            Argument::Scalar(value, _) => value.cast(),
            Argument::Texture(texture) => (&raw const texture.handle).cast(),
            Argument::Array(array) => {
                *address = call.address(position, array)?;
                std::ptr::from_ref(address).cast()
            }
        };
    }
    // An array that is absent is a scalar too, whose value is a null pointer.
    let size = |at: usize| match (arguments[at], kernel.definition.parameters[at].role) {
        (Argument::Scalar(..), Role::Value) => kernel.instance.parameters[at].size,
        _ => size_of::<u64>(),
    };
    let packed = Packed { pointers: &parameters[..arguments.len()], size: &size };
    // SAFETY: the caller's promise.
    unsafe { call.launch(compiled, &launch, packed, &[], &Vec::new) }
}
