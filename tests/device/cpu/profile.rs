//! The profile's counts, beside counts that are made here from the addresses or by Nsight Compute.

use std::collections::BTreeSet;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Module, Profile, Result};

use crate::draws::Draws;

/// One warp runs `body`, with 32 indices in `at`, 4,096 floats in `x` and as many in `s`.
fn profile(body: &str, indices: &[i32], architecture: &str) -> Result<Profile> {
    let module = Module::new(&format!(
        "__global__ void k(const int* indices, float* x, float* y) {{
            __shared__ __align__(128) float s[4096];
            const int t = threadIdx.x, at = indices[t];
            for (int i = t; i < 4096; i += 32) s[i] = i;
            __syncthreads();
            {body}
        }}"
    ));
    let device = Device::checked()?;
    let indices = Array::from_slice(&device, indices)?;
    let (mut x, mut y) =
        (Array::<f32>::zeros(&device, [4096])?, Array::<f32>::zeros(&device, [128])?);
    // SAFETY: the device checks it.
    device.profile_for(architecture, || unsafe {
        module.launch("k", Launch::new(1, 32), (&indices, &mut x, &mut y))
    })
}

fn indices(of_lane: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..32).map(of_lane).collect()
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_counts_follow_from_the_addresses() -> Result<()> {
    let mut draws = Draws(7);
    for trial in 0..40 {
        let (step, range) = (1 << (trial % 6), 1 + draws.below(128));
        let at: Vec<_> = (0..32).map(|_| (step * draws.below(range)) as i32).collect();
        let body = "float a = x[at];\nfloat b = s[at];\ny[t] = a + b;\n__syncthreads();\natomicAdd(x + at, a);";
        let profile = profile(body, &at, "sm_90")?;
        let words = BTreeSet::from_iter(&at);
        let sectors = BTreeSet::from_iter(at.iter().map(|it| it / 8)).len() as u64;
        let in_bank = |bank| words.iter().filter(|&&word| word % 32 == bank).count() as u64;
        let [global, shared, atomic] =
            ["x[at]", "s[at]", "atomicAdd"].map(|it| profile.line_with(it).unwrap());
        assert_eq!((global.global_requests, global.global_sectors), (1, sectors), "{at:?}");
        let wavefronts = (0..32).map(in_bank).max().unwrap();
        assert_eq!(
            [shared.shared_requests, shared.shared_wavefronts, shared.bank_conflicts],
            [1, wavefronts, wavefronts - 1]
        );
        assert_eq!(atomic.colliding_atomics, 32 - words.len() as u64, "{at:?}");
    }
    Ok(())
}

/// The expected counts are Nsight Compute's for these patterns, on an H100.
#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_counts_wide_accesses_as_a_card_does() -> Result<()> {
    let wide =
        "float4 v = ((float4*)s)[at];\n((float4*)y)[t] = {v.x * 2, v.y * 3, v.z * 4, v.w * 5};";
    for (at, wavefronts) in [
        (indices(|t| t), 4),
        (indices(|t| t / 2), 2),
        (indices(|t| t % 8), 4),
        (indices(|t| 2 * t), 8),
    ] {
        let profile = profile(wide, &at, "sm_90")?;
        assert_eq!(profile.line_with("float4 v").unwrap().shared_wavefronts, wavefronts, "{at:?}");
        let store = profile.line_with("v.x").unwrap();
        assert_eq!((store.global_requests, store.global_sectors, store.excess_sectors), (1, 16, 0));
    }
    let copy = r#"asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::
        "r"(unsigned(__cvta_generic_to_shared(s + at))), "l"(x + t / 2 * 32 + t % 2 * 4));"#;
    for (row, expected) in [(8, (16, 16)), (12, (24, 24))] {
        let profile = profile(copy, &indices(|t| t / 2 * row + t % 2 * 4), "sm_90")?;
        let line = profile.line_with("cp.async").or(profile.line_with("cvta")).unwrap();
        assert_eq!((line.global_sectors, line.shared_wavefronts), expected);
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_listing_marks_the_worst_lines() -> Result<()> {
    let body = "float a = 0;
        for (int i = 0; i < 32; i++) a += x[32 * t + i * at];
        for (int i = 0; i < 32; i++) a += s[32 * t + i * at];
        if (t == 0) for (int i = 0; i < 900 * at; i++) a = a * a + 1;
        y[t] = a;";
    let profile = profile(body, &[1; 32], "sm_75")?;
    let kernel = &profile.kernels[0];
    let remedy = |text| kernel.remedies(profile.line_with(text).unwrap()).concat();
    assert!(remedy("+= x").starts_with("moves 8.0 times the bytes"), "{profile}");
    assert!(remedy("+= s").starts_with("bank conflicts make it 32.0 times"), "{profile}");
    assert!(remedy("t == 0").contains("% of the lanes are idle"), "{profile}");
    assert_eq!(profile.to_string().lines().filter(|line| line.starts_with('>')).count(), 3);
    // Four blocks fill the 64 KiB of a multiprocessor, which has room for 1,024 threads.
    assert_eq!((kernel.shared_bytes, kernel.spilled_bytes, kernel.occupancy), (16384, 0, 0.125));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_profile_still_checks() {
    assert_eq!(profile("y[0] = t;", &[0; 32], "sm_90").unwrap_err().kind(), ErrorKind::Fault);
}

#[test]
fn a_profile_needs_a_launch_a_checked_device_and_a_known_card() -> Result<()> {
    for (outcome, words) in [
        (Device::checked()?.profile(|| Ok(())), "launched no kernel"),
        (Device::cpu()?.profile(|| Ok(())), "use `Device::checked()`"),
        (profile("", &[0; 32], "sm_11"), "sm_11"),
    ] {
        assert!(
            outcome.as_ref().is_err_and(|error| error.to_string().contains(words)),
            "{outcome:?}"
        );
    }
    Ok(())
}
