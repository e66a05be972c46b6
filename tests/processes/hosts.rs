//! The CPU device in a process that forks, or whose memory is limited.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, bf16, f16};

use super::{child, is_child, run};

#[test]
fn the_child_of_a_fork_runs_large_launches() -> Result<()> {
    if !is_child() {
        run(&mut child("hosts::the_child_of_a_fork_runs_large_launches"));
        return Ok(());
    }
    let x = Array::full(&Device::cpu()?, 1 << 23, 3i32)?;
    let is_right = || (&x * &x).eval().and_then(|y| y.sum()).is_ok_and(|sum| sum == 9i64 << 23);
    assert!(is_right());
    let mut status = -1;
    // SAFETY: no other thread is at work, and the child never returns to the test harness.
    unsafe {
        let forked = libc::fork();
        if forked == 0 {
            // A hang ends with a signal.
            libc::alarm(60);
            libc::_exit(i32::from(!(is_right() && is_right())));
        }
        assert_eq!(libc::waitpid(forked, &mut status, 0), forked);
    }
    assert!(status == 0 && is_right(), "{status}");
    Ok(())
}

/// Lets the process map only `bytes` more than it has.
fn limit_memory(bytes: u64) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:")?.strip_suffix("kB"));
    let mapped = size.unwrap().trim().parse::<u64>().unwrap() << 10;
    let limit = libc::rlimit { rlim_cur: mapped + bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a limit.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[test]
fn operations_with_no_host_memory_are_errors() -> Result<()> {
    if !is_child() {
        run(&mut child("hosts::operations_with_no_host_memory_are_errors"));
        return Ok(());
    }
    let (device, length) = (Device::cpu()?, 1 << 26);
    let (x, y) = (Array::<f16>::zeros(&device, length)?, Array::<bf16>::zeros(&device, length)?);
    let one = Array::full(&device, 1, f16::ONE)?;
    let host = ndarray::arr1(&[1u64]);
    limit_memory(32 << 20);
    let outcomes = [
        x.matmul(&x).map(drop),
        y.matmul(&y).map(drop),
        x.to_vec().map(drop),
        x.to_ndarray().map(drop),
        x.to_owned().map(drop),
        x.to_device(&Device::checked()?).map(drop),
        Array::from_ndarray(&device, &host.broadcast(length).unwrap()).map(drop),
    ];
    for (number, outcome) in outcomes.into_iter().enumerate() {
        assert_eq!(outcome.map_err(|it| it.kind()), Err(ErrorKind::OutOfMemory), "call {number}");
    }
    assert_eq!(one.matmul(&one)?.to_vec()?, [f16::ONE]);
    Ok(())
}
