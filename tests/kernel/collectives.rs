//! The reductions and scans of a warp and a block, against folds on the host.

use kernelsmith::Result;
use kernelsmith::prelude::*;

use crate::draws::Draws;

/// The map `x -> scale * x + shift`. Composing two is associative, and not commutative.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Affine {
    scale: u32,
    shift: u32,
}

const SAME: Affine = Affine { scale: 1, shift: 0 };

fn then(a: Affine, b: &Affine) -> Affine {
    let shift = a.shift.wrapping_mul(b.scale).wrapping_add(b.shift);
    Affine { scale: a.scale.wrapping_mul(b.scale), shift }
}

raw_kernel! {
    unsafe fn compose(maps: &[Affine], out: &mut [Affine]) {
        r#"
        auto then = [](Affine a, Affine b) { return Affine{a.scale * b.scale, a.shift * b.scale + b.shift}; };
        int at = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        out += 6 * at;
        out[0] = ks::warp_exclusive_scan(maps[at], {1, 0}, then);
        out[1] = ks::warp_inclusive_scan(maps[at], then);
        out[2] = ks::warp_reduce(maps[at], then);
        out[3] = ks::block_exclusive_scan(maps[at], {1, 0}, then);
        out[4] = ks::block_inclusive_scan(maps[at], then);
        out[5] = ks::block_reduce(maps[at], then);
        "#
    }

    #[source = "__global__ void summarise(const float* x, float* out) {
        float own = x[threadIdx.x];
        float all[] = {ks::warp_sum(own), ks::warp_min(own), ks::warp_max(own),
                       ks::block_sum(own), ks::block_min(own), ks::block_max(own),
                       ks::warp_exclusive_scan(own), ks::block_inclusive_scan(own)};
        if (threadIdx.x == 2) memcpy(out, all, sizeof all);
    }"]
    unsafe fn summarise(x: &[f32], out: &mut [f32]);
}

on_every_device! {
    fn collectives_keep_the_order_of_threads_in_any_block(device: &Device) -> Result<()> {
        let mut draws = Draws(3);
        for block in [[1, 1, 1], [5, 1, 1], [32, 1, 1], [33, 1, 1], [7, 5, 3], [1024, 1, 1]] {
            let threads = block.iter().product::<u32>() as usize;
            let draw = |_| Affine { scale: draws.bits() as u32 | 1, shift: draws.bits() as u32 };
            let maps = Vec::from_iter((0..threads).map(draw));
            let mut out = Array::zeros(device, [threads, 6])?;
            // SAFETY: each thread has one map and six results.
            unsafe { compose(Launch::new(1, block), Array::from_slice(device, &maps)?, &mut out) }?;
            let expected = (0..threads).flat_map(|at| {
                let (first, end) = (at / 32 * 32, threads.min(at / 32 * 32 + 32));
                [first..at, first..at + 1, first..end, 0..at, 0..at + 1, 0..threads]
                    .map(|range| maps[range].iter().fold(SAME, then))
            });
            assert!(out.to_vec()?.into_iter().eq(expected), "{block:?}");
        }
        Ok(())
    }

    fn collectives_have_short_forms_for_numbers(device: &Device) -> Result<()> {
        let run = |values: &[f32]| {
            let mut out = Array::zeros(device, 8)?;
            // SAFETY: each thread has one value, and one thread writes the eight results.
            unsafe { summarise(Launch::new(1, 40), Array::from_slice(device, values)?, &mut out) }?;
            Ok::<_, kernelsmith::Error>(out.to_string())
        };
        let mut values = Vec::from_iter((1..=40u8).map(f32::from));
        assert_eq!(run(&values)?, "[528, 1, 32, 820, 1, 40, 3, 6]");
        values[35] = f32::NAN;
        assert_eq!(run(&values)?, "[528, 1, 32, NaN, NaN, NaN, 3, 6]");
        Ok(())
    }
}
