//! Seeded shuffles that need no sort and no scratch memory.

use crate::algorithms::packed::Packed;
use crate::algorithms::spread::Machine;
use crate::{Array, Device, Element, Error, ErrorKind, Launch, Result, Source, raw_kernel};

raw_kernel! {
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("permutation.cuh")]
    unsafe fn write_order(len: u32, seed: u64, out: &mut [u32]) {
        r#"
        shuffle::Permutation order(len, shuffle::Keys(seed));
        for (auto at : spread::over_grid(len)) out[at] = order(unsigned(at));
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("permutation.cuh")]
    unsafe fn gather_elements<T: Element>(x: &[T], len: u32, seed: u64, out: &mut [T]) {
        r#"
        shuffle::Permutation order(len, shuffle::Keys(seed));
        for (auto at : spread::over_grid(len)) out[at] = x[order(unsigned(at))];
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("permutation.cuh")]
    #[preamble = include_str!("rows.cuh")]
    unsafe fn gather_rows<T: Element>(x: &[T], rows: u32, width: u64, seed: u64, out: &mut [T]) {
        r#"
        shuffle::Permutation order(rows, shuffle::Keys(seed));
        shuffle::gather_rows(x, rows, width, order, out);
        "#
    }
}

/// The numbers `0..n` in a random order, for any `n` below 2³².
///
/// The order depends on `n` and `seed` alone: it is the same on every device and in every version
/// of this library. It is fit for statistics, and not for secrets.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let mut order = kernelsmith::permutation(&Device::auto()?, 5, 42)?.to_vec()?;
/// order.sort();
/// assert_eq!(order, [0, 1, 2, 3, 4]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn permutation(device: &Device, n: usize, seed: u64) -> Result<Array<u32>> {
    let len = checked_len("permutation", n)?;
    // SAFETY: the kernel below writes every element.
    let mut order = unsafe { Array::uninit(device, [n])? };
    if n > 0 {
        // SAFETY: `order` has `len` elements.
        unsafe { write_order(Machine::of(device).spread(n, 4, 1), len, seed, &mut order)? };
    }
    Ok(order)
}

/// A copy of `x` in which the first axis is in a random order.
///
/// Row `i` of the result is row `order[i]` of `x`, where `order` is the [`permutation`] of the
/// same seed.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let cards = Array::from_slice(&device, &[0u32, 1, 2, 3, 4])?;
/// let order = kernelsmith::permutation(&device, 5, 42)?;
/// assert_eq!(kernelsmith::shuffled(&cards, 42)?.to_vec()?, order.to_vec()?);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn shuffled<T: Element>(x: impl Source<T>, seed: u64) -> Result<Array<T>> {
    let x = x.as_array_ref();
    let Some(&rows) = x.shape().first() else {
        return Err(Error::new(ErrorKind::Shape, "shuffled: `x` has no axis to shuffle along"));
    };
    let len = checked_len("shuffled", rows)?;
    // SAFETY: either kernel below writes every element.
    let mut out = unsafe { Array::uninit(x.device(), x.shape())? };
    if x.is_empty() {
        return Ok(out);
    }
    let (x, machine) = (Packed::new(x)?, Machine::of(x.device()));
    let width = x.len() / rows;
    gather_elements::kernel::<T>().add_to_bundle()?;
    gather_rows::kernel::<T>().add_to_bundle()?;
    // SAFETY: `x` and `out` both hold `rows` rows of `width`, and the order stays below `rows`.
    unsafe {
        if width == 1 {
            gather_elements(machine.spread(rows, 2, 1), &*x, len, seed, &mut out)?;
        } else {
            let launch = row_launch(&machine, rows, width * size_of::<T>());
            gather_rows(launch, &*x, len, width as u64, seed, &mut out)?;
        }
    }
    Ok(out)
}

/// Gives a row as many threads as have 64 bytes each to copy.
fn row_launch(machine: &Machine, rows: usize, row_bytes: usize) -> Launch {
    let (threads, wanted) = (machine.threads(256), row_bytes.div_ceil(64));
    let along = wanted.next_power_of_two().min(threads);
    let across = threads / along;
    let blocks = rows.div_ceil(across).min(64 * machine.multiprocessors);
    let parts = wanted.div_ceil(256).min(64 * machine.multiprocessors / blocks);
    Launch::new([blocks as u32, parts as u32], [along as u32, across as u32])
}

fn checked_len(operation: &str, len: usize) -> Result<u32> {
    u32::try_from(len).map_err(|_| {
        let message = format!("{operation}: cannot shuffle {len} items; the limit is {}", u32::MAX);
        Error::new(ErrorKind::Argument, message)
    })
}
