//! What CUDA C has built in or in the toolkit's headers. The CPU imitates all of it, so the same
//! expectations are held against the CPU and the GPU.

mod accuracy;
mod narrow_floats;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result};

raw_kernel! {
    #[file = "integers.cu"]
    unsafe fn integers(zero: i32, verdict: &mut [i32]);

    #[file = "maths.cu"]
    unsafe fn maths(zero: i32, verdict: &mut [i32]);

    #[file = "atomics.cu"]
    unsafe fn atomics(zero: i32, verdict: &mut [i32]);

    #[file = "scoped_atomics.cu"]
    unsafe fn scoped_atomics(zero: i32, verdict: &mut [i32]);

    #[file = "complex_numbers.cu"]
    unsafe fn complex_numbers(zero: i32, verdict: &mut [i32]);

    #[file = "warps.cu"]
    unsafe fn warps(zero: i32, verdict: &mut [i32]);

    #[file = "groups.cu"]
    unsafe fn groups(zero: i32, verdict: &mut [i32]);

    #[file = "libraries.cu"]
    unsafe fn libraries(zero: i32, verdict: &mut [i32]);

    #[file = "declarations.cu"]
    unsafe fn declarations(zero: i32, verdict: &mut [i32]);

    #[preamble = "#include <cooperative_groups.h>"]
    unsafe fn meet(absent: u32) { "if (blockIdx.x != absent) cooperative_groups::this_grid().sync();" }

    unsafe fn sum_in_lockstep(totals: &mut [i32]) {
        r#"
        __shared__ int sums[64];
        int thread = threadIdx.x + 16 * threadIdx.y;
        sums[thread] = thread + blockIdx.x;
        __syncthreads();
        volatile int* shared = sums;
        if (thread < 32)
            for (int step = 32; step > 0; step /= 2) shared[thread] += shared[thread + step];
        if (thread == 0) atomicAdd(totals + blockIdx.x, shared[0]);
        "#
    }

    #[preamble = "__device__ int sign(int x) { if (x > 0) return 1; }"]
    unsafe fn falls_off(x: &mut [i32]) { "x[0] = sign(x[0]);" }
}

/// Runs a kernel that uses `expect.h` in one block of `threads`.
macro_rules! assert_expectations {
    ($device:expr, $kernel:ident, $threads:expr) => {{
        let mut verdict = Array::zeros($device, [2])?;
        // SAFETY: the kernel touches only its own memory and the two words of its verdict.
        unsafe { $kernel(Launch::new(1, $threads), 0, &mut verdict) }?;
        let verdict = verdict.to_vec()?;
        assert!(verdict[1] > 0, "nothing was expected");
        assert_eq!(verdict[0], 0, "this line of {}.cu does not hold", stringify!($kernel));
        Ok(())
    }};
}

on_every_device! {
    fn integer_intrinsics(device: &Device) -> Result<()> {
        assert_expectations!(device, integers, 1)
    }

    fn maths_functions(device: &Device) -> Result<()> {
        assert_expectations!(device, maths, 1)
    }

    fn atomic_operations(device: &Device) -> Result<()> {
        assert_expectations!(device, atomics, 100)
    }

    fn atomics_with_scopes_and_orders(device: &Device) -> Result<()> {
        assert_expectations!(device, scoped_atomics, 64)
    }

    fn complex_numbers_of_thrust_and_cupy(device: &Device) -> Result<()> {
        assert_expectations!(device, complex_numbers, 1)
    }

    fn warp_operations(device: &Device) -> Result<()> {
        assert_expectations!(device, warps, [8, 4, 2])
    }

    fn cooperative_groups(device: &Device) -> Result<()> {
        assert_expectations!(device, groups, 64)
    }

    fn every_way_to_declare(device: &Device) -> Result<()> {
        assert_expectations!(device, declarations, 2)
    }

    fn standard_and_toolkit_headers(device: &Device) -> Result<()> {
        assert_expectations!(device, libraries, 1)
    }
}

// Each of these would hang a GPU or leave it unusable.
#[test]
fn the_cpu_reports_what_cannot_go_on() -> Result<()> {
    for device in [Device::cpu()?, Device::checked()?] {
        let launch = Launch::new(3, 8).on(&device);
        // SAFETY: the kernels touch only `x[0]`.
        let outcomes = unsafe {
            meet(launch.cooperative(), 3)?;
            [
                (meet(launch.cooperative(), 1), "another block has ended"),
                (meet(launch, 3), "only be synchronised in a cooperative launch"),
                (falls_off(launch, &mut Array::zeros(&device, [1])?), "without returning a value"),
            ]
        };
        for (outcome, expected) in outcomes {
            let error = outcome.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Fault);
            let message = error.to_string();
            assert!(message.contains(expected) && message.contains(file!()), "{message}");
        }
    }
    Ok(())
}

// CUDA no longer promises this, though cards still do it and old kernels count on it.
#[test]
fn the_cpu_keeps_a_warp_in_step_at_volatile_accesses() -> Result<()> {
    let mut totals = Array::zeros(&Device::cpu()?, [3])?;
    // SAFETY: there is one total for each block.
    unsafe { sum_in_lockstep(Launch::new(3, [16, 4]), &mut totals) }?;
    assert_eq!(totals.to_vec()?, [2016, 2080, 2144]);
    Ok(())
}
