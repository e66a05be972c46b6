//! Takes a transpose from wrong to fast, by following the checker, the profile and the tuner.
//!
//! The checker and the profile need no GPU, though the profile needs NVRTC. The times mean most on a GPU.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, FindingKind, Result};

raw_kernel! {
    /// Each thread moves one element.
    unsafe fn direct(x: &[f32], side: u32, y: &mut [f32]) {
        r#"
        const unsigned column = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
        const float value = x[row * side + column];
        y[column * side + row] = value;
        "#
    }

    /// A block reads the rows of a tile, and writes its columns as rows.
    #[tune(TILE = [32, 64], ROWS = [4, 8, 16], PAD = [1], WAITS = [true])]
    unsafe fn tiled<const TILE: u32, const ROWS: u32, const PAD: u32, const WAITS: bool>(
        x: &[f32], side: u32, y: &mut [f32],
    ) {
        r#"
        __shared__ float tile[TILE][TILE + PAD];
        const unsigned left = blockIdx.x * TILE, top = blockIdx.y * TILE;
        for (unsigned row = threadIdx.y; row < TILE; row += ROWS)
            tile[row][threadIdx.x] = x[(top + row) * side + left + threadIdx.x];
        if (WAITS) __syncthreads();
        for (unsigned row = threadIdx.y; row < TILE; row += ROWS)
            y[(left + row) * side + top + threadIdx.x] = tile[threadIdx.x][row];
        "#
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Direct,
    Hasty,
    Tiled,
    Padded,
    Tuned,
}

/// A square matrix, and room for its transpose.
struct Job {
    x: Array<f32>,
    y: Array<f32>,
    side: u32,
}

impl Job {
    fn new(device: &Device, side: u32) -> Result<Self> {
        assert_eq!(side % 64, 0);
        let values: Vec<_> = (0..side * side).map(|at| (at % 65_521) as f32).collect();
        let x = Array::from_slice(device, &values)?.reshape([side as usize; 2])?;
        Ok(Self { y: Array::zeros(device, [side as usize; 2])?, x, side })
    }

    fn run(&mut self, step: Step) -> Result<()> {
        let (x, y, side) = (&self.x, &mut self.y, self.side);
        let launch = |tile, rows| Launch::new([side / tile; 2], [tile, rows]);
        // SAFETY: the side is a multiple of every tile, and the race can only mix up values.
        unsafe {
            match step {
                Step::Direct => direct(Launch::new([side / 32, side / 8], [32, 8]), x, side, y),
                Step::Hasty => tiled::<32, 8, 0, false>(launch(32, 8), x, side, y),
                Step::Tiled => tiled::<32, 8, 0, true>(launch(32, 8), x, side, y),
                Step::Padded => tiled::<32, 8, 1, true>(launch(32, 8), x, side, y),
                Step::Tuned => tiled::tuned(|tile, rows, _, _| launch(tile, rows), x, side, y),
            }
        }
    }
}

fn check(device: &Device) -> Result<()> {
    let report = Job::new(device, 64)?.run(Step::Hasty).expect_err("the race is found");
    assert_eq!(report.findings()[0].kind, FindingKind::Race);
    println!("1. Is it right? The first tiled kernel lacks a barrier.\n\n{report}\n");
    // This checks every candidate, and compares their results.
    Job::new(device, 64)?.run(Step::Tuned)
}

fn profile(device: &Device) -> Result<()> {
    let mut job = Job::new(device, 64)?;
    let mut waste = |step, lesson| -> Result<[u64; 2]> {
        let profile = device.profile(|| job.run(step))?;
        println!("{lesson}\n\n{profile}");
        let store = profile.line_with("y[").expect("the line ran");
        Ok([store.excess_sectors, store.bank_conflicts])
    };
    let [sectors, _] = waste(
        Step::Direct,
        "2. Why is it slow? With no tile, each lane writes a sector of its own.",
    )?;
    let [_, conflicts] =
        waste(Step::Tiled, "3. The tile mends that, but each of its columns lies in one bank.")?;
    assert!(sectors > 0 && conflicts > 0);
    assert_eq!(waste(Step::Padded, "4. With one element of padding, no line is marked.")?, [0, 0]);
    Ok(())
}

fn time(device: &Device) -> Result<()> {
    let mut job = Job::new(device, if device.is_gpu() { 8192 } else { 128 })?;
    let (expected, bytes) = (job.x.t().to_vec()?, 2 * job.x.len() * size_of::<f32>());
    println!("5. Which sizes are best? On {device}:\n");
    for step in [Step::Direct, Step::Tiled, Step::Padded, Step::Tuned] {
        job.y.fill(0.0)?;
        let timing = device.time(|| job.run(step))?;
        assert_eq!(job.y.to_vec()?, expected);
        println!(
            "{step:?}: {timing}; {:.0}% of a copy's speed",
            100.0 * timing.share_of_copy(bytes)?
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let checked = Device::checked()?;
    check(&checked)?;
    match profile(&checked) {
        Err(error) if error.kind() == ErrorKind::Unavailable => {
            println!("Skipped the profile: {error}\n")
        }
        outcome => outcome?,
    }
    time(&Device::auto()?)
}
