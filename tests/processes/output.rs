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

    unsafe fn print_text(address: u64) { r#"printf("%s", (const char*)address);"# }

    unsafe fn print_wide(width: i32) { r#"printf("<%*d>\n", width, 7);"# }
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
fn a_fault_inside_printf_harms_nothing_later() -> Result<()> {
    const WIDTHS: [usize; 2] = [3, 20_000];
    if is_child() {
        let launch = Launch::new(1, 1).on(&Device::checked()?);
        // SAFETY: the checked device stops the first kernel, and the second touches no memory.
        unsafe {
            assert_eq!(print_text(launch, 16).unwrap_err().kind(), ErrorKind::Fault);
            return WIDTHS.iter().try_for_each(|&width| print_wide(launch, width as i32));
        }
    }
    let printed = run(&mut child("output::a_fault_inside_printf_harms_nothing_later"));
    assert!(WIDTHS.iter().all(|width| printed.contains(&format!("<{:width$}>\n", 7))));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda() -> Result<()> {
    prints_and_asserts("on_cuda", || Device::cuda(0))
}
