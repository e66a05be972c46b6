//! Generates and launches `raw_kernel!` kernels.

use std::ffi::c_void;

use super::call::{Call, arrays};
use super::definition::{Form, Role};
use super::plan::Variant;
use super::source::Source;
use super::values::Values;
use super::{Kernel, bound, variables};
use crate::array::Argument;
use crate::device::Launch;
use crate::error::{Result, bail};

/// The macro refuses more.
const MAX_PARAMETERS: usize = 128;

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
    for ((argument, address), parameter) in
        arguments.iter().zip(&mut addresses).zip(&mut parameters)
    {
        *parameter = match argument {
            Argument::Scalar(value, _) => value.cast(),
            Argument::Texture(texture) => (&raw const texture.handle).cast(),
            Argument::Array(array) => {
                *address = array.address();
                std::ptr::from_ref(address).cast()
            }
        };
    }
    let size = |at: usize| match arguments[at] {
        Argument::Scalar(..) => kernel.instance.parameters[at].size,
        Argument::Array(_) | Argument::Texture(_) => size_of::<u64>(),
    };
    let values = Values { pointers: &parameters[..arguments.len()], size: &size };
    // SAFETY: the caller's promise.
    unsafe { call.launch(compiled, &launch, values, &[], &Vec::new) }
}

/// The whole source of a raw kernel, with the library's `headers` before the user's text.
pub(super) fn source(kernel: Kernel, headers: &[&str]) -> Source {
    let Form::Raw { body, launch_bounds, .. } = &kernel.definition.form else {
        return bound::source(kernel, &[]);
    };
    let mut source = Source::new(kernel, &[body], headers);
    if !kernel.definition.preambles.is_empty() {
        variables::expose(&mut source.program.source);
    }
    let parameters = kernel.definition.parameters.iter().zip(kernel.instance.parameters);
    let parameters: Vec<String> = parameters
        .map(|(parameter, element)| {
            let (name, c_type) = (parameter.name, source.c_name(element));
            // Rust's borrows guarantee that nothing writes a `&[T]` while the kernel runs.
            match parameter.role {
                Role::Whole => format!("const {c_type}* __restrict__ {name}"),
                Role::WholeMut => format!("{c_type}* {name}"),
                _ => format!("{c_type} {name}"),
            }
        })
        .collect();

    let program = &mut source.program;
    program.push("extern \"C\" __global__ void");
    if let Some(bounds) = launch_bounds {
        program.push("__launch_bounds__(");
        program.push_snippet(bounds);
        program.push(")");
    }
    let signature =
        format!("{}({}) {{\nks::await_earlier_work();", program.entry, parameters.join(", "));
    program.awaits = true;
    program.push(signature);
    program.push_snippet(body);
    program.push("}");
    source
}
