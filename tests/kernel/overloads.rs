//! Built-ins with arguments for which NVRTC has no overload of its own.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, Result, bf16, f16};

elementwise! {
    fn update<T: Integer>(x: T, cells: &mut [T]) {
        "atomicAdd(&cells[0], x), atomicSub(&cells[1], x), atomicAdd_block(&cells[8 + i], x);
         atomicMin(&cells[2], x), atomicMax(&cells[3], x), atomicXor(&cells[4], x);
         atomicInc(&cells[5], 1000);
         if (i == 2) atomicCAS(&cells[6], 1, x), atomicExch(&cells[7], x);"
    }

    fn with_intrinsics<T: Float>(x: T, y: T) -> (sum: T, other: T) {
        "sum = __hadd(x, y); other = __hgt(x, y) ? __hfma(x, y, 0.5f) : hsqrt(__hmax(x, y));"
    }

    fn mixed(x: f32, k: i32) -> (y: f64) { "y = pow(x, 2.0) + sqrt(k) + fmin(x, 1e300) + isnan(k);" }

    fn load(z: &[Complex<f32>], at: u32) -> (y: Complex<f32>) { "y = __ldg(&z[at]);" }

    #[preamble = "__device__ int sqrt(int x) { return x + 1; }"]
    fn own(k: i32) -> (y: i32) { "y = sqrt(k);" }
}

on_every_device! {
    fn atomics_take_each_integer_of_16_bits_or_more(device: &Device) -> Result<()> {
        let mut cells = Array::full(device, 11, 1i64)?;
        update(&Array::from_slice(device, &[1 << 40, -3, -8])?, &mut cells)?;
        let large = 1 << 40;
        let expected = [large - 10, 12 - large, -8, large, 1 ^ large ^ -3 ^ -8, 4, -8, -8, large + 1, -2, -7];
        assert_eq!(cells.to_vec()?, expected);

        let mut cells = Array::full(device, 11, 1u16)?;
        update(&Array::from_slice(device, &[40_000, 0, 8])?, &mut cells)?;
        assert_eq!(cells.to_vec()?, [40_009, 25_529, 0, 40_000, 1 ^ 40_000 ^ 8, 4, 8, 8, 40_001, 1, 9]);
        Ok(())
    }

    fn the_toolkits_half_functions_take_our_halves(device: &Device) -> Result<()> {
        fn check<T: Float + Into<f64>>(device: &Device) -> Result<()> {
            let upload = |values: [f64; 2]| Array::from_slice(device, &values.map(T::nearest));
            let (sum, other) = with_intrinsics(&upload([1.5, 0.25])?, &upload([0.5, 2.25])?)?;
            let found = Vec::from_iter([sum.to_vec()?, other.to_vec()?].concat().into_iter().map(T::into));
            assert_eq!(found, [2.0f64, 2.5, 1.25, 1.5]);
            Ok(())
        }
        check::<f16>(device)?;
        check::<bf16>(device)
    }

    fn maths_takes_mixed_types_and_yields_to_the_users_own(device: &Device) -> Result<()> {
        let k = Array::from_slice(device, &[16])?;
        assert_eq!(mixed(4097.0, &k)?.to_vec()?, [4097.0 * 4098.0 + 4.0]);
        assert_eq!(own(&k)?.to_vec()?, [17]);
        Ok(())
    }

    fn loads_with_hints_take_any_element(device: &Device) -> Result<()> {
        let z = [Complex::new(1.0, 2.0), Complex::new(3.0, 4.0)];
        assert_eq!(load(&Array::from_slice(device, &z)?, 1)?.to_vec()?, [z[1]]);
        Ok(())
    }
}
