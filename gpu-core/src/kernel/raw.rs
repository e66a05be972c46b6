//! Generates and launches `raw_kernel!` kernels.

use std::ffi::c_void;

use super::Kernel;
use super::call::{Call, arrays};
use super::definition::Role;
use super::plan::Variant;
use super::source::Source;
use crate::array::Argument;
use crate::compile::{Program, Snippet};
use crate::device::Launch;
use crate::error::{Result, bail};

/// The macro refuses more.
const MAX_PARAMETERS: usize = 128;

/// Queues a raw kernel.
///
/// # Safety
/// The arguments must match the kernel's description, and the kernel must keep to their memory.
pub unsafe fn raw(kernel: Kernel, launch: Launch, arguments: &[Argument<'_>]) -> Result<()> {
    let call = Call::new(kernel, arguments)?;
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
            Argument::Array(array) => {
                *address = array.address();
                std::ptr::from_ref(address).cast()
            }
        };
    }
    // SAFETY: the caller's promise.
    unsafe { call.launch(compiled, &launch, &parameters[..arguments.len()], &[], &Vec::new) }
}

pub(super) fn program(kernel: Kernel, body: &Snippet, launch_bounds: Option<&Snippet>) -> Program {
    let mut source = Source::new(kernel, &[body], &[]);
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
        program.push(format_args!("__launch_bounds__({})", bounds.text));
    }
    let signature = format!("{}({}) {{", program.entry, parameters.join(", "));
    program.push(signature);
    program.push_snippet(body);
    program.push("}");
    source.program
}
