//! Integer kernels in the styles of textbooks, samples and libraries.

use kernelsmith::Result;
use kernelsmith::prelude::*;

use super::scrambled;

raw_kernel! {
    #[file = "sources/whole_program.cu"]
    #[name = "apply<Clamp>"]
    unsafe fn clamp(values: &mut [i32], count: i32);

    #[file = "sources/whole_program.cu"]
    unsafe fn negate_int(values: &mut [i32]);

    #[file = "sources/warp_reduction.cu"]
    unsafe fn warp_reduction(values: &[i32], total: &mut [i32], count: u64);

    #[file = "sources/block_scan.cu"]
    unsafe fn block_scan(sums: &mut [u32], values: &[u32], count: i32);

    #[file = "sources/bitonic_sort.cu"]
    #[name = "sorting::bitonic<SIZE, K>"]
    unsafe fn bitonic_sort<K: Number, const SIZE: u32>(keys: &mut [K]);

    #[file = "tests/kernel/porting/sources/histogram.cu"]
    unsafe fn histogram(bytes: &[u8], words: u32, bins: &mut [u64]);

    #[file = "sources/compact.cu"]
    unsafe fn compact(values: &[i16], length: i64, kept: &mut [i16], count: &mut [i32]);
}

on_every_device! {
    fn leaves_out_a_programs_host_code(device: &Device) -> Result<()> {
        let mut values = Array::from_slice(device, &[-500, 3, 500])?;
        // SAFETY: there is one thread for each value.
        unsafe {
            clamp(Launch::new(1, 3), &mut values, 3)?;
            negate_int(Launch::new(1, 3), &mut values)?;
        }
        assert_eq!(values.to_vec()?, [64, -3, -64]);
        Ok(())
    }

    fn sums_with_shuffles(device: &Device) -> Result<()> {
        let values: Vec<i32> = scrambled(5000, 1000).map(|value| value as i32 - 400).collect();
        let (x, mut total) = (Array::from_slice(device, &values)?, Array::zeros(device, [1])?);
        // SAFETY: the kernel reads as many values as there are.
        unsafe { warp_reduction(Launch::new(3, 128), &x, &mut total, 5000) }?;
        assert_eq!(total.to_vec()?, [values.iter().sum::<i32>()]);
        Ok(())
    }

    fn scans_a_block(device: &Device) -> Result<()> {
        let values: Vec<u32> = scrambled(256, 100).collect();
        let (x, mut sums) = (Array::from_slice(device, &values)?, Array::zeros(device, [256])?);
        let launch = Launch::new(1, 128).shared_bytes(4 * (256 + 8));
        // SAFETY: each thread has two values, and shared memory has room for the padding.
        unsafe { block_scan(launch, &mut sums, &x, 256) }?;
        let expected: Vec<u32> = (0..256).map(|end| values[..end].iter().sum()).collect();
        assert_eq!(sums.to_vec()?, expected);
        Ok(())
    }

    fn sorts_each_block(device: &Device) -> Result<()> {
        let mut values: Vec<i64> = scrambled(192, 500).map(|value| i64::from(value) - 250).collect();
        let mut keys = Array::from_slice(device, &values)?;
        // SAFETY: there is one thread for each key.
        unsafe { bitonic_sort::<i64, 64>(Launch::new(3, 64), &mut keys) }?;
        values.chunks_mut(64).for_each(<[i64]>::sort_unstable);
        assert_eq!(keys.to_vec()?, values);
        Ok(())
    }

    fn counts_bytes(device: &Device) -> Result<()> {
        let values: Vec<u8> = scrambled(4000, 256).map(|value| value as u8).collect();
        let (x, mut bins) = (Array::from_slice(device, &values)?, Array::zeros(device, [256])?);
        // SAFETY: there are 1000 words, and a bin for every byte.
        unsafe { histogram(Launch::new(2, 96), &x, 1000, &mut bins) }?;
        let mut expected = [0; 256];
        values.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        assert_eq!(bins.to_vec()?, expected);
        Ok(())
    }

    fn compacts_with_votes(device: &Device) -> Result<()> {
        let mut values: Vec<i16> = scrambled(300, 200).map(|value| value as i16 - 100).collect();
        let x = Array::from_slice(device, &values)?;
        let (mut kept, mut count) = (Array::zeros(device, [300])?, Array::zeros(device, [1])?);
        // SAFETY: there is room to keep every value.
        unsafe { compact(Launch::new(5, 64), &x, 300, &mut kept, &mut count) }?;
        let mut kept = kept.to_vec()?;
        kept.truncate(count.to_vec()?[0] as usize);
        kept.sort_unstable();
        values.retain(|&value| value > 0);
        values.sort_unstable();
        assert_eq!(kept, values);
        Ok(())
    }
}
