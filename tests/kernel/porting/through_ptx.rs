//! What reaches the CPU through PTX: CUB, tensor cores, asynchronous copies and `asm`.

use kernelsmith::prelude::*;
use kernelsmith::{FindingKind, Module, Result, Route, f16};
use ndarray::Array2;

use super::modules::answer;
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
fn the_shim_refuses_each_by_name() -> Result<()> {
    for (source, name) in [
        (
            "#include <cub/block/block_scan.cuh>\n__global__ void k(int* x) { cub::BlockScan<int, 32>().InclusiveSum(*x, *x); }",
            "CUB",
        ),
        (
            "#include <mma.h>\n__global__ void k(int* x) { *x = nvcuda::wmma::mem_row_major; }",
            "mma.h",
        ),
        ("__global__ void k(int* x) { asm(\"exit;\"); }", "PTX"),
    ] {
        assert_says(answer(&Module::new(source).option("--cpu-route=shim"), &Device::cpu()?), name);
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_is_the_second_route_unless_it_is_forced() -> Result<()> {
    let device = Device::checked()?;
    let plain = |route| {
        Module::new("__global__ void k() {}").option(&format!("--cpu-route={route}")).kernel("k")
    };
    assert_eq!(plain("auto").route(&device)?, Route::Shim);
    assert!(plain("auto").lost_checks(&device)?.is_empty());
    for kernel in [plain("ptx"), inline_ptx::kernel()] {
        assert_eq!(kernel.route(&device)?, Route::Ptx);
        assert!(kernel.lost_checks(&device)?[0].contains("unwritten locals"));
    }
    assert_says(plain("fast").compile(&device), "use shim, ptx or auto");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_route_refuses_hoppers_instructions_at_their_line() -> Result<()> {
    for name in ["wgmma.fence.sync.aligned", "cp.async.bulk.commit_group", "barrier.cluster.arrive"]
    {
        let module = Module::new(&format!(
            "__global__ void k(int* x) {{\n*x = 1;\nasm volatile(\"{name};\");\n}}"
        ));
        assert_says(
            answer(&module, &Device::cpu()?),
            &format!("cannot run the instruction `{name}`"),
        );
        assert_says(answer(&module, &Device::cpu()?), ":3");
    }
    Ok(())
}

/// The kind of the first finding of 64 threads, and the user's own line of each of its parties.
fn first_finding(source: &str, is_mended: bool) -> Result<Option<(FindingKind, Vec<usize>)>> {
    let mut x = Array::from_slice(&Device::checked()?, &Vec::from_iter(0..64))?;
    // SAFETY: the device checks it.
    let outcome =
        unsafe { Module::new(source).launch("k", Launch::new(1, 64), (&mut x, is_mended)) };
    let Err(error) = outcome else { return Ok(None) };
    let finding = error.findings().first().ok_or(error.clone())?;
    let mut lines: Vec<_> = finding.parties.iter().map(|party| party.lines[0].1).collect();
    lines.sort_unstable();
    Ok(Some((finding.kind, lines)))
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_route_blames_the_user_for_a_race_inside_cub() -> Result<()> {
    let source = "#include <cub/block/block_reduce.cuh>
        __global__ void k(int* x, bool mended) {
            using Total = cub::BlockReduce<int, 64>;
            __shared__ Total::TempStorage room;
            x[threadIdx.x] = Total(room).Sum(x[threadIdx.x]);
            if (mended) __syncthreads();
            x[threadIdx.x] = Total(room).Sum(2 * x[threadIdx.x]);
        }";
    assert_eq!(first_finding(source, false)?, Some((FindingKind::Race, vec![5, 7])));
    assert_eq!(first_finding(source, true)?, None);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_route_finds_a_read_just_past_a_shared_array() -> Result<()> {
    let source = "__global__ void k(int* x, bool mended) {
            __shared__ int cells[64];
            cells[threadIdx.x] = x[threadIdx.x];
            asm volatile(\"bar.sync 0;\" ::: \"memory\");
            x[threadIdx.x] = cells[threadIdx.x + !mended];
        }";
    assert_eq!(first_finding(source, false)?, Some((FindingKind::OutOfBounds, vec![5])));
    assert_eq!(first_finding(source, true)?, None);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_route_finds_a_read_before_the_wait_for_a_copy() -> Result<()> {
    let source = "#include <cuda_pipeline.h>
        __global__ void k(int* x, bool mended) {
            __shared__ int staged[64];
            __pipeline_memcpy_async(staged + threadIdx.x, x + threadIdx.x, 4);
            __pipeline_commit();
            if (mended) __pipeline_wait_prior(0);
            x[threadIdx.x] = staged[threadIdx.x] + 1;
        }";
    assert_eq!(first_finding(source, false)?, Some((FindingKind::AsynchronousCopy, vec![4, 7])));
    assert_eq!(first_finding(source, true)?, None);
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

on_every_device_with_nvrtc! {
    fn scans_with_cub(device: &Device) -> Result<()> {
        let mut values = Array::from_slice(device, &(1..=64).collect::<Vec<i32>>())?;
        // SAFETY: there is one thread for each value.
        unsafe { cub_scan::<64>(Launch::new(1, 64), &mut values) }?;
        assert_eq!(values.to_vec()?, (1..=64).map(|n| n * (n + 1) / 2).collect::<Vec<_>>());
        Ok(())
    }

    fn multiplies_on_tensor_cores(device: &Device) -> Result<()> {
        let values = eighths::<f32>(256);
        let halves: Vec<f16> = values.iter().map(|&value| f16::from_f32(value)).collect();
        let (a, mut c) = (Array::from_slice(device, &halves)?, Array::zeros(device, [256])?);
        // SAFETY: one warp multiplies two whole tiles.
        unsafe { tensor_product(Launch::new(1, 32), &a, &a, &mut c) }?;
        let a = Array2::from_shape_vec((16, 16), values).unwrap();
        assert_eq!(c.to_vec()?, a.dot(&a).flatten().to_vec());
        Ok(())
    }

    fn runs_inline_ptx(device: &Device) -> Result<()> {
        let mut reversed = Array::zeros(device, [32])?;
        // SAFETY: there is one thread for each element.
        unsafe { inline_ptx(Launch::new(1, 32), &mut reversed) }?;
        assert_eq!(reversed.to_vec()?, (0..32).map(u32::reverse_bits).collect::<Vec<_>>());
        Ok(())
    }

    fn a_tile_may_span_warps(device: &Device) -> Result<()> {
        let module = Module::new(
            "#include <cooperative_groups/reduce.h>
            namespace cg = cooperative_groups;
            __global__ void k(int* x) {
                auto tile = cg::tiled_partition<64>(cg::this_thread_block());
                x[threadIdx.x] = cg::reduce(tile, x[threadIdx.x], cg::plus<int>());
            }",
        );
        let mut x = Array::from_slice(device, &Vec::from_iter(0..128))?;
        // SAFETY: there is one thread for each element.
        unsafe { module.launch("k", Launch::new(1, 128), (&mut x,)) }?;
        assert_eq!(x.to_vec()?, [[2016; 64], [6112; 64]].concat());
        Ok(())
    }

    fn has_the_toolkits_libraries(device: &Device) -> Result<()> {
        for (header, body) in [
            ("cuda_fp8.h", "*x = float(__nv_fp8_e4m3(7.1f + *x));"),
            ("cuda/std/bit", "*x = cuda::std::popcount(127u + *x);"),
            ("cuda/barrier", "__shared__ cuda::barrier<cuda::thread_scope_block> b; init(&b, 1); b.arrive_and_wait(); *x = 7;"),
            ("cuda_runtime.h", "__shared__ int s; *x = 6 + __isShared(&s) + __isShared(x);"),
        ] {
            let module = Module::new(&format!("#include <{header}>\n__global__ void k(int* x) {{ {body} }}"));
            assert_eq!(answer(&module, device)?, 7, "{body}");
        }
        Ok(())
    }
}
