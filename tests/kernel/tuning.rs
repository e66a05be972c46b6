//! `#[tune]` and `Device::time`.

use std::cell::RefCell;
use std::time::Duration;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, FindingKind, Graph, Result, Timer};

raw_kernel! {
    /// A block of 2,048 cannot be launched, and 3 items do not compile.
    #[tune(THREADS = [2048, 32, 128], ITEMS = [3, 1, 4])]
    unsafe fn bump<T: Number, const THREADS: u32, const ITEMS: u32>(x: &mut [T], n: u32) {
        r#"
        static_assert(ITEMS != 3);
        for (unsigned k = 0; k < ITEMS; k++)
            if (unsigned i = (blockIdx.x * ITEMS + k) * THREADS + threadIdx.x; i < n) x[i] += 1;
        "#
    }

    #[tune(STEP = [1, 2])]
    unsafe fn skips<const STEP: u32>(x: &mut [f32]) { "x[threadIdx.x * STEP % 8] = 5;" }

    #[tune(WAYS = [1, 4], ignore = [parts])]
    unsafe fn total<const WAYS: u32>(x: &[f32], parts: &mut [f32], sum: &mut [f32]) {
        r#"
        for (int i = 0; i < 1000; i++) parts[i % WAYS] += x[i];
        for (int way = 0; way < WAYS; way++) *sum += parts[way];
        "#
    }

    #[tune(WAYS = [1, 2, 4])]
    #[preamble = "__device__ int calls = 10;"]
    unsafe fn own_count<const WAYS: u32>(x: &mut [i32]) { "*x = ++calls;" }

    #[tune(WAYS = [1, 2, 4])]
    #[source = "__device__ int calls; template <unsigned WAYS> __global__ void shared_count(int* x) { *x = ++calls; }"]
    unsafe fn shared_count<const WAYS: u32>(x: &mut [i32]);

    #[tune(WAITS = [true, false])]
    unsafe fn reverse<const WAITS: bool>(x: &mut [i32]) {
        "int own = x[63 - threadIdx.x]; if (WAITS) __syncthreads(); x[threadIdx.x] = own;"
    }
}

fn covering(n: u32) -> impl Fn(u32, u32) -> Launch {
    move |threads, items| Launch::new(n.div_ceil(threads * items), threads)
}

on_every_device! {
    fn trials_leave_no_trace(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &Vec::from_iter(0..1000))?;
        for _ in 0..3 {
            // SAFETY: the kernel tests its index.
            unsafe { bump::tuned::<i32>(covering(999), x.slice_mut(s![1..])?, 999) }?;
        }
        assert_eq!(x.to_vec()?, [0].into_iter().chain(4..1003).collect::<Vec<_>>());
        Ok(())
    }

    fn trials_leave_variables_as_they_were(device: &Device) -> Result<()> {
        let mut x = Array::zeros(device, [1])?;
        shared_count::kernel::<2>().set_variable(device, "calls", &[20])?;
        for call in 1..=2 {
            // SAFETY: one thread writes one element.
            unsafe { own_count::tuned(|_| Launch::new(1, 1), &mut x) }?;
            assert_eq!(x.to_vec()?, [10 + call]);
            // SAFETY: as above.
            unsafe { shared_count::tuned(|_| Launch::new(1, 1), &mut x) }?;
            assert_eq!(x.to_vec()?, [20 + call]);
        }
        Ok(())
    }

    fn a_later_call_launches_one_candidate(device: &Device) -> Result<()> {
        let (mut x, asked) = (Array::<f32>::zeros(device, [300])?, RefCell::new(Vec::new()));
        for _ in 0..2 {
            asked.take();
            let launch = |threads, items| {
                asked.borrow_mut().push([threads, items]);
                covering(300)(threads, items)
            };
            // SAFETY: the kernel tests its index.
            unsafe { bump::tuned::<f32>(launch, &mut x, 300) }?;
        }
        let [winner] = asked.take()[..] else { panic!("several were launched") };
        assert!(device.is_gpu() || winner == [32, 1], "{winner:?}");
        Ok(())
    }

    fn it_is_an_error_if_none_can_run(device: &Device) -> Result<()> {
        let mut x = Array::<u8>::zeros(device, [8])?;
        // SAFETY: nothing is launched.
        let error = unsafe { bump::tuned::<u8>(|_, _| Launch::new(0, 1), &mut x, 8) }.unwrap_err();
        assert!(error.to_string().starts_with("no candidate can run: with THREADS = 2048, ITEMS = 3"), "{error}");
        Ok(())
    }

    fn rounding_and_ignored_arrays_may_differ(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &(1..=1000).map(|it| 1.0 / it as f32).collect::<Vec<_>>())?;
        let (mut parts, mut sum) = (Array::zeros(device, [4])?, Array::zeros(device, [1])?);
        // SAFETY: one thread stays within the arrays.
        unsafe { total::tuned(|_| Launch::new(1, 1), &x, &mut parts, &mut sum) }?;
        assert!((sum.to_vec()?[0] - 7.48547).abs() < 1e-4);
        Ok(())
    }

    fn candidates_that_disagree_are_named(device: &Device) -> Result<()> {
        let mut x = Array::<f32>::zeros(device, [8])?;
        // SAFETY: the indices are below 8.
        let outcome = unsafe { skips::tuned(|_| Launch::new(1, 8), &mut x) };
        if *device == Device::cpu()? {
            assert_eq!(outcome.and_then(|()| x.to_vec())?, [5.0; 8]);
            return Ok(());
        }
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains("`x[1]` is 5 with STEP = 1, and 0 with STEP = 2"), "{error}");
        assert_eq!(x.to_vec()?, [0.0; 8]);
        Ok(())
    }

    fn work_is_timed_after_a_warm_up(device: &Device) -> Result<()> {
        let (x, mut calls) = (Array::<f32>::zeros(device, [4096])?, 0);
        let timing = Timer::new(device).samples(7).time(|| {
            calls += 1;
            x.to_owned()
        })?;
        assert!(calls > 7 && timing.samples() == 7 && timing.median() > Duration::ZERO, "{timing}");
        assert!(timing.share_of_copy(2 * 4 * 4096)? > 0.0);
        // This one waits for the device, which must not be held for good.
        assert!(device.time(|| x.to_vec())?.samples() >= 5);
        assert_eq!(device.time(|| x.view().reshape([3])).unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!(Timer::new(device).samples(0).time(|| Ok(())).unwrap_err().kind(), ErrorKind::Argument);
        Ok(())
    }
}

#[test]
fn the_checked_device_checks_every_candidate() -> Result<()> {
    let mut x = Array::from_slice(&Device::checked()?, &Vec::from_iter(0..64))?;
    // SAFETY: there is one thread for each element.
    let error = unsafe { reverse::tuned(|_| Launch::new(1, 64), &mut x) }.unwrap_err();
    assert!(error.to_string().starts_with("with WAITS = false: reverse: race"), "{error}");
    assert_eq!((error.findings()[0].kind, x.to_vec()?), (FindingKind::Race, Vec::from_iter(0..64)));
    Ok(())
}

#[test]
fn tuning_cannot_be_recorded() -> Result<()> {
    let device = Device::checked()?;
    let mut x = Array::<u16>::zeros(&device, [8])?;
    // SAFETY: the kernel tests its index.
    let error = Graph::record(&device, || unsafe { bump::tuned::<u16>(covering(8), &mut x, 8) })
        .err()
        .unwrap();
    assert!(error.to_string().contains("cannot tune a kernel while a graph"), "{error}");
    Ok(())
}
