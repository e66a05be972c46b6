//! The surface that outside programs rely on, used as the manual shows it.

use kernelsmith::Result;
use kernelsmith::prelude::*;

elementwise! {
    /// Doc comments, attributes and visibility carry over.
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
}

on_every_device! {
    fn the_tour(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0f32, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
        let mut z = saxpy(2.0, &x, x.t())?;
        scale(0.5, z.slice_mut(s![.., 1..])?)?;
        assert_eq!(z.to_vec()?, [3.0, 3.5, 8.0, 6.0]);
        assert_eq!(dot(&x, &z)?, 58.0);
        assert_eq!(dot::along(&[1], &x, &z)?.to_vec()?, [10.0, 48.0]);
        let fused = (&x * 2.0 + &z).sin().eval()?;
        for (found, angle) in fused.to_vec()?.into_iter().zip([5f32, 7.5, 14.0, 14.0]) {
            assert!((found - angle.sin()).abs() < 1e-6, "{fused}");
        }
        assert_eq!(rms(&x)?, 7.5f32.sqrt());

        let (radius, angle) = polar(x.slice(s![1, 0])?, 4.0)?;
        assert!((radius.to_vec()?[0] - 5.0).abs() < 1e-6);
        assert!((angle.to_vec()?[0] - 4f32.atan2(3.0)).abs() < 1e-6);
        assert_eq!(look_up(x.t(), Array::from_slice(device, &[1, 3])?)?.to_vec()?, [3.0, 4.0]);

        let bytes = Array::from_slice(device, b"histograms")?;
        let mut bins = Array::<u32>::zeros(device, [256])?;
        // SAFETY: the kernel reads `len` bytes, and every byte has a bin.
        unsafe { count(Launch::new(1, 32), &bytes, 10, &mut bins) }?;
        assert_eq!((bins.sum()?, bins.argmax()?), (10, usize::from(b's')));
        Ok(())
    }
}
