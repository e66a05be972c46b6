//! The CPU device through the backend's own interface.

use std::ffi::c_void;

use super::*;
use crate::{ErrorKind, Launch};

static CPU: Cpu = Cpu { mode: super::Mode::Plain };

/// Runs `body` with `out`, an array of `len` zeros, and returns that array.
fn run(preamble: &str, body: &str, launch: Launch, len: usize) -> Result<Vec<i32>> {
    let mut program = Program { name: "test".into(), entry: "test".into(), ..Program::default() };
    program
        .push(format_args!("{preamble}\nextern \"C\" __global__ void test(int* out) {{{body}}}"));
    let mut out = vec![0; len];
    let pointer = out.as_mut_ptr();
    let parameters = [(&raw const pointer).cast::<c_void>()];
    // SAFETY: each test's kernel stays within `len` elements.
    unsafe { CPU.load(&program)?.launch(&launch, &parameters, &Vec::new) }?;
    Ok(out)
}

#[test]
fn every_thread_of_a_three_dimensional_launch_runs_once() -> Result<()> {
    let body = "
        int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        if (block % 2 && threadIdx.x > 0) __syncthreads();
        int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        out[block * 105 + thread] += block * 105 + thread;";
    let len = 105 * 11 * 13 * 4;
    let out = run("", body, Launch::new([11, 13, 4], [3, 5, 7]), len)?;
    assert_eq!(out, (0..len as i32).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn barriers_count_only_threads_that_have_not_ended() -> Result<()> {
    let body = "
        if (threadIdx.x % 4 == 0) return;
        int odd = __syncthreads_count(threadIdx.x % 2);
        if (threadIdx.x > 50) return;
        int all = __syncthreads_and(threadIdx.x <= 50), any = __syncthreads_or(threadIdx.x > 50);
        if (threadIdx.x == 1) out[0] = odd, out[1] = all, out[2] = any;";
    assert_eq!(run("", body, Launch::new(1, 1024), 3)?, [512, 1, 0]);
    Ok(())
}

#[test]
fn dynamic_shared_memory_is_one_array_under_every_declaration() -> Result<()> {
    let preamble = "
        namespace outer { extern __shared__ __align__(16) int words[]; }
        template <class T> __device__ T* as() { extern __shared__ T memory[]; return memory; }";
    let body = "
        extern volatile __shared__ int rows[][8], same[];
        outer::words[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[0] = rows[2][1], out[1] = as<int>()[5], out[2] = as<char>()[12], out[3] = same[63];";
    assert_eq!(run(preamble, body, Launch::new(1, 64).shared_bytes(256), 4)?, [17, 5, 3, 63]);
    Ok(())
}

#[test]
fn static_and_dynamic_shared_memory_share_one_limit() -> Result<()> {
    let body = "
        __shared__ int fixed[100];
        fixed[threadIdx.x] = 7;
        __syncthreads();
        out[threadIdx.x] = fixed[1 - threadIdx.x];";
    let launch = |bytes| Launch::new(1, 2).shared_bytes(bytes);
    assert_eq!(run("", body, launch(MAX_SHARED_BYTES - 400), 2)?, [7, 7]);
    let error = run("", body, launch(MAX_SHARED_BYTES - 399), 2).unwrap_err();
    assert!(error.to_string().contains("232448"), "{error}");
    Ok(())
}

#[test]
fn a_barrier_that_cannot_complete_is_an_error() {
    let body = "if (threadIdx.x < 16) __syncthreads(); else __syncwarp();";
    let error = run("", body, Launch::new(9, 32), 1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(error.to_string().contains("never complete"), "{error}");
}

#[test]
fn threads_may_spin_on_later_threads_and_earlier_blocks() -> Result<()> {
    let body = "
        __shared__ int turn;
        if (threadIdx.x == 0) turn = blockDim.x - 1;
        __syncthreads();
        while (atomicAdd(&turn, 0) != threadIdx.x) {}
        if (threadIdx.x == 0) {
            int before = 0;
            while (blockIdx.x > 0 && !(before = atomicOr(&out[blockIdx.x - 1], 0))) __nanosleep(9);
            atomicExch(&out[blockIdx.x], before + 1);
        }
        atomicSub(&turn, 1);";
    assert_eq!(run("", body, Launch::new(200, 8), 200)?, (1..=200).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn integer_division_never_traps() -> Result<()> {
    let body = "
        int zero = out[0], lowest = out[1] + INT_MIN, minus_one = out[2] - 1;
        out[0] = lowest / minus_one, out[1] = lowest % minus_one;
        out[2] = 7 / zero + 7ll % zero + 7u / out[3] + (unsigned char)lowest / (unsigned char)zero;
        out[3] = 1;";
    let out = run("", body, Launch::new(1, 1), 4)?;
    assert_eq!([out[0], out[1], out[3]], [i32::MIN, 0, 1]);
    Ok(())
}

#[test]
fn many_host_threads_launch_at_once() {
    let body = "
        int sum = threadIdx.x;
        for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
        __syncthreads();
        if (threadIdx.x % 32 == 0) atomicAdd(out, sum);";
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope
                .spawn(|| assert_eq!(run("", body, Launch::new(50, 128), 1).unwrap(), [50 * 8128]));
        }
    });
}

#[test]
fn absurd_allocations_are_errors() {
    for bytes in [1 << 50, usize::MAX / 2, usize::MAX] {
        assert_eq!(CPU.allocate(bytes).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
}
