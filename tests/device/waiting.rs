//! Awaiting, and the streams of other libraries.

use std::future::IntoFuture;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use kernelsmith::prelude::*;
use kernelsmith::{Event, Pinned, Result, Stream};

elementwise! {
    /// On a GPU it takes about `pauses` times 0.1 ms.
    fn slowly_add(x: i32, pauses: i32) -> (y: i32) {
        "#if !defined(KERNELSMITH_CPU) && __CUDA_ARCH__ >= 700
         for (int k = 0; k < pauses; ++k) __nanosleep(100000);
         #endif
         y = x + 1;"
    }
    fn look_up(table: &[i32], at: i32) -> (y: i32) { "y = table[at];" }
}

/// Counts its wakings, and unparks a thread.
struct Alarm(AtomicUsize, std::thread::Thread);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
        self.1.unpark();
    }
}

/// The smallest executor. It gives how often the future was pending too.
fn block_on<R>(future: impl IntoFuture<Output = R, IntoFuture: Send>) -> (R, usize) {
    let alarm = Arc::new(Alarm(AtomicUsize::new(0), std::thread::current()));
    let (waker, mut future) = (Waker::from(alarm.clone()), pin!(future.into_future()));
    for pending in 0.. {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return (result, pending);
        }
        while alarm.0.load(SeqCst) == pending {
            std::thread::park();
        }
    }
    unreachable!("the loop has no end")
}

fn poll_once_and_drop(future: impl IntoFuture) {
    let _ = pin!(future.into_future()).poll(&mut Context::from_waker(Waker::noop()));
}

on_every_device! {
    fn a_wait_is_woken_once(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1, 2, 3])?;
        let slow = || slowly_add(&x, 300);
        let (found, pending) = block_on(slow()?.slice(s![..;-1])?.to_vec_async());
        assert!(found? == [4, 3, 2] && pending <= 1);

        let (y, event) = (slow()?, Event::record(device)?);
        assert!(block_on(&event).1 <= 1 && event.is_done()?);
        block_on(event).0?;
        let host = Pinned::zeros(device, 3)?;
        let (host, pending) = block_on(slowly_add(&y, 300)?.start_download(host)?);
        assert!(*host? == [3, 4, 5] && pending <= 1);
        Ok(())
    }

    fn a_future_may_be_dropped(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1, 2, 3])?;
        for _ in 0..20 {
            let host = Pinned::zeros(device, 3)?;
            x = slowly_add(&x, 5)?;
            poll_once_and_drop(x.slice(s![..;2])?.to_vec_async());
            poll_once_and_drop(Event::record(device)?);
            poll_once_and_drop(x.start_download(host)?);
        }
        assert_eq!(x.to_vec()?, [21, 22, 23]);
        Ok(())
    }

    fn each_of_many_tasks_gets_its_own_answer(device: &Device) -> Result<()> {
        let table = Arc::new(Array::from_slice(device, &[5, 6, 7])?);
        let threads = if crate::is_under_racecheck() { 1 } else { 4 };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).build().unwrap();
        let request = |number: i32| {
            let table = table.clone();
            runtime.spawn(async move { slowly_add(look_up(&*table, number % 4)?, 1)?.to_vec_async().await })
        };
        for (number, task) in (0..).zip(Vec::from_iter((0..100).map(request))) {
            let expected = (number % 4 < 3).then(|| vec![6 + number % 4]);
            assert_eq!(runtime.block_on(task).unwrap().ok(), expected);
        }
        Ok(())
    }

    fn a_raw_stream_is_ordered_from_any_thread(device: &Device) -> Result<()> {
        let other = Stream::new(device)?;
        for handle in [0, 1, 2, other.as_raw() as usize] {
            // SAFETY: these are the legacy stream twice, the per-thread one, and one that lives on.
            let stream = unsafe { Stream::from_raw(device, handle as _) }?;
            assert!(!device.is_gpu() || stream.as_raw() as usize == handle.max(1));
            let x = Array::full(device, 3, 1)?;
            let y = stream.run(|| slowly_add(&x, 100))?;
            let elsewhere = || Ok((y.to_vec()?, stream.run(|| slowly_add(&y, 100))?));
            let outcome: Result<_> = std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap());
            let (read, z) = outcome?;
            assert_eq!((read, stream.run(|| z.to_vec())?), (vec![2; 3], vec![3; 3]), "{handle}");
        }
        Ok(())
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_read_back_does_not_block_on_cuda() -> Result<()> {
    let y = slowly_add(Array::full(&Device::cuda(0)?, 1, 1)?, 10_000)?;
    let (found, pending) = block_on(y.to_vec_async());
    assert_eq!((found?, pending), (vec![2], 1));
    Ok(())
}
