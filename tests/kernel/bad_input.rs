//! Each mistake gives an error that names its cause, and work goes on afterwards.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result};

elementwise! {
    fn add(x: i32, y: i32) -> (z: i32) { "z = x + y;" }
    fn grow(x: i32, total: &mut i32) { "total += x;" }
}

reduction! {
    fn total(x: i32) -> i32 { map: "x", reduce: "a + b", identity: "0" }
}

raw_kernel! {
    unsafe fn reverse(x: &mut [i32], last: u32) {
        r#"
        __shared__ int first[256];
        extern __shared__ int rest[];
        if (threadIdx.x == 0) { first[last % 256] = x[0]; rest[last] = x[1]; }
        __syncthreads();
        if (threadIdx.x == 1) { x[0] = rest[last]; x[1] = first[last % 256]; }
        "#
    }
}

const MISTAKE_LINE: u32 = line!() + 5;
elementwise! {
    fn misspelled(x: f32) -> (y: f32) {
        r#"
        float twice = 2 * x;
        y = twise;
        "#
    }
}

fn failure<T>(result: Result<T>) -> (ErrorKind, String) {
    let error = result.map(drop).unwrap_err();
    (error.kind(), error.to_string())
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let (found, message) = failure(result);
    assert!(found == kind && message.contains(words), "{found:?}: {message}");
}

on_every_device! {
    fn mismatched_shapes(device: &Device) -> Result<()> {
        let (x, mut y) = (Array::zeros(device, [3, 4])?, Array::zeros(device, [5])?);
        assert_eq!(failure(add(&x, &y)), (ErrorKind::Shape, "add: cannot broadcast `x` [3, 4] with `y` [5]".into()));
        assert_fails(grow(&x, y.slice_mut(s![..4])?), ErrorKind::Shape, "`total` [4] is written, so it cannot be broadcast to [3, 4]");
        assert_fails(y.copy_from_slice(&[1]), ErrorKind::Shape, "has 1 elements, and [5] has 5");
        assert_fails(total::along(&[2], &x), ErrorKind::Shape, "axis 2 is out of range for the shape [3, 4]");
        assert_fails(total::along(&[1, 1], &x), ErrorKind::Shape, "axis 1 is repeated");
        assert_fails(x.permute([0, 0]), ErrorKind::Shape, "does not name each axis");
        assert_fails(x.t().reshape([12]), ErrorKind::Shape, "not contiguous");
        assert_fails(x.reshape([5, 2]), ErrorKind::Shape, "[3, 4] has 12 elements, and [5, 2] has 10");
        assert_fails(Array::<u8>::zeros(device, [1; 9]), ErrorKind::Shape, "the limit is 8");
        assert_fails(add(1, 2), ErrorKind::Argument, "no argument is an array");
        Ok(())
    }

    fn arrays_of_two_devices(device: &Device) -> Result<()> {
        let other = if *device == Device::cpu()? { Device::checked()? } else { Device::cpu()? };
        let result = add(Array::zeros(device, 1)?, Array::zeros(&other, 1)?);
        assert_fails(result, ErrorKind::DeviceMismatch, &format!("`x` is on {device} and `y` is on {other}"));
        Ok(())
    }

    fn bad_launches(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1, 3, 2, 4])?.reshape([2, 2])?;
        // SAFETY: the kernel touches two elements, and one word of dynamic shared memory.
        let strided = unsafe { reverse(Launch::new(1, 2).shared_bytes(4), x.view_mut().t_mut(), 0) };
        assert_fails(strided, ErrorKind::Shape, "`x` is a strided view, and a raw kernel needs contiguous memory");
        for (launch, words) in [
            (Launch::new(0, 2), "the grid [0, 1, 1] is empty"),
            (Launch::new(1, 1025), "1024"),
            (Launch::new(1, [32, 32, 2]), "2048 threads"),
            (Launch::new([1, 65_536], 2), "65535"),
            (Launch::new(1, 2).shared_bytes(usize::MAX), "shared memory"),
        ] {
            // SAFETY: as above.
            assert_fails(unsafe { reverse(launch, &mut x, 0) }, ErrorKind::Launch, words);
        }
        assert_eq!(x.to_vec()?, [1, 3, 2, 4]);
        Ok(())
    }

    fn shared_memory_works_up_to_the_limit(device: &Device) -> Result<()> {
        let most = device.max_shared_bytes() - 1024;
        let mut x = Array::from_slice(device, &[1, 2])?;
        // SAFETY: the kernel touches two elements, and the last word of dynamic shared memory.
        let mut run = |bytes: usize| unsafe { reverse(Launch::new(1, 2).shared_bytes(bytes), &mut x, bytes as u32 / 4 - 1) };
        [49_152, most.min(98_304), most].into_iter().try_for_each(&mut run)?;
        assert_fails(run(most + 1), ErrorKind::Launch, &device.max_shared_bytes().to_string());
        assert_eq!(x.to_vec()?, [2, 1]);
        Ok(())
    }

    fn no_memory(device: &Device) -> Result<()> {
        assert_fails(Array::<f32>::zeros(device, [1 << 46]), ErrorKind::OutOfMemory, "memory");
        assert_fails(Array::<f64>::zeros(device, [1 << 61]), ErrorKind::OutOfMemory, "overflows");
        assert_fails(Array::<u8>::zeros(device, [1 << 40, 1 << 40]), ErrorKind::OutOfMemory, "overflows");
        assert_fails(Array::<f32>::zeros(device, [0, 1 << 62]), ErrorKind::OutOfMemory, "overflows");
        assert_eq!(total(Array::zeros(device, [0, 1 << 46])?.slice(s![.., ..;-1])?)?, 0);
        let (column, row) = (Array::zeros(device, [1 << 22, 1])?, Array::zeros(device, [1 << 22])?);
        assert_fails(add(column, row), ErrorKind::OutOfMemory, "add: ");
        assert_eq!(Array::full(device, 3, 1i32)?.sum()?, 3);
        Ok(())
    }

    fn a_mistake_in_cuda_is_reported_at_its_line(device: &Device) -> Result<()> {
        let place = format!("{}:{MISTAKE_LINE}:", file!());
        assert_fails(misspelled(Array::zeros(device, 1)?), ErrorKind::Compile, &place);
        assert_fails(misspelled::kernel().compile(device), ErrorKind::Compile, "y = twise;");
        Ok(())
    }
}

#[test]
fn unknown_devices() {
    assert_fails(
        "gpu".parse::<Device>(),
        ErrorKind::Argument,
        "use cuda, cuda:1, cpu, checked or strict",
    );
    assert_fails(Device::cuda(4096), ErrorKind::Unavailable, "driver");
}

elementwise! {
    fn element_at<I: Integer>(x: &[u8], at: I) -> (y: u8) { "y = x[at];" }
}

/// The errors for `value` as an index and as a code.
fn assert_is_quoted<I: Integer>(device: &Device, value: I) -> Result<()> {
    let (x, bad) = (Array::<u8>::zeros(device, 1)?, Array::from_slice(device, &[value])?);
    for error in [
        element_at::<I>(&x, &bad)?.to_vec().unwrap_err(),
        x.gather(&bad, 0)?.to_vec().unwrap_err(),
        kernelsmith::bincount(&bad, 1)?.to_vec().unwrap_err(),
        kernelsmith::joint_counts(&bad, 1, &x, 1)?.to_vec().unwrap_err(),
        kernelsmith::Strata::new(&bad, 1).unwrap_err(),
    ] {
        assert!(error.to_string().contains(&format!(" {value}")), "{error}");
    }
    Ok(())
}

on_every_device! {
    fn a_value_out_of_range_is_quoted_with_its_own_sign(device: &Device) -> Result<()> {
        assert_is_quoted(device, u64::MAX)?;
        assert_is_quoted(device, i64::MIN)
    }
}
