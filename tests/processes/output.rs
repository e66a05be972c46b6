//! `printf` and `assert`. A failed assertion leaves a GPU unusable to its process.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result};

use super::{child, is_child, run};

raw_kernel! {
    #[source = r#"
        #include <assert.h>
        #include <stdio.h>
        __global__ void report(int limit) {
            assert(threadIdx.x < limit);
            if (threadIdx.x == 1) printf("thread %d has %.2f of %s\n", threadIdx.x, 0.5f, "it");
        }"#]
    unsafe fn report(limit: i32);
}

fn prints_and_asserts(test: &str, open: fn() -> Result<Device>) -> Result<()> {
    if is_child() {
        let device = open()?;
        let finish = |limit| {
            // SAFETY: the kernel touches no memory.
            unsafe { report(Launch::new(1, 4).on(&device), limit) }?;
            device.synchronize()
        };
        finish(4)?;
        let error = finish(3).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Fault);
        println!("{error}");
        return Ok(());
    }
    let printed = run(&mut child(&format!("output::{test}")));
    assert!(printed.contains("thread 1 has 0.50 of it\n"), "{printed}");
    assert!(printed.contains("threadIdx.x < limit"), "{printed}");
    Ok(())
}

#[test]
fn on_the_cpu() -> Result<()> {
    prints_and_asserts("on_the_cpu", Device::cpu)
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda() -> Result<()> {
    prints_and_asserts("on_cuda", || Device::cuda(0))
}
