//! Streams, events, and pinned and managed memory.

use std::time::Duration;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Event, Graph, Pinned, Result, Stream};

// On a GPU these take some milliseconds, so work that failed to wait would overtake them.
elementwise! {
    #[preamble = "__device__ void dawdle() {
        #ifndef KERNELSMITH_CPU
        for (long long start = clock64(); clock64() - start < 20000000;) {}
        #endif
        __threadfence();
    }"]
    pub fn slow_copy(from: &[i32], to: &mut i32) { "dawdle(); to = from[i];" }

    fn double_it(x: i32) -> (y: i32) { "y = 2 * x;" }
}

pub const LEN: usize = 777;

/// Loading a kernel or allocating may wait for the GPU, which would hide a missing wait.
fn warmed_up(device: &Device) -> Result<(Array<i32>, Stream, Stream)> {
    let sevens = Array::full(device, LEN, 7)?;
    slow_copy(&sevens, &mut double_it(double_it(&sevens)?)?)?;
    device.synchronize()?;
    Ok((sevens, Stream::new(device)?, Stream::new(device)?))
}

on_every_device! {
    fn a_read_waits_for_a_write_on_another_stream(device: &Device) -> Result<()> {
        let (sevens, first, second) = warmed_up(device)?;
        let mut x = Array::zeros(device, LEN)?;
        first.run(|| slow_copy(&sevens, &mut x))?;
        assert_eq!(second.run(|| double_it(&x))?.to_vec()?, [14; LEN]);
        Ok(())
    }

    fn a_write_waits_for_every_reading_stream(device: &Device) -> Result<()> {
        let (mut sevens, first, second) = warmed_up(device)?;
        let mut slow = Array::zeros(device, LEN)?;
        first.run(|| slow_copy(&sevens, &mut slow))?;
        let quick = second.run(|| double_it(&sevens))?;
        sevens.fill(1)?;
        assert_eq!((slow.to_vec()?, quick.to_vec()?), (vec![7; LEN], vec![14; LEN]));
        Ok(())
    }

    fn a_reused_block_waits_for_its_last_owner(device: &Device) -> Result<()> {
        let (sevens, first, second) = warmed_up(device)?;
        let mut x = first.run(|| Array::zeros(device, LEN))?;
        second.run(|| slow_copy(&sevens, &mut x))?;
        drop((x, second));
        let zeros = || Array::<i32>::zeros(device, LEN);
        let all = first.run(|| (0..32).map(|_| zeros()).collect::<Result<Vec<_>>>())?;
        device.synchronize()?;
        for zeros in all {
            assert_eq!(zeros.to_vec()?, [0; LEN]);
        }
        Ok(())
    }

    fn a_replay_waits_and_is_waited_for(device: &Device) -> Result<()> {
        let (sevens, first, second) = warmed_up(device)?;
        let (mut x, mut y) = (Array::zeros(device, LEN)?, Array::zeros(device, LEN)?);
        let (graph, ()) = Graph::record(device, || slow_copy(double_it(&x)?, &mut y))?;
        first.run(|| slow_copy(&sevens, &mut x))?;
        second.run(|| graph.replay())?;
        assert_eq!(y.to_vec()?, [14; LEN]);
        Ok(())
    }

    fn reductions_on_several_streams_keep_their_scratch_apart(device: &Device) -> Result<()> {
        let streams = [Stream::new(device)?, Stream::new(device)?, Stream::new(device)?];
        let len = if device.is_gpu() { 1 << 22 } else { 1 << 15 };
        let inputs = (1..=3).map(|k| Array::full(device, len, k)).collect::<Result<Vec<_>>>()?;
        let sums = (0..12).map(|k| streams[k % 3].run(|| inputs[k % 3].sum_axis(0)));
        for (k, sum) in sums.collect::<Result<Vec<Array<i64>>>>()?.iter().enumerate() {
            assert_eq!(sum.to_vec()?, [(len * (k % 3 + 1)) as i64]);
        }
        Ok(())
    }

    fn events_order_and_time_work(device: &Device) -> Result<()> {
        let (sevens, first, second) = warmed_up(device)?;
        let start = first.run(|| Event::record(device))?;
        first.run(|| slow_copy(&sevens, &mut Array::zeros(device, LEN)?))?;
        let end = first.run(|| Event::record(device))?;
        second.wait_for(&end)?;
        second.synchronize()?;
        assert!(end.is_done()?);
        assert!(end.since(&start)? > Duration::ZERO);
        assert_eq!(start.since(&end)?, Duration::ZERO);
        let other = if *device == Device::cpu()? { Device::checked()? } else { Device::cpu()? };
        assert_eq!(Event::record(&other)?.since(&end).unwrap_err().kind(), ErrorKind::DeviceMismatch);
        Ok(())
    }

    fn transfers_are_ordered_with_kernels(device: &Device) -> Result<()> {
        let (mut x, copies, kernels) = warmed_up(device)?;
        let numbers: Vec<i32> = (0..LEN as i32).collect();
        let (input, output) = (Pinned::from_slice(device, &numbers)?, Pinned::zeros(device, LEN)?);
        let mut y = Array::zeros(device, LEN)?;
        kernels.run(|| slow_copy(&x, &mut y))?;
        let upload = copies.run(|| x.slice_mut(s![..;-1])?.start_upload(input))?;
        let output = copies.run(|| y.start_download(output))?.wait()?;
        assert_eq!(*output, [7; LEN]);
        assert_eq!(*x.slice(s![..;-1])?.start_download(output)?.wait()?, *numbers);
        assert!(upload.is_done()?);

        let error = x.slice(s![1..])?.start_download(upload.wait()?).unwrap_err();
        assert_eq!(error.to_string(), "start_download: the slice has 777 elements, and [776] has 776");
        let nothing = Array::<i32>::zeros(device, 0)?.start_upload(Pinned::zeros(device, 0)?)?;
        assert!(nothing.wait()?.is_empty());
        assert_eq!(Pinned::<u64>::zeros(device, usize::MAX).unwrap_err().kind(), ErrorKind::OutOfMemory);
        Ok(())
    }

    fn the_host_waits_for_managed_memory(device: &Device) -> Result<()> {
        let (mut sevens, stream, _) = warmed_up(device)?;
        let mut x = Array::<i32>::managed(device, LEN)?;
        assert_eq!(x.host_slice()?, [0; LEN]);
        x.prefetch()?;
        stream.run(|| slow_copy(&sevens, &mut x))?;
        assert_eq!(x.host_slice()?, [7; LEN]);
        x.host_slice_mut()?.fill(3);
        stream.run(|| slow_copy(&x, &mut sevens))?;
        x.host_slice_mut()?.fill(4);
        x.prefetch_to_host()?;
        assert_eq!((sevens.to_vec()?, x.sum()?), (vec![3; LEN], 4 * LEN as i64));

        assert!(sevens.prefetch().unwrap_err().to_string().contains("not managed"));
        assert!(Array::<i32>::managed(device, 0)?.host_slice()?.is_empty());
        let graph = Graph::record(device, || x.fill(1))?;
        assert!(x.host_slice().unwrap_err().to_string().contains("a graph holds this array"));
        drop(graph);
        x.host_slice().map(drop)
    }

    fn an_array_is_used_on_its_own_device_from_any_thread(device: &Device) -> Result<()> {
        let x = Array::full(device, 5, 21)?;
        let mut everywhere = vec![Device::cpu()?];
        everywhere.extend(if device.is_gpu() { Device::all()? } else { vec![Device::checked()?] });
        for other in everywhere {
            let there = Stream::new(&other)?.run(|| double_it(x.to_device(&other)?))?;
            let here = std::thread::scope(|scope| scope.spawn(|| double_it(&x)).join().unwrap())?;
            assert_eq!((there.device(), here.device()), (&other, device));
            assert_eq!(there.slice(s![..;2])?.to_device(device)?.to_vec()?, [42; 3]);
            assert_eq!(std::thread::spawn(move || here.to_vec()).join().unwrap()?, [42; 5]);
        }
        Ok(())
    }
}
