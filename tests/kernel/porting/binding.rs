//! Headers, defines and options, and what a kernel tells of itself.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, Result};

use super::assert_says;

elementwise! {
    #[preamble = r#"#include "sources/include/lanes.h""#]
    fn in_warps(x: i32) -> (y: i32) { "y = x * WARP_SIZE;" }
}

raw_kernel! {
    #[define = "WIDE"]
    #[define = "COUNT=N"]
    #[option = "-DOFFSET=5"]
    unsafe fn configured<const N: i32>(x: &mut [i32]) {
        "#if WIDE && COUNT < 0
         x[0] = OFFSET - COUNT;
         #endif"
    }

    #[source = r#"
        #include <cupy/complex.cuh>
        extern "C" __global__ void square(complex<float>* z) { z[0] = z[0] * z[0]; }"#]
    unsafe fn square(z: &mut [Complex<f32>]);

    #[launch_bounds = "128"]
    unsafe fn reverse(x: &mut [f32]) {
        "__shared__ float held[128];
         held[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
         __syncthreads();
         x[blockIdx.x * blockDim.x + threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];"
    }

    #[option = "--use_fast_math"]
    unsafe fn sine(x: &mut [f32]) { "x[0] = sinf(x[0]);" }

    #[option = "--no-such-option"]
    unsafe fn misconfigured() { "" }
}

on_every_device! {
    fn any_macro_includes_local_headers(device: &Device) -> Result<()> {
        assert_eq!(in_warps(&Array::from_slice(device, &[2])?)?.to_vec()?, [64]);
        Ok(())
    }

    fn defines_reach_the_preprocessor(device: &Device) -> Result<()> {
        let mut x = Array::zeros(device, [1])?;
        // SAFETY: one thread writes one element.
        unsafe { configured::<-3>(Launch::new(1, 1), &mut x) }?;
        assert_eq!(x.to_vec()?, [8]);
        Ok(())
    }

    fn cupys_complex_header_is_understood(device: &Device) -> Result<()> {
        let mut z = Array::from_slice(device, &[Complex::new(1f32, 2.0)])?;
        // SAFETY: one thread writes one element.
        unsafe { square(Launch::new(1, 1), &mut z) }?;
        assert_eq!(z.to_vec()?, [Complex::new(-3.0, 4.0)]);
        Ok(())
    }

    fn a_kernel_reports_what_it_needs(device: &Device) -> Result<()> {
        let kernel = reverse::kernel();
        let resources = kernel.resources(device)?;
        assert_eq!(resources.shared_bytes, 512);
        if device.is_gpu() {
            assert!(resources.registers > 0 && resources.max_threads == 128, "{resources:?}");
            assert_eq!(kernel.full_launch(device, 0)?.block(), [128, 1, 1]);
        }
        let most = device.max_shared_bytes() - 512;
        assert_eq!(kernel.occupancy(device, 64, most)?, 1);
        assert_eq!(kernel.occupancy(device, 64, most + 1)?, 0);
        assert_eq!(kernel.occupancy(device, 2048, 0)?, 0);
        assert_eq!(kernel.full_launch(device, most)?.grid(), [device.multiprocessors(), 1, 1]);
        assert_says(kernel.full_launch(device, usize::MAX), "shared memory");
        Ok(())
    }
}

#[test]
fn a_launch_and_its_arrays_must_agree_on_the_device() -> Result<()> {
    let mut x = Array::zeros(&Device::cpu()?, [1])?;
    // SAFETY: one thread would write one element.
    let outcome = unsafe { sine(Launch::new(1, 1).on(&Device::checked()?), &mut x) };
    assert_says(outcome, "the launch is on checked and `x` is on cpu");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn options_reach_nvrtc() -> Result<()> {
    assert!(sine::kernel().ptx("sm_90")?.contains("sin.approx"));
    assert_says(misconfigured::kernel().compile_for("sm_90"), "--no-such-option");
    Ok(())
}
