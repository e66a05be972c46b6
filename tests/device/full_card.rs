//! A GPU that has really run out of memory. No other test can use it meanwhile.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Result};

const GIBIBYTE: usize = 1 << 30;

raw_kernel! {
    #[preamble = "__device__ unsigned table[1 << 26];"]
    unsafe fn with_a_large_variable(x: &mut [u32]) { "table[x[0]] = 5; x[0] = table[x[1]];" }

    unsafe fn with_a_large_stack(x: &mut [u32]) {
        "volatile unsigned stack[1024]; stack[x[0]] = 6; x[0] = stack[x[1]];"
    }
}

/// Keeps the tests that need the GPU alone from each other.
pub fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes all that the card has, in blocks of falling size.
fn exhaust(device: &Device) -> Vec<Array<u8>> {
    let mut taken = Vec::new();
    for bytes in [GIBIBYTE, 1 << 26, 1 << 21] {
        let error = loop {
            match Array::zeros(device, bytes) {
                Ok(block) => taken.push(block),
                Err(error) => break error,
            }
        };
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        let words = format!("out of memory on {device}: {bytes} bytes were asked for");
        assert!(error.to_string().contains(&words), "{error}");
    }
    taken
}

/// Runs `work` when all the room that is left is in the pool.
fn needs_the_pool(device: &Device, what: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut taken = exhaust(device);
    drop(taken.drain(..2));
    let before = device.memory()?;
    assert!(before.pooled == 2 * GIBIBYTE && before.free < 1 << 26, "{what}: {before:?}");
    assert_eq!(work().map_err(|error| error.to_string()), Ok(()), "{what}");
    assert!(device.memory()?.pooled < GIBIBYTE, "{what} did not need the pool's memory");
    Ok(())
}

#[test]
#[ignore = "needs a GPU to itself"]
fn the_pool_makes_way_and_work_goes_on_alone() -> Result<()> {
    let (_turn, device) = (take_turn(), Device::cuda(0)?);
    let mut x = Array::<u32>::zeros(&device, 2)?;
    assert_eq!(x.sum()?, 0);
    needs_the_pool(&device, "an array", || Array::<u8>::zeros(&device, GIBIBYTE / 2).map(drop))?;
    // SAFETY: the one thread has two elements, and both are indices into its own array.
    needs_the_pool(&device, "a module", || unsafe {
        with_a_large_variable(Launch::new(1, 1), &mut x)
    })?;
    assert_eq!(x.to_vec()?, [5, 0]);
    x.fill(0)?;
    // SAFETY: as above.
    needs_the_pool(&device, "a launch", || unsafe {
        with_a_large_stack(Launch::new(1, 1), &mut x)
    })?;

    // What needs no more memory works on a full card, and the rest works once there is room.
    let taken = exhaust(&device);
    assert_eq!((x.to_vec()?, x.sum()?), (vec![6, 0], 6));
    let record = || Graph::record(&device, || Array::full(&device, 1 << 26, 1u32));
    assert_eq!(record().unwrap_err().kind(), ErrorKind::OutOfMemory);
    drop(taken);
    let (graph, ones) = record()?;
    graph.replay()?;
    assert_eq!(ones.sum()?, 1 << 26);

    drop((graph, ones, x));
    device.trim_memory();
    let end = device.memory()?;
    assert_eq!((end.used, end.pooled), (0, 0));
    Ok(())
}
