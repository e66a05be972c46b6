//! The account of a device's memory, which other tests would disturb.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Result, bincount};

use super::{child, is_child, run};

const MEBIBYTE: usize = 1 << 20;

fn is_counted_limited_and_trimmed(name: &str, open: fn() -> Result<Device>) -> Result<()> {
    if !is_child() {
        run(&mut child(&format!("memory::{name}")));
        return Ok(());
    }
    let device = open()?;
    let take = |count: usize| Array::<u8>::zeros(&device, count * MEBIBYTE);
    let held = || device.memory().map(|now| [now.used, now.pooled].map(|bytes| bytes / MEBIBYTE));
    let start = device.memory()?;
    assert!(0 < start.free && start.free <= start.total, "{start:?}");
    assert_eq!((start.used, start.pooled, start.peak, start.limit), (0, 0, 0, None));

    let (one, two) = (take(1)?, take(2)?);
    assert_eq!(held()?, [3, 0]);
    drop(two);
    assert_eq!(held()?, [1, 2]);

    device.set_memory_limit(Some(5 * MEBIBYTE));
    let four = take(4)?;
    assert_eq!(held()?, [5, 0], "the pool makes way");
    let error = take(1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert!(error.to_string().contains("`set_memory_limit` allows 5242880"), "{error}");
    drop(four);

    // A recording needs no more memory than running the same code would.
    let (graph, ()) = Graph::record(&device, || (0..20).try_for_each(|_| take(2).map(drop)))?;
    assert_eq!(held()?, [3, 0]);
    graph.replay()?;
    drop((graph, one));
    assert_eq!(held()?, [0, 3]);
    device.trim_memory();
    let end = device.memory()?;
    assert_eq!((end.used, end.pooled, end.peak), (0, 0, 5 * MEBIBYTE));
    device.set_memory_limit(None);
    take(6).map(drop)
}

#[test]
fn on_the_cpu() -> Result<()> {
    is_counted_limited_and_trimmed("on_the_cpu", Device::cpu)
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda() -> Result<()> {
    is_counted_limited_and_trimmed("on_cuda", || Device::cuda(0))
}

#[test]
#[ignore = "needs a GPU"]
fn a_histogram_does_without_its_scratch_on_cuda() -> Result<()> {
    if !is_child() {
        run(&mut child("memory::a_histogram_does_without_its_scratch_on_cuda"));
        return Ok(());
    }
    let (device, bins) = (Device::cuda(0)?, 1 << 20);
    let codes = Vec::from_iter((0..16 * bins as u32).map(|at| at % bins as u32));
    let x = Array::from_slice(&device, &codes)?;
    let count = || -> Result<bool> { Ok(bincount(&x, bins)?.to_vec()? == vec![16; bins]) };

    // The values take 64 MiB and the counts 8. A partition would take 32 more.
    device.set_memory_limit(Some(80 * MEBIBYTE));
    assert!(count()?);
    device.set_memory_limit(None);
    assert!(count()? && device.memory()?.peak > 100 * MEBIBYTE);
    Ok(())
}
