//! The tuner's picks beside those of an exhaustive search, and what a tuned call costs. It needs a GPU.
//!
//! Usage: KERNELSMITH_CACHE_DIR=$(mktemp -d) cargo bench --bench tuning

use std::cell::Cell;
use std::time::Instant;

use kernelsmith::prelude::*;
use kernelsmith::{Result, Timer};

raw_kernel! {
    #[tune(TILE = [16, 32, 64], ROWS = [2, 4, 8, 16])]
    unsafe fn transpose<const TILE: u32, const ROWS: u32>(x: &[f32], side: u32, y: &mut [f32]) {
        r#"
        __shared__ float tile[TILE][TILE + 1];
        const unsigned left = blockIdx.x * TILE, top = blockIdx.y * TILE;
        for (unsigned row = threadIdx.y; row < TILE; row += ROWS)
            tile[row][threadIdx.x] = x[(top + row) * side + left + threadIdx.x];
        __syncthreads();
        for (unsigned row = threadIdx.y; row < TILE; row += ROWS)
            y[(left + row) * side + top + threadIdx.x] = tile[threadIdx.x][row];
        "#
    }

    #[tune(THREADS = [64, 256, 1024], ITEMS = [1, 4, 16, 64])]
    unsafe fn sum<const THREADS: u32, const ITEMS: u32>(x: &[f32], _side: u32, total: &mut [f32]) {
        r#"
        float own = 0;
        for (unsigned item = 0; item < ITEMS; item++)
            own += x[(blockIdx.x * ITEMS + item) * THREADS + threadIdx.x];
        for (int step = 16; step > 0; step /= 2) own += __shfl_xor_sync(~0u, own, step);
        if (threadIdx.x % 32 == 0) atomicAdd(total + blockIdx.x * ITEMS * THREADS / 65536, own);
        "#
    }

    #[tune(SIDE = [8, 16, 32], EACH = [1, 2, 4, 8])]
    unsafe fn square<const SIDE: u32, const EACH: u32>(x: &[f32], side: u32, y: &mut [f32]) {
        r#"
        constexpr unsigned TILE = SIDE * EACH, DEPTH = 8;
        __shared__ float a[DEPTH][TILE + 1], b[DEPTH][TILE];
        const unsigned left = blockIdx.x * TILE, top = blockIdx.y * TILE;
        float sums[EACH][EACH] = {};
        for (unsigned first = 0; first < side; first += DEPTH) {
            for (unsigned at = threadIdx.y * SIDE + threadIdx.x; at < DEPTH * TILE; at += SIDE * SIDE) {
                a[at % DEPTH][at / DEPTH] = x[(top + at / DEPTH) * side + first + at % DEPTH];
                b[at / TILE][at % TILE] = x[(first + at / TILE) * side + left + at % TILE];
            }
            __syncthreads();
            for (unsigned k = 0; k < DEPTH; k++)
                for (unsigned i = 0; i < EACH; i++)
                    for (unsigned j = 0; j < EACH; j++)
                        sums[i][j] += a[k][threadIdx.y + i * SIDE] * b[k][threadIdx.x + j * SIDE];
            __syncthreads();
        }
        for (unsigned i = 0; i < EACH; i++)
            for (unsigned j = 0; j < EACH; j++)
                y[(top + threadIdx.y + i * SIDE) * side + left + threadIdx.x + j * SIDE] = sums[i][j];
        "#
    }
}

/// Tunes a kernel, and then times each of its candidates at length.
macro_rules! compare {
    ($device:ident, $kernel:ident, $side:literal, $launch:expr, [$($first:literal)+], $seconds:tt) => {{
        let values: Vec<_> = (0..$side * $side).map(|at: u32| (at % 7) as f32).collect();
        let (x, mut y) = (Array::from_slice(&$device, &values)?, Array::zeros(&$device, [values.len()])?);
        let (launch, pick, mut times) = ($launch, Cell::new((0, 0)), Vec::new());
        let noting = |first, second| {
            pick.set((first, second));
            launch(first, second)
        };
        // SAFETY: the side is a multiple of every tile.
        unsafe {
            $kernel::tuned(noting, &x, $side, &mut y)?;
            $(compare!(@each $device, $kernel, $side, launch, x, y, times, $first, $seconds);)+
        }
        times.sort();
        let own = times.iter().find(|it| it.1 == pick.get()).expect("the pick can be launched");
        let ratio = own.0.as_secs_f64() / times[0].0.as_secs_f64();
        let (name, worst) = (stringify!($kernel), times[times.len() - 1].0);
        println!("{name}: picked {own:.1?}, best {:.1?}, ratio {ratio:.3}; worst {worst:.1?}", times[0]);
    }};
    (@each $device:ident, $kernel:ident, $side:literal, $launch:ident, $x:ident, $y:ident, $times:ident, $first:literal, [$($second:literal)+]) => {$(
        let timing = Timer::new(&$device).samples(101).time(|| $kernel::<$first, $second>($launch($first, $second), &$x, $side, &mut $y));
        $times.extend(timing.map(|timing| (timing.median(), ($first, $second))));
    )+};
}

fn main() -> Result<()> {
    let device = Device::cuda(0)?;
    compare!(device, transpose, 8192, |tile, rows| Launch::new([8192 / tile; 2], [tile, rows]), [16 32 64], [2 4 8 16]);
    compare!(device, sum, 8192, |threads: u32, items: u32| Launch::new((1 << 26) / threads / items, threads), [64 256 1024], [1 4 16 64]);
    compare!(device, square, 2048, |side: u32, each: u32| Launch::new([2048 / side / each; 2], [side; 2]), [8 16 32], [1 2 4 8]);

    // Only one candidate can be launched, so both sides queue the same kernel. They take turns.
    const CALLS: u32 = 500;
    let (x, mut y) = (Array::<f32>::zeros(&device, [256])?, Array::<f32>::zeros(&device, [256])?);
    let launch = |tile, rows| Launch::new(u32::from((tile, rows) == (16, 16)), [tile, rows]);
    let mut samples = [Vec::new(), Vec::new()];
    for round in 0..402 {
        let start = Instant::now();
        // SAFETY: one block turns the one tile.
        (0..CALLS).try_for_each(|_| unsafe {
            match round % 2 {
                0 => transpose::<16, 16>(launch(16, 16), &x, 16, &mut y),
                _ => transpose::tuned(launch, &x, 16, &mut y),
            }
        })?;
        samples[round % 2].push(start.elapsed() / CALLS);
        device.synchronize()?;
    }
    let [plain, tuned] = samples.map(|mut all| *all.select_nth_unstable(100).1);
    println!("a plain call takes the host {plain:?}, and a tuned one {tuned:?}");
    Ok(())
}
