//! `doctor`: the devices, compilers, headers and cache of this machine, and the fix for each that is
//! missing. The example of that name runs this file too.

use kernelsmith::prelude::*;
use kernelsmith::{Error, ErrorKind, Module, Result};

/// One header from each package that the toolkit's headers come in.
const HEADERS: [&str; 3] = ["cuda_fp16.h", "mma.h", "cuda/std/type_traits"];

elementwise! {
    fn square(x: f32) -> (y: f32) { "y = x * x;" }
}

/// Prints the list, and tells whether the device that a program would get can run a kernel.
pub fn examine() -> bool {
    // The GPUs open first, so that NVRTC is then chosen to suit their driver.
    let gpus: Vec<_> = (0..).map_while(|ordinal| Device::cuda(ordinal).ok()).collect();
    println!("{}", kernelsmith::describe_tools());

    println!("\nDevices");
    if gpus.is_empty() {
        report("cuda", Device::cuda(0).and_then(|gpu| run_kernel(&gpu)));
    }
    for (ordinal, gpu) in gpus.iter().enumerate() {
        report(&format!("cuda:{ordinal}"), run_kernel(gpu));
        report("cuBLAS", multiply(gpu));
    }
    report("cpu", Device::cpu().and_then(|cpu| run_kernel(&cpu)));
    report("checked", Device::checked().and_then(|checked| run_kernel(&checked)));
    report("cpu, through PTX", Device::cpu().and_then(|cpu| run_ptx(&cpu)));

    let (major, minor) = gpus.first().and_then(Device::compute_capability).unwrap_or((9, 0));
    let architecture = format!("sm_{major}{minor}");
    println!("\nCompiling for {architecture}");
    if report("NVRTC", compile("", &architecture)) {
        for header in HEADERS {
            report(header, compile(&format!("#include <{header}>"), &architecture));
        }
    }

    println!("\nWhat a program gets");
    report("Device::auto()", Device::auto().and_then(|device| run_kernel(&device)))
}

/// Prints a finding and returns whether it is good. The library's errors name their own fixes.
fn report(subject: &str, finding: Result<String>) -> bool {
    match &finding {
        Ok(detail) => println!("  ok       {subject}: {detail}"),
        Err(error) => {
            let verdict = if error.kind() == ErrorKind::Unavailable { "missing" } else { "broken" };
            println!("  {verdict:8} {subject}");
            error.to_string().lines().for_each(|line| println!("{:13}{line}", ""));
        }
    }
    finding.is_ok()
}

fn run_kernel(device: &Device) -> Result<String> {
    let x = Array::from_slice(device, &[2.0f32, 3.0])?;
    expect(&square(&x)?, &[4.0, 9.0])?;
    Ok(format!("{} runs kernels", device.name()))
}

fn run_ptx(device: &Device) -> Result<String> {
    let source = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }";
    let mut x = Array::from_slice(device, &[2.0f32, 3.0])?;
    // SAFETY: there is one thread for each element.
    unsafe {
        Module::new(source).option("--cpu-route=ptx").launch("twice", Launch::new(1, 2), (&mut x,))
    }?;
    expect(&x, &[4.0, 6.0])?;
    Ok("runs what NVRTC compiles".into())
}

fn multiply(device: &Device) -> Result<String> {
    let x = Array::from_slice(device, &[1.0f32, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
    expect(&x.matmul(&x)?, &[7.0, 10.0, 15.0, 22.0])?;
    Ok("multiplies matrices".into())
}

fn compile(preamble: &str, architecture: &str) -> Result<String> {
    let module = Module::new(&format!("{preamble}\n__global__ void probe() {{}}"));
    module.kernel("probe").compile_for(architecture)?;
    Ok("compiles".into())
}

fn expect(found: &Array<f32>, expected: &[f32]) -> Result<()> {
    let found = found.to_vec()?;
    if found == expected {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Fault, format!("the answer is {found:?}, and not {expected:?}")))
}
