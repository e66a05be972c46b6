//! `__device__` and `__constant__` variables.

use kernelsmith::Result;
use kernelsmith::prelude::*;

use super::assert_says;

raw_kernel! {
    #[file = "sources/hash_table.cu"]
    unsafe fn insert(keys: &[u32], values: &[u32]);

    #[file = "sources/hash_table.cu"]
    unsafe fn look_up<T: Number>(keys: &[u32], found: &mut [T]);
}

raw_kernel! {
    #[file = "sources/hash_table.cu"]
    unsafe fn table_size(size: &mut [u32]);

    #[preamble = "__constant__ int steps[3] = {1, 2, 3}; __device__ long long total;"]
    #[preamble = "__device__ const int fixed = 7;"]
    unsafe fn advance(times: i32) { "total += times * (steps[0] + steps[1] + steps[2]) + fixed;" }

    #[source = "__device__ int calls; template <int N> __global__ void tally() { atomicAdd(&calls, N); }"]
    unsafe fn tally<const N: i32>();
}

on_every_device! {
    fn kernels_of_one_source_share_them(device: &Device) -> Result<()> {
        let keys = Array::from_slice(device, &[7u32, 900, 31, 4_000_000_000])?;
        let values = Array::from_slice(device, &[1u32, 2, 3, 4])?;
        let (mut whole, mut real) = (Array::zeros(device, [4])?, Array::zeros(device, [4])?);
        let mut size = Array::zeros(device, [1])?;
        // SAFETY: there is one thread for each key, and the table has room.
        unsafe {
            insert(Launch::new(1, 2), &keys, &values)?;
            look_up::<u8>(Launch::new(1, 4), &keys, &mut whole)?;
            insert(Launch::new(1, 2), keys.slice(s![2..])?, values.slice(s![2..])?)?;
            look_up::<f64>(Launch::new(1, 4), &keys, &mut real)?;
            table_size(Launch::new(1, 1), &mut size)?;
        }
        assert_eq!(whole.to_vec()?, [1, 2, 0, 0]);
        assert_eq!(real.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(size.to_vec()?, [4]);
        assert_eq!(insert::kernel().variable::<u32>(device, "size")?, [4]);
        let stored = insert::kernel().variable::<u32>(device, "table::values")?;
        assert_eq!((stored.len(), stored.iter().sum::<u32>()), (1024, 10));
        Ok(())
    }

    fn no_update_is_lost_while_threads_add_kernels(device: &Device) -> Result<()> {
        let launch = Launch::new(1, 1).on(device);
        std::thread::scope(|scope| {
            for kernel in [tally::<1>, tally::<10>, tally::<100>] {
                // SAFETY: the kernel touches only its variable.
                let work = move || (0..500).for_each(|_| unsafe { kernel(launch) }.unwrap());
                scope.spawn(move || crate::take_turn(work));
            }
        });
        assert_eq!(tally::kernel::<1>().variable::<i32>(device, "calls")?, [500 * 111]);
        Ok(())
    }

    fn rust_sets_and_reads_them(device: &Device) -> Result<()> {
        let kernel = advance::kernel();
        kernel.set_variable(device, "steps", &[10, 20])?;
        kernel.set_variable(device, "total", &[1000i64])?;
        // SAFETY: one thread touches only the variables.
        unsafe {
            advance(Launch::new(1, 1).on(device), 2)?;
            assert_says(advance(Launch::new(1, 1), 2), "`Launch::on`");
        }
        assert_eq!(kernel.variable::<i64>(device, "total")?, [1000 + 2 * 33 + 7]);
        assert_eq!(kernel.variable::<i32>(device, "steps")?, [10, 20, 3]);

        assert_says(kernel.set_variable(device, "steps", &[0; 4]), "room for 3 values, and not 4");
        assert_says(kernel.set_variable(device, "steps", &[1f32]), "`f32` in Rust and `int[3]`");
        assert_says(kernel.variable::<i32>(device, "step"), "no `__device__` or `__constant__` variable `step`");
        assert_says(kernel.set_variable(device, "fixed", &[0]), "`fixed` is `const`");
        Ok(())
    }
}
