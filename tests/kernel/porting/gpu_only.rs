//! What only a GPU runs: CUB, tensor cores and PTX.

use kernelsmith::prelude::*;
use kernelsmith::{Result, f16};
use ndarray::Array2;

use super::{assert_says, eighths};

raw_kernel! {
    #[file = "sources/cub_scan.cu"]
    unsafe fn cub_scan<const THREADS: i32>(values: &mut [i32]);

    #[file = "sources/tensor_product.cu"]
    unsafe fn tensor_product(a: &[f16], b: &[f16], c: &mut [f32]);

    #[file = "sources/inline_ptx.cu"]
    unsafe fn inline_ptx(reversed: &mut [u32]);
}

#[test]
fn the_cpu_refuses_each_by_name() -> Result<()> {
    let device = Device::cpu()?;
    assert_says(cub_scan::kernel::<64>().compile(&device), "CUB");
    assert_says(tensor_product::kernel().compile(&device), "mma.h");
    assert_says(inline_ptx::kernel().compile(&device), "PTX");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_each_with_no_gpu() -> Result<()> {
    cub_scan::kernel::<64>().compile_for("sm_90")?;
    assert!(tensor_product::kernel().ptx("sm_90")?.contains("wmma.mma"));
    assert!(inline_ptx::kernel().ptx("sm_80")?.contains(".target sm_80"));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_scans_with_cub() -> Result<()> {
    let mut values = Array::from_slice(&Device::cuda(0)?, &(1..=64).collect::<Vec<i32>>())?;
    // SAFETY: there is one thread for each value.
    unsafe { cub_scan::<64>(Launch::new(1, 64), &mut values) }?;
    assert_eq!(values.to_vec()?, (1..=64).map(|n| n * (n + 1) / 2).collect::<Vec<_>>());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_multiplies_on_tensor_cores() -> Result<()> {
    let (device, values) = (Device::cuda(0)?, eighths::<f32>(256));
    let halves: Vec<f16> = values.iter().map(|&value| f16::from_f32(value)).collect();
    let (a, mut c) = (Array::from_slice(&device, &halves)?, Array::zeros(&device, [256])?);
    // SAFETY: one warp multiplies two whole tiles.
    unsafe { tensor_product(Launch::new(1, 32), &a, &a, &mut c) }?;
    let a = Array2::from_shape_vec((16, 16), values).unwrap();
    assert_eq!(c.to_vec()?, a.dot(&a).flatten().to_vec());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_runs_inline_ptx() -> Result<()> {
    let mut reversed = Array::zeros(&Device::cuda(0)?, [32])?;
    // SAFETY: there is one thread for each element.
    unsafe { inline_ptx(Launch::new(1, 32), &mut reversed) }?;
    assert_eq!(reversed.to_vec()?, (0..32).map(u32::reverse_bits).collect::<Vec<_>>());
    Ok(())
}
