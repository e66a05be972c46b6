//! An application, which `scripts/test-package` builds outside the checkout.

use kernelsmith::prelude::*;

/// A derive has to find the library's name for itself.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Interval {
    low: f32,
    high: f32,
}

elementwise! {
    /// Scales `x` and adds `y`.
    pub fn saxpy<T: Float>(a: T, x: T, y: T) -> (z: T) { "z = a * x + y;" }
    fn scale<T: Number>(factor: T, x: &mut T) { "x *= factor;" }
    fn polar(x: f32, y: f32) -> (radius: f32, angle: f32) {
        "radius = hypot(x, y); angle = atan2(y, x);"
    }
    fn look_up<T: Element>(table: &[T], at: u32) -> (y: T) { "y = table[at];" }
}

reduction! {
    fn dot<T: Float>(x: T, y: T) -> T { map: "x * y", reduce: "a + b", identity: "0" }
    fn rms(x: f32) -> f32 {
        state: f64, map: "double(x) * x", reduce: "a + b", identity: "0", finish: "sqrt(a / n)"
    }
}

raw_kernel! {
    unsafe fn count(x: &[u8], len: u32, bins: &mut [u32]) {
        r#"
        unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
        if (at < len) atomicAdd(&bins[x[at]], 1u);
        "#
    }

    #[file = "reverse.cu"]
    unsafe fn reverse(values: &[f32], length: i32, reversed: &mut [f32]);
}

fn assert_close(found: &[f32], expected: &[f32]) {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-5;
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(is_close);
    assert!(agree, "found {found:?}, expected {expected:?}");
}

fn main() -> kernelsmith::Result<()> {
    let device = Device::auto()?;
    let x = Array::from_slice(&device, &[1.0f32, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
    let mut z = saxpy(2.0, &x, x.t())?;
    scale(0.5, z.slice_mut(s![.., 1..])?)?;
    assert_eq!(z.to_vec()?, [3.0, 3.5, 8.0, 6.0]);
    assert_eq!(dot(&x, &z)?, 58.0);
    assert_eq!(dot::along(&[1], &x, &z)?.to_vec()?, [10.0, 48.0]);
    assert_close(&[rms(&x)?], &[7.5f32.sqrt()]);
    let fused = (&x * 2.0 + &z).sin().eval()?;
    assert_close(&fused.to_vec()?, &[5.0, 7.5, 14.0, 14.0].map(f32::sin));

    let (radius, angle) = polar(&x, 4.0)?;
    assert_close(&radius.to_vec()?, &[1.0f32, 2.0, 3.0, 4.0].map(|x| x.hypot(4.0)));
    assert_close(&angle.to_vec()?, &[1.0, 2.0, 3.0, 4.0].map(|x| 4.0f32.atan2(x)));

    let intervals = [Interval { low: 0.0, high: 1.0 }, Interval { low: 2.0, high: 5.0 }];
    let table = Array::from_slice(&device, &intervals)?;
    let places = Array::from_slice(&device, &[1u32, 0])?;
    assert_eq!(look_up(&table, &places)?.to_vec()?, [intervals[1], intervals[0]]);

    let bytes = Array::from_slice(&device, b"abracadabra")?;
    let mut bins = Array::<u32>::zeros(&device, [256])?;
    // SAFETY: there are 11 bytes, and every byte has a bin.
    unsafe { count(Launch::new(1, 32), &bytes, 11, &mut bins)? };
    assert_eq!(bins.to_vec()?[usize::from(b'a')..][..5], [5, 2, 1, 1, 0]);

    let mut reversed = Array::<f32>::zeros(&device, [4])?;
    // SAFETY: both arrays have four elements.
    unsafe { reverse(Launch::new(1, 32), &x, 4, &mut reversed)? };
    assert_eq!(reversed.to_vec()?, [4.0, 3.0, 2.0, 1.0]);

    println!("Every answer is right on the {}.", device.name());
    Ok(())
}
