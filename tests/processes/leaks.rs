//! A long run leaves memory flat.

use kernelsmith::prelude::*;
use kernelsmith::{Event, Graph, Result, Stream};

use super::{child, is_child, run};

raw_kernel! {
    unsafe fn count(fresh: &mut [u32], total: &mut [u32]) { "*total += ++*fresh;" }
}

/// This covers what the driver and the C++ runtime allocate too.
fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
    words.nth(1).unwrap().parse::<usize>().unwrap() << 10
}

/// Each launch has a new array, and every hundredth a new stream, graph and event.
fn launch_many(total: &mut Array<u32>, launches: usize) -> Result<()> {
    let device = total.device().clone();
    for round in 0..launches {
        let mut launch = || {
            let mut fresh = Array::<u32>::zeros(&device, 1 + round % 500)?;
            // SAFETY: the one thread touches the first element of each.
            unsafe { count(Launch::new(1, 1), &mut fresh, &mut *total) }
        };
        if round % 100 == 0 {
            let (graph, ()) = Graph::record(&device, launch)?;
            Stream::new(&device)?.run(|| graph.replay().and_then(|()| Event::record(&device)))?;
        } else {
            launch()?;
        }
    }
    device.synchronize()
}

/// Only a process that has the GPU to itself can tell anything from what the card has free.
fn stays_flat(test: &str, device: &str, launches: usize) -> Result<()> {
    if !is_child() {
        print!("{}", run(&mut child(&format!("leaks::{test}"))));
        return Ok(());
    }
    let device: Device = device.parse()?;
    let mut total = Array::<u32>::zeros(&device, 1)?;
    let mut bytes_after = |launches| -> Result<[usize; 4]> {
        launch_many(&mut total, launches)?;
        let memory = device.memory()?;
        let card = if test.ends_with("alone") { memory.total - memory.free } else { 0 };
        Ok([memory.used + memory.pooled, crate::heap::held(), resident_bytes(), card])
    };
    let (before, after) = (bytes_after(launches / 20)?, bytes_after(launches)?);
    println!("the pool, the heap, the process and the card went from {before:?} to {after:?}");
    for (at, slack) in [0, 4096, 4 << 20, 0].into_iter().enumerate() {
        assert!(after[at] <= before[at] + slack);
    }
    assert_eq!(total.to_vec()?, [(launches + launches / 20) as u32]);
    Ok(())
}

#[test]
fn a_million_launches_on_the_cpu() -> Result<()> {
    stays_flat("a_million_launches_on_the_cpu", "cpu", 1_000_000)
}

#[test]
fn many_launches_on_the_checked_device() -> Result<()> {
    stays_flat("many_launches_on_the_checked_device", "checked", 20_000)
}

#[test]
#[ignore = "needs a GPU to itself"]
fn a_million_launches_on_a_gpu_alone() -> Result<()> {
    let _turn = crate::device::full_card::take_turn();
    stays_flat("a_million_launches_on_a_gpu_alone", "cuda", 1_000_000)
}

#[test]
#[ignore = "needs a GPU"]
fn a_million_launches_on_cuda() -> Result<()> {
    stays_flat("a_million_launches_on_cuda", "cuda", 1_000_000)
}
