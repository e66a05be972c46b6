//! Counts bytes in four steps from naive to fast, and times each.
//!
//! The steps are about a GPU's memory. On the CPU they give the right counts, at other speeds.

use kernelsmith::prelude::*;
use kernelsmith::{Event, Random, Result, bincount};

raw_kernel! {
    /// Every thread adds straight to the result, so the whole card queues for 256 counters.
    unsafe fn global_atomics(x: &[u8], len: u32, bins: &mut [u64]) {
        r#"
        for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < len; at += gridDim.x * blockDim.x)
            atomicAdd(&bins[x[at]], 1ull);
        "#
    }

    /// Each block counts in its own shared memory, and adds that to the result once.
    unsafe fn shared_table(x: &[u8], len: u32, bins: &mut [u64]) {
        r#"
        __shared__ unsigned table[256];
        table[threadIdx.x] = 0;
        __syncthreads();
        for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < len; at += gridDim.x * blockDim.x)
            atomicAdd(&table[x[at]], 1u);
        __syncthreads();
        atomicAdd(&bins[threadIdx.x], table[threadIdx.x]);
        "#
    }

    /// One load brings 16 bytes, so that enough are in flight to keep the memory busy.
    unsafe fn wide_loads(x: &[u8], len: u32, bins: &mut [u64]) {
        r#"
        __shared__ unsigned table[256];
        table[threadIdx.x] = 0;
        __syncthreads();
        for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < len / 16; at += gridDim.x * blockDim.x) {
            auto pack = ((const ks::Pack<unsigned, 4>*)x)[at];
            for (int k = 0; k < 16; ++k) atomicAdd(&table[pack.items[k / 4] >> k % 4 * 8 & 255], 1u);
        }
        __syncthreads();
        atomicAdd(&bins[threadIdx.x], table[threadIdx.x]);
        "#
    }
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let len: u32 = if device.is_gpu() { 1 << 26 } else { 1 << 16 };
    let x: Array<u8> = Random::new(&device, 1).integers(len as usize, ..)?;
    let mut expected = vec![0; 256];
    x.to_vec()?.into_iter().for_each(|byte| expected[usize::from(byte)] += 1);

    let time = |name: &str, count: &dyn Fn(&mut Array<u64>) -> Result<()>| -> Result<()> {
        // The first call compiles the kernel, so the second is the one to time.
        let mut bins = Array::zeros(&device, 256)?;
        count(&mut bins)?;
        assert_eq!(bins.to_vec()?, expected, "{name}");
        let start = Event::record(&device)?;
        count(&mut bins)?;
        let seconds = Event::record(&device)?.since(&start)?.as_secs_f64();
        println!(
            "{name:<16}{:>10.1} µs{:>9.1} GB/s",
            seconds * 1e6,
            f64::from(len) / seconds / 1e9
        );
        Ok(())
    };

    println!("{len} bytes on {device:?}");
    let launch = Launch::new(8 * device.multiprocessors(), 256);
    // SAFETY: `x` is a new array of `len` bytes, a multiple of 16, and a block has a thread for each bin.
    unsafe {
        time("global atomics", &|bins| global_atomics(launch, &x, len, bins))?;
        time("shared table", &|bins| shared_table(launch, &x, len, bins))?;
        time("wide loads", &|bins| wide_loads(launch, &x, len, bins))?;
    }
    // The library's own also keeps the lanes of a warp from contending for one bank of the table.
    time("bincount", &|bins| bincount(&x, 256).map(|counts| *bins = counts))
}
