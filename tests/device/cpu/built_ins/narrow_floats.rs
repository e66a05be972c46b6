//! The conversions of `cuda_fp16.h` and `cuda_bf16.h`, against the `half` crate.

use half::{bf16, f16};
use kernelsmith::Result;
use kernelsmith::prelude::*;

elementwise! {
    #[preamble = "#include <cuda_fp16.h>"]
    fn through_half(x: f32) -> (nearest: f32, down: f32, up: f32, inward: f32) {
        "nearest = __float2half(x), down = __float2half_rd(x);
         up = __float2half_ru(x), inward = __float2half_rz(x);"
    }

    #[preamble = "#include <cuda_bf16.h>"]
    fn through_bfloat(x: f32) -> (nearest: f32, down: f32, up: f32, inward: f32) {
        "nearest = __float2bfloat16(x), down = __float2bfloat16_rd(x);
         up = __float2bfloat16_ru(x), inward = __float2bfloat16_rz(x);"
    }
}

type Roundings = (Array<f32>, Array<f32>, Array<f32>, Array<f32>);

/// Tries values at, between and just beside a sample of the format's own, from zero to infinity.
fn compare(
    device: &Device,
    widen: fn(u16) -> f32,
    nearest: fn(f32) -> f32,
    convert: fn(&Array<f32>) -> Result<Roundings>,
) -> Result<()> {
    let mut ladder: Vec<f32> = (0..=u16::MAX).map(widen).filter(|x| !x.is_nan()).collect();
    ladder.sort_by(f32::total_cmp);
    let probes = ladder.windows(2).step_by(13).flat_map(|pair| {
        let middle = pair[0] / 2.0 + pair[1] / 2.0;
        [pair[0], pair[0].next_up(), middle.next_down(), middle, middle.next_up()]
    });
    let edges = [0.0, 65519.0, 65520.0, f32::MAX, f32::MIN, f32::INFINITY, f32::from_bits(1)];
    let values: Vec<f32> = probes.chain(edges).collect();

    let found = convert(&Array::from_slice(device, &values)?)?;
    let found = [found.0.to_vec()?, found.1.to_vec()?, found.2.to_vec()?, found.3.to_vec()?];
    for (at, &x) in values.iter().enumerate() {
        let down = ladder[ladder.partition_point(|&step| step <= x) - 1];
        let up = ladder[ladder.partition_point(|&step| step < x)];
        let expected = [nearest(x), down, up, if x < 0.0 { up } else { down }];
        assert_eq!(found.each_ref().map(|rounded| rounded[at]), expected, "{x:e}");
    }
    Ok(())
}

on_every_device! {
    fn halves_round_in_every_mode(device: &Device) -> Result<()> {
        let (widen, nearest) = (|bits| f16::from_bits(bits).to_f32(), |x| f16::from_f32(x).to_f32());
        compare(device, widen, nearest, |x| through_half(x))
    }

    fn bfloats_round_in_every_mode(device: &Device) -> Result<()> {
        let (widen, nearest) = (|bits| bf16::from_bits(bits).to_f32(), |x| bf16::from_f32(x).to_f32());
        compare(device, widen, nearest, |x| through_bfloat(x))
    }
}
