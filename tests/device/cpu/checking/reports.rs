//! What a report says, and faults that only the checked device survives.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result};

const SOURCE: &str = include_str!("reports.rs");

/// `file:line` of the first line of this file that holds `text`.
fn place_of(text: &str) -> String {
    format!("{}:{}", file!(), SOURCE.lines().position(|line| line.contains(text)).unwrap() + 1)
}

fn report_of<T>(outcome: Result<T>) -> String {
    let error = outcome.err().expect("the fault was not found");
    assert_eq!(error.kind(), ErrorKind::Fault, "{error}");
    error.to_string()
}

raw_kernel! {
    #[preamble = "__device__ void put(float* to, int at) { to[at] = 1; }"]
    unsafe fn paint(image: &mut [f32], width: i32) {
        r#"
        int column = blockIdx.x * blockDim.x + threadIdx.x;
        put(image, (blockIdx.y * blockDim.y + threadIdx.y) * width + column);
        "#
    }

    #[preamble = r#"
    __device__ __noinline__ int descend(volatile int* depth) {
        volatile int here = *depth + 1;
        return here < 0 ? 0 : descend(&here) + here;
    }
    "#]
    unsafe fn recurse(out: &mut [i32]) { "out[0] = descend(out);" }

    unsafe fn follow(address: u64, out: &mut [i32]) { "out[0] = *(int*)address;" }

    unsafe fn jump(address: u64, out: &mut [i32]) { "out[0] = ((int (*)())address)();" }

    unsafe fn overrun_heap(at: i32, out: &mut [i32]) {
        "int* own = new int[3]; own[at] = 1; out[0] = own[at]; delete[] own;"
    }

    unsafe fn fill_half(at: i32, out: &mut [i32]) {
        r#"
        int half[8];
        for (int j = 0; j < 4; j++) half[j] = j;
        out[0] = half[at];
        "#
    }

    #[preamble = r#"
    struct Padded { char tag; int value; };
    struct Preset { int value = 1; };
    __device__ void set(int* to) { *to = 1; }
    "#]
    unsafe fn fill_every_way(at: i32, out: &mut [i32]) {
        r#"
        int empty[4] = {}, zero[4] = {0}, partial[4]{1}, cleared[4], copied[4], pointed[4];
        __align__(16) int cast[4];
        unsigned char lookalike[4];
        Padded padded[4], again[4];
        Preset preset[4];
        memset(cleared, 0, sizeof cleared);
        set(pointed + at);
        memcpy(copied, pointed, sizeof copied);
        *(int4*)cast = make_int4(1, 1, 1, 1);
        lookalike[at] = 0xa5;
        padded[at].tag = 1, padded[at].value = 1;
        again[at] = padded[at];
        out[0] = empty[at] + zero[at] + partial[at] + cleared[at] + copied[at] + pointed[at]
            + cast[at] + (lookalike[at] == 0xa5) + again[at].value + preset[at].value;
        "#
    }

    unsafe fn shuffle_by(kind: i32, width: i32, out: &mut [i32]) {
        r#"
        out[threadIdx.x] = kind == 0 ? __shfl_sync(~0u, 1, 0, width)
                         : kind == 1 ? __shfl_up_sync(~0u, 1, 1, width)
                         : kind == 2 ? __shfl_down_sync(~0u, 1, 1, width)
                                     : __shfl_xor_sync(~0u, 1, 1, width);
        "#
    }

    unsafe fn copy_in(from: &[i32], to: &mut [i32]) { "to[threadIdx.x] = from[threadIdx.x];" }
}

elementwise! {
    fn scatter(at: u32, value: f32, table: &mut [f32]) { "table[at] = value;" }

    fn elapsed(unix: i32, linux: i32) -> (y: i32) { "y = unix - linux;" }

    fn double(x: f32) -> (y: f32) { "y = 2 * x;" }
}

#[test]
fn a_report_names_the_kernel_the_element_the_thread_and_the_calls() -> Result<()> {
    let mut image = Array::<f32>::zeros(&Device::checked()?, [7, 8])?;
    // SAFETY: the checked device stops the kernel before it overruns.
    let report = report_of(unsafe { paint(Launch::new([2, 2], [4, 4]), &mut image, 8) });
    let expected = format!(
        "paint: out of bounds: write of `image[56]`, in an array of 56 elements\n  \
         in thread (0, 3) of block (0, 1), at {}\n",
        place_of("void put("),
    );
    assert!(report.starts_with(&expected), "{report}");
    assert!(report.ends_with(&format!("called from {}", place_of("put(image"))), "{report}");
    Ok(())
}

#[test]
fn a_fault_in_generated_code_is_blamed_on_the_snippet() -> Result<()> {
    let device = Device::checked()?;
    let mut table = Array::<f32>::zeros(&device, [4])?;
    let values = Array::from_slice(&device, &[1.0, 2.0, 3.0])?;
    scatter(&Array::from_slice(&device, &[3, 0, 1])?, &values, &mut table)?;
    let report = report_of(scatter(&Array::from_slice(&device, &[3, 0, 3])?, &values, &mut table));
    assert!(report.contains("race: two threads touch `table[3]`"), "{report}");
    assert_eq!(report.matches(&place_of("table[at] = value")).count(), 2, "{report}");
    Ok(())
}

#[test]
fn an_input_that_nothing_wrote_is_blamed_on_its_kernel() -> Result<()> {
    // SAFETY: the checked device stops the kernel before it reads what nothing wrote.
    let report = report_of(double(&unsafe { Array::uninit(&Device::checked()?, [9]) }?));
    assert!(report.contains("read of `x[0]`, which nothing has written"), "{report}");
    assert!(report.ends_with(&place_of("y = 2 * x;")), "{report}");
    Ok(())
}

#[test]
fn many_indices_out_of_range_are_no_race() -> Result<()> {
    let device = Device::checked()?;
    let (at, values) = ([7, 8, 9], [1.0, 2.0, 3.0]);
    let (at, values) = (Array::from_slice(&device, &at)?, Array::from_slice(&device, &values)?);
    let mut table = Array::<f32>::zeros(&device, [4])?;
    let report = report_of(scatter(&at, &values, &mut table).and_then(|()| table.to_vec()));
    assert!(report.contains("index 7 is out of range for `table`"), "{report}");
    Ok(())
}

#[test]
fn a_view_ends_where_it_ends_and_not_with_its_array() -> Result<()> {
    let device = Device::checked()?;
    let (from, mut to) = (Array::<i32>::zeros(&device, [8])?, Array::<i32>::zeros(&device, [8])?);
    // SAFETY: the checked device stops the kernel before it overruns.
    let report = report_of(unsafe { copy_in(Launch::new(1, 4), from.slice(s![2..5])?, &mut to) });
    assert!(report.contains("read of `from[3]`, in an array of 3 elements"), "{report}");
    Ok(())
}

#[test]
fn an_overrun_of_a_kernels_own_allocation_blames_no_parameter() -> Result<()> {
    let mut out = Array::<i32>::zeros(&Device::checked()?, [1])?;
    // SAFETY: the checked device stops the kernel before it overruns.
    let report = report_of(unsafe { overrun_heap(Launch::new(1, 1), 3, &mut out) });
    assert!(report.contains("write of element 3 of an allocation"), "{report}");
    Ok(())
}

#[test]
fn what_one_launch_wrote_counts_as_written_in_the_next() -> Result<()> {
    let device = Device::checked()?;
    let mut zeros = Array::<i32>::zeros(&device, [8])?;
    // SAFETY: the checked device stops the kernel before it reads what nothing wrote.
    unsafe {
        let mut partial = Array::<i32>::uninit(&device, [8])?;
        copy_in(Launch::new(1, 5), &zeros, &mut partial)?;
        copy_in(Launch::new(1, 5), &partial, &mut zeros)?;
        let report = report_of(copy_in(Launch::new(1, 6), &partial, &mut zeros));
        assert!(report.contains("read of `from[5]`, which nothing has written"), "{report}");
    }
    Ok(())
}

#[test]
fn a_local_array_is_unwritten_until_something_writes_it() -> Result<()> {
    let mut out = Array::<i32>::zeros(&Device::checked()?, [1])?;
    let one = Launch::new(1, 1);
    // SAFETY: the checked device stops the kernel before it reads what nothing wrote.
    unsafe {
        fill_half(one, 3, &mut out)?;
        assert_eq!(out.to_vec()?, [3]);
        let report = report_of(fill_half(one, 4, &mut out));
        assert!(report.contains("read of local `half[4]`, which nothing has written"), "{report}");
        assert!(report.contains(&place_of("= half[at]")), "{report}");
        fill_every_way(one, 2, &mut out)?;
    }
    assert_eq!(out.to_vec()?, [6]);
    Ok(())
}

#[test]
fn a_shuffles_width_is_a_power_of_two_up_to_32() -> Result<()> {
    let mut out = Array::<i32>::zeros(&Device::checked()?, [32])?;
    for kind in 0..4 {
        // SAFETY: each thread writes its own element.
        let mut shuffle = |width| unsafe { shuffle_by(Launch::new(1, 32), kind, width, &mut out) };
        [1, 8, 32].into_iter().try_for_each(&mut shuffle)?;
        for width in [-4, 0, 12, 64] {
            let report = report_of(shuffle(width));
            assert!(report.contains(&format!("wrong shuffle width: {width} is")), "{report}");
        }
    }
    Ok(())
}

#[test]
fn crashes_are_errors_and_work_goes_on() -> Result<()> {
    let mut out = Array::<i32>::zeros(&Device::checked()?, [1])?;
    let one = Launch::new(1, 1);
    for _ in 0..2 {
        // SAFETY: the checked device catches each of these.
        unsafe {
            let report = report_of(recurse(one, &mut out));
            assert!(report.contains("stack overflow"), "{report}");
            let report = report_of(follow(one, 0xdead_beef_0000_0000, &mut out));
            assert!(report.contains("wild pointer"), "{report}");
            assert!(report.contains(&place_of("*(int*)address")), "{report}");
            let report = report_of(jump(one, 16, &mut out));
            assert!(report.contains("crash"), "{report}");
        }
    }
    assert_eq!(out.to_vec()?, [0]);
    Ok(())
}

#[test]
fn the_names_of_systems_are_no_macros() -> Result<()> {
    for device in [Device::cpu()?, Device::checked()?] {
        assert_eq!(elapsed(&Array::from_slice(&device, &[5])?, 2)?.to_vec()?, [3]);
    }
    Ok(())
}
