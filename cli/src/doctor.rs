//! `doctor`: what this machine has, and whether a kernel runs on it.

use kernelsmith::{Array, Device, Error, ErrorKind, Launch, Module, Result};

use crate::Outcome;

/// It has findings only if no device runs a kernel.
pub fn examine() -> Outcome {
    let trials = [
        ("GPU", Device::cuda(0), "auto"),
        ("CPU", Device::cpu(), "shim"),
        ("CPU, through PTX", Device::cpu(), "ptx"),
        ("Checked CPU", Device::checked(), "shim"),
    ];
    let (mut text, mut has_findings) = (kernelsmith::describe_tools(), true);
    for (what, device, route) in trials {
        let outcome = device.and_then(|device| try_a_kernel(&device, route).map(|()| device));
        has_findings &= outcome.is_err();
        text += &match outcome {
            Ok(device) if device.is_gpu() => {
                format!("\n{what}: runs a kernel on {}", device.name())
            }
            Ok(_) => format!("\n{what}: runs a kernel"),
            Err(error) => format!(
                "\n{what}: not usable, because {}",
                error.to_string().replace('\n', "\n    ")
            ),
        };
    }
    Outcome { text, has_findings }
}

fn try_a_kernel(device: &Device, route: &str) -> Result<()> {
    let module = Module::new("__global__ void twice(int* x) { x[threadIdx.x] *= 2; }")
        .option(&format!("--cpu-route={route}"));
    let mut x = Array::from_slice(device, &[1, 2])?;
    // SAFETY: there is one thread for each element.
    unsafe { module.launch("twice", Launch::new(1, 2), (&mut x,)) }?;
    let found = x.to_vec()?;
    if found == [2, 4] {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Fault, format!("doubling [1, 2] gave {found:?}")))
    }
}
