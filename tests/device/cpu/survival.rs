//! No snippet without pointers ends or corrupts the process: it gives an `Err`, and work goes on.

use kernelsmith::prelude::*;
use kernelsmith::{Element, ErrorKind, Result};

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Point {
    place: [i32; 2],
}

elementwise! {
    fn next(x: i32) -> (y: i32) { "y = x + 1;" }

    fn large_frame<const LENGTH: u64>(x: i32) -> (y: i32) {
        "int t[LENGTH]; for (int k = 0; k <= x; ++k) t[k] = k + 1; y = t[t[x] / 2];"
    }

    #[preamble = "__device__ int descend(int x) { return x ? descend(x - 1) % 1001 + descend(x / 2000000000) + 1 : 0; }"]
    fn recurse(x: i32) -> (y: i32) { "y = descend(x);" }

    fn poke(x: i32) -> (y: i32) { "int t[4] = {}; t[x] = 7; y = t[0] + t[3];" }
    fn pick(p: Point, x: i32) -> (y: i32) { "y = p.place[x];" }

    /// The compiler can tell that each divisor is 0 if `x` is.
    fn divide<const WAY: u32>(x: i32) -> (y: i32) {
        "int count = 0;
         for (int k = 0; k < x; ++k) ++count;
         if (WAY == 0) y = 100 / count;
         if (WAY == 1) y = x ? 20 : 7ll % (x * 0);
         if (WAY == 2) { unsigned d = x > 0 ? 5 : 0; for (int k = 0; k < 100 / d && k < 20; ++k) ++y; }"
    }

    #[preamble = "__device__ int sign(int x) { if (x > 0) return 1; }"]
    fn give_up(x: i32) -> (y: i32) {
        "#ifdef KERNELSMITH_CPU
         if (x == 1) __builtin_trap();
         #endif
         if (x == 2) __builtin_unreachable();
         if (x == 3) __trap();
         y = sign(x);"
    }

    fn search(t: &[i32], x: i32) -> (y: i32) { "while (t[y] != x) ++y;" }
}

reduction! {
    fn sum_of_frames(x: i32) -> i32 {
        map: "[=] { int t[400000]; for (int k = 0; k <= x; ++k) t[k] = k; return t[t[x] / 2]; }()",
        reduce: "a + b",
        identity: "0",
    }
}

/// Runs `work` on both CPU devices, on an array of `value`s that takes every core.
fn on_both(value: i32, work: impl Fn(&Array<i32>) -> Result<()>) -> Result<()> {
    for (device, length) in [(Device::cpu()?, 100_000), (Device::checked()?, 9)] {
        let x = Array::full(&device, length, value)?;
        let before = next(&x)?;
        work(&x)?;
        assert_eq!(before.to_vec()?, vec![value + 1; length]);
        assert_eq!(next(&x)?.to_vec()?, vec![value + 1; length]);
    }
    Ok(())
}

#[track_caller]
fn assert_fault<T>(outcome: Result<T>, expected: &str) {
    let Err(error) = outcome else { panic!("there was no fault") };
    let message = error.to_string();
    assert!(error.kind() == ErrorKind::Fault && message.contains(expected), "{message}");
}

#[test]
fn a_frame_of_any_size_overflows_into_an_error() -> Result<()> {
    let bystander = vec![0x55u8; 4 << 20];
    on_both(1000, |x| {
        assert_eq!(large_frame::<50_000>(x.slice(s![..2])?)?.to_vec()?, [501; 2]);
        assert_fault(large_frame::<210_000>(x), "stack overflow");
        assert_fault(large_frame::<500_000>(x), "stack overflow");
        assert_fault(large_frame::<100_000_000>(x), "stack overflow");
        assert!(large_frame::<600_000_000>(x).is_err());
        assert!(large_frame::<{ (1 << 30) + 2000 }>(x).is_err());
        assert_fault(sum_of_frames(x), "stack overflow");
        Ok(())
    })?;
    assert!(bystander.iter().all(|&byte| byte == 0x55));
    Ok(())
}

#[test]
fn deep_recursion_is_an_error() -> Result<()> {
    on_both(50_000_000, |x| {
        assert_fault(recurse(x), "stack overflow");
        assert_fault(recurse(x), file!());
        assert_eq!(recurse(&Array::full(x.device(), 1, 100)?)?.to_vec()?, [100]);
        Ok(())
    })
}

#[cfg(unix)]
#[test]
fn a_thread_that_rust_did_not_start_survives_too() {
    extern "C" fn work(_: *mut libc::c_void) -> *mut libc::c_void {
        let overflow = || recurse(&Array::full(&Device::cpu()?, 1, 50_000_000)?);
        let is_told = overflow().is_err_and(|error| error.to_string().contains("stack overflow"));
        usize::from(is_told) as _
    }
    let (mut thread, mut is_told) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut());
    // SAFETY: the thread takes no argument, and is joined once it has been made.
    unsafe {
        let none = std::ptr::null_mut();
        assert_eq!(libc::pthread_create(thread.as_mut_ptr(), std::ptr::null(), work, none), 0);
        assert_eq!(libc::pthread_join(thread.assume_init(), &mut is_told), 0);
    }
    assert_eq!(is_told as usize, 1);
}

#[test]
fn an_index_beyond_a_c_array_is_an_error() -> Result<()> {
    on_both(3, |x| {
        assert_eq!(poke(x)?.to_vec()?[0], 7);
        for index in [4, -1, 1 << 20] {
            let wrong = Array::full(x.device(), 3, index)?;
            assert_fault(poke(&wrong), &format!("index {index} into"));
            assert_fault(pick(Point { place: [1, 2] }, &wrong), file!());
        }
        Ok(())
    })
}

#[test]
fn division_by_zero_gives_some_value_and_the_checked_device_reports_it() -> Result<()> {
    type Way = fn(&Array<i32>) -> Result<Array<i32>>;
    let ways: [Way; 3] = [|x| divide::<0>(x), |x| divide::<1>(x), |x| divide::<2>(x)];
    for divide in ways {
        assert_eq!(divide(&Array::from_slice(&Device::cpu()?, &[0, 5])?)?.to_vec()?[1], 20);
        assert_eq!(divide(&Array::from_slice(&Device::checked()?, &[5])?)?.to_vec()?, [20]);
        assert_fault(divide(&Array::zeros(&Device::checked()?, 1)?), "division by zero");
    }
    assert_fault(ways[0](&Array::zeros(&Device::checked()?, 1)?), "y = 100 / count");
    Ok(())
}

#[test]
fn traps_are_errors() -> Result<()> {
    on_both(4, |x| {
        let reasons = ["without returning", "a trap", "__builtin_unreachable", "__trap"];
        for (way, reason) in (0..).zip(reasons) {
            assert_fault(give_up(&Array::full(x.device(), x.len(), way)?), reason);
        }
        assert_eq!(give_up(x)?.to_vec()?[0], 1);
        Ok(())
    })
}

#[test]
fn a_search_past_the_end_names_the_index() -> Result<()> {
    for device in [Device::cpu()?, Device::checked()?] {
        let t = Array::from_slice(&device, &[5, 6, 7])?;
        assert_eq!(search(&t, 7)?.to_vec()?, [2]);
        let absent = Array::full(&device, 40, 9)?;
        assert_fault(search(&t, &absent), "index 3 is out of range for an array of 3 elements");
        assert_eq!(search(&t, 6)?.to_vec()?, [1]);
    }
    Ok(())
}
