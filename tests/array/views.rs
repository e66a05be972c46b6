//! Making, viewing, reading and printing arrays.

use kernelsmith::prelude::*;
use kernelsmith::{Result, bf16, f16};

use crate::random::{Random, cases};

on_every_device! {
    fn every_element_type_round_trips(device: &Device) -> Result<()> {
        fn check<T: kernelsmith::Ordered>(device: &Device, values: [T; 2]) -> Result<()> {
            assert_eq!(Array::from_slice(device, &values)?.to_vec()?, values);
            assert_eq!(Array::full(device, [1, 2], values[1])?.to_vec()?, [values[1]; 2]);
            assert_eq!(Array::<T>::zeros(device, 2)?.to_vec()?, [T::default(); 2]);
            Ok(())
        }
        macro_rules! extremes {
            ($($element:ty),+) => { $(check(device, [<$element>::MIN, <$element>::MAX])?;)+ };
        }
        extremes!(i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64);
        check(device, [false, true])
    }

    fn views_read_and_print_as_ndarray_does(device: &Device) -> Result<()> {
        for seed in cases(device, 6) {
            let random = &mut Random(300 + seed);
            let shape = random.shape(4, 5000);
            let x = random.window(&shape).fill(device, random, |value| f64::from(value) / 8.0)?;
            assert!(x.view()?.to_vec()?.iter().eq(x.host_view()), "seed {seed}");
            assert_eq!(format!("{:.1}", x.view()?), format!("{:.1}", x.host_view()));
        }
        Ok(())
    }

    fn views_chain_and_gain_axes(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
        let view = x.t().slice(s![1.., NewAxis, -1])?.t();
        assert_eq!((view.shape(), view.to_vec()?), (&[1, 2][..], vec![5, 6]));
        assert_eq!(format!("{view:?}"), format!("i32 [1, 2] on {device}"));
        assert_eq!(x.slice(s![1, 1])?.to_string(), "5");
        Ok(())
    }

    fn an_upload_honours_strides(device: &Device) -> Result<()> {
        let mut x = Array::zeros(device, [2, 3])?;
        x.slice_mut(s![.., ..2])?.copy_from_slice(&[1, 2, 3, 4])?;
        assert_eq!(x.to_vec()?, [1, 2, 0, 3, 4, 0]);
        x.slice_mut(s![1])?.copy_from_slice(&[7, 8, 9])?;
        assert_eq!(x.to_device(&Device::cpu()?)?.to_vec()?, [1, 2, 0, 7, 8, 9]);
        Ok(())
    }

    fn empty_arrays_pass_through(device: &Device) -> Result<()> {
        let empty = Array::<i32>::from_slice(device, &[])?.reshape([4, 0])?;
        assert_eq!(empty.t().to_owned()?.shape(), [0, 4]);
        assert_eq!((&empty + &empty).eval()?.shape(), [4, 0]);
        assert_eq!(empty.cast::<f32>().eval()?.reshape(0)?.to_owned()?.to_vec()?, [0.0f32; 0]);
        assert_eq!(empty.slice(s![2..;-1, ..])?.to_vec()?, [0; 0]);
        assert_eq!(Array::full(device, [0], 1)?.to_string(), "[]");
        Ok(())
    }

    fn reused_memory_starts_at_zero(device: &Device) -> Result<()> {
        drop(Array::full(device, 12_345, 7)?);
        assert_eq!(Array::<i32>::zeros(device, 12_345)?.to_vec()?, [0; 12_345]);
        Ok(())
    }

    fn threads_share_a_device_and_its_kernels(device: &Device) -> Result<()> {
        let shared = Array::full(device, 20_000, 1i32)?;
        let work = |value: i32| -> Result<()> {
            for _ in 0..3 {
                assert_eq!(Array::full(device, 20_000, value)?.sum()? + shared.sum()?, 20_000 * i64::from(value + 1));
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|value| scope.spawn(move || crate::take_turn(|| work(value)))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    }
}
