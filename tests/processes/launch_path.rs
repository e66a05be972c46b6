//! Once a kernel is compiled and the pool is stocked, a launch allocates nothing on the host heap.

use kernelsmith::Result;
use kernelsmith::prelude::*;

use super::{child, is_child, run};
use crate::heap::ALLOCATIONS;

elementwise! {
    fn add(x: f32, y: f32) -> (z: f32) { "z = x + y;" }
    fn pick(table: &[f32], at: f32) -> (y: f32) { "y = table[int(at)];" }
}

raw_kernel! {
    unsafe fn clear(x: &mut [f32]) { "x[threadIdx.x] = 0;" }
}

fn launches_allocate_nothing(test: &str, open: fn() -> Result<Device>) -> Result<()> {
    if !is_child() {
        run(&mut child(&format!("launch_path::{test}")));
        return Ok(());
    }
    let mut x = Array::<f32>::zeros(&open()?, [8, 8])?;
    let mut allocations = || -> Result<usize> {
        let before = ALLOCATIONS.get();
        add(add(&x, 1.0)?, x.t())?.sum_axis(0)?.sum()?;
        // Enough to use several pages of alarms, and to use them again.
        (0..20).try_fold(pick(&x, &x)?, |at, _| pick(&x, at))?.sum()?;
        // SAFETY: there is one thread for each element.
        unsafe { clear(Launch::new(1, 64), &mut x) }?;
        Ok(ALLOCATIONS.get() - before)
    };
    assert!(allocations()? > 0, "compiling allocates, so the count works");
    // On a GPU, the first page of alarms that fills up makes an event.
    (0..3).try_for_each(|_| allocations().map(drop))?;
    let rounds: Vec<usize> = (0..20).map(|_| allocations()).collect::<Result<_>>()?;
    assert_eq!(rounds, [0; 20]);
    Ok(())
}

#[test]
fn launches_allocate_nothing_on_cpu() -> Result<()> {
    launches_allocate_nothing("launches_allocate_nothing_on_cpu", Device::cpu)
}

#[test]
#[ignore = "needs a GPU"]
fn launches_allocate_nothing_on_cuda() -> Result<()> {
    launches_allocate_nothing("launches_allocate_nothing_on_cuda", || Device::cuda(0))
}
