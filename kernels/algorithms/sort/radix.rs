//! Launches the passes of the radix sort.

use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Integer, Launch, Ordered, Result, raw_kernel, s};

const DIGITS: usize = 256;
const COUNTING_THREADS: u32 = 512;

/// More than the shared memory that a block needs beside its tile.
const TABLE_BYTES: usize = 16 << 10;

/// A tile's status keeps two flags beside each count.
const LONGEST_WITH_NARROW_COUNTS: usize = (1 << 30) - 1;

raw_kernel! {
    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("radix.cuh")]
    #[launch_bounds = "THREADS"]
    unsafe fn count_digits<T: Ordered, Count: Integer, const THREADS: u32>(
        keys: &[T], length: u64, totals: &mut [Count],
    ) {
        "radix::count_digits<T, THREADS>((const order::Bits<T>*)keys, length, totals);"
    }

    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("radix.cuh")]
    #[launch_bounds = "THREADS, 2"]
    unsafe fn sort_by_byte<
        T: Ordered, Count: Integer, const INDEXED: bool,
        const THREADS: u32, const ITEMS: u32,
    >(
        keys: &[T], positions: &[Count], length: u64, byte: u32, is_last: bool,
        keys_out: &mut [T], positions_out: &mut [Count], order_out: &mut [u64],
        totals: &[Count], statuses: &mut [Count],
    ) {
        r#"
        using Bits = order::Bits<T>;
        radix::Pass<T, Count, INDEXED> pass{
            (const Bits*)keys, positions, (Bits*)keys_out, positions_out, order_out,
            Count(length), byte, is_last, totals, statuses,
        };
        if constexpr (THREADS == 1) {
            radix::move_tile_alone<ITEMS>(pass);
        } else {
            extern __shared__ unsigned long long staging[];
            radix::move_tile<THREADS, ITEMS>(pass, staging);
        }
        "#
    }
}

/// The elements of `keys` in order, with one axis.
pub(super) fn sorted<T: Ordered>(keys: &ArrayRef<T>) -> Result<Array<T>> {
    Ok(sort::<T, false>(keys, size_of::<T>())?.keys)
}

/// The row-major positions that put `keys` in order of their lowest `bytes` bytes.
pub(super) fn order<T: Ordered>(keys: &ArrayRef<T>, bytes: usize) -> Result<Array<u64>> {
    Ok(sort::<T, true>(keys, bytes)?.order)
}

/// One of the two is empty.
struct Sorted<T> {
    keys: Array<T>,
    order: Array<u64>,
}

fn sort<T: Ordered, const INDEXED: bool>(keys: &ArrayRef<T>, bytes: usize) -> Result<Sorted<T>> {
    // The first pass trusts the totals, so it must see the keys that were counted.
    if !keys.is_contiguous() || keys.may_change() {
        return sort::<T, INDEXED>(&*keys.to_owned()?, bytes);
    }
    add_to_bundle::<T, u32, INDEXED>()?;
    add_to_bundle::<T, u64, INDEXED>()?;
    if keys.len() <= LONGEST_WITH_NARROW_COUNTS {
        sort_counting_in::<T, u32, INDEXED>(keys, bytes)
    } else {
        sort_counting_in::<T, u64, INDEXED>(keys, bytes)
    }
}

/// Gives a bundle the kernels for every GPU, whose shared memory is from 48 KiB up.
fn add_to_bundle<T: Ordered, Count: Integer, const INDEXED: bool>() -> Result<()> {
    count_digits::kernel::<T, Count, COUNTING_THREADS>().add_to_bundle()?;
    [48 << 10, 64 << 10, 96 << 10, usize::MAX].into_iter().try_for_each(|shared_bytes| {
        let kernel = match items(staged_bytes::<T, Count>(INDEXED), shared_bytes) {
            32 => sort_by_byte::kernel::<T, Count, INDEXED, 384, 32>(),
            24 => sort_by_byte::kernel::<T, Count, INDEXED, 384, 24>(),
            16 => sort_by_byte::kernel::<T, Count, INDEXED, 384, 16>(),
            _ => sort_by_byte::kernel::<T, Count, INDEXED, 256, 8>(),
        };
        kernel.add_to_bundle()
    })
}

/// The keys of a thread: as many as registers and shared memory allow, because the keys of one
/// digit are then written in longer runs.
fn items(staged_bytes: usize, shared_bytes: usize) -> usize {
    let fits = |items: usize| 384 * items * staged_bytes + TABLE_BYTES <= shared_bytes;
    let mut choices = [(32, 4), (24, 8), (16, usize::MAX)].into_iter();
    choices.find(|&(items, widest)| staged_bytes <= widest && fits(items)).map_or(8, |it| it.0)
}

fn sort_counting_in<T: Ordered, Count: Integer, const INDEXED: bool>(
    keys: &ArrayRef<T>,
    bytes: usize,
) -> Result<Sorted<T>> {
    let machine = Machine::of(keys.device());
    let items = items(staged_bytes::<T, Count>(INDEXED), machine.shared_bytes);
    if machine.serial {
        passes::<T, Count, INDEXED, 1, 65_536>(keys, bytes)
    } else if const { staged_bytes::<T, Count>(INDEXED) <= 4 } && items == 32 {
        passes::<T, Count, INDEXED, 384, 32>(keys, bytes)
    } else if const { staged_bytes::<T, Count>(INDEXED) <= 8 } && items == 24 {
        passes::<T, Count, INDEXED, 384, 24>(keys, bytes)
    } else if items == 16 {
        passes::<T, Count, INDEXED, 384, 16>(keys, bytes)
    } else {
        passes::<T, Count, INDEXED, 256, 8>(keys, bytes)
    }
}

/// The shared memory that one key of a tile takes.
const fn staged_bytes<T, Count>(indexed: bool) -> usize {
    size_of::<T>() + if indexed { size_of::<Count>() } else { 0 }
}

fn totals<T: Ordered, Count: Integer>(keys: &ArrayRef<T>) -> Result<Array<Count>> {
    const KEYS_PER_BLOCK: usize = 1 << 14;
    let (device, length) = (keys.device(), keys.len());
    let mut totals = Array::zeros(device, [size_of::<T>(), DIGITS])?;
    // A block counts in 32 bits.
    let most = (4 * device.multiprocessors() as usize).max(length >> 30);
    let blocks = length.div_ceil(KEYS_PER_BLOCK).min(most) as u32;
    let length = length as u64;
    // SAFETY: the kernel reads `length` keys, and every digit of every byte has a total.
    unsafe {
        if Machine::of(device).serial {
            count_digits::<T, Count, 1>(Launch::new(blocks, 1), keys, length, &mut totals)
        } else {
            let launch = Launch::new(blocks, COUNTING_THREADS);
            count_digits::<T, Count, COUNTING_THREADS>(launch, keys, length, &mut totals)
        }
    }?;
    Ok(totals)
}

fn passes<T: Ordered, Count: Integer, const INDEXED: bool, const THREADS: u32, const ITEMS: u32>(
    keys: &ArrayRef<T>,
    bytes: usize,
) -> Result<Sorted<T>> {
    let (device, length) = (keys.device(), keys.len());
    let mut sorted = Sorted { keys: Array::zeros(device, 0)?, order: Array::zeros(device, 0)? };
    if length == 0 {
        return Ok(sorted);
    }
    let tile = (THREADS * ITEMS) as usize;
    let tiles = length.div_ceil(tile);
    let staging = if THREADS == 1 { 0 } else { tile * staged_bytes::<T, Count>(INDEXED) };
    let launch = Launch::new(u32::try_from(tiles).unwrap_or(u32::MAX), THREADS);
    let totals = totals::<T, Count>(keys)?;
    let mut statuses = Array::<Count>::zeros(device, [bytes, tiles, DIGITS])?;
    let mut positions = Array::<Count>::zeros(device, 0)?;
    for byte in 0..bytes {
        let is_last = byte + 1 == bytes;
        let writes_order = INDEXED && is_last;
        let room = |is_written: bool| if is_written { length } else { 0 };
        // SAFETY: a pass permutes, so it writes every element of the outputs that it has room in.
        // It reads `length` keys, and as many positions after the first pass. The totals are those
        // of these keys, and each tile has a zeroed row of the statuses.
        unsafe {
            let mut keys_out = Array::uninit(device, room(!writes_order))?;
            let mut positions_out = Array::uninit(device, room(INDEXED && !is_last))?;
            let mut order = Array::uninit(device, room(writes_order))?;
            sort_by_byte::<T, Count, INDEXED, THREADS, ITEMS>(
                launch.shared_bytes(staging),
                if byte == 0 { keys } else { &*sorted.keys },
                &positions,
                length as u64,
                byte as u32,
                is_last,
                &mut keys_out,
                &mut positions_out,
                &mut order,
                totals.slice(s![byte])?,
                statuses.slice_mut(s![byte])?,
            )?;
            (sorted, positions) = (Sorted { keys: keys_out, order }, positions_out);
        }
    }
    Ok(sorted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    /// Only arrays of a billion elements, and cards with little shared memory, take these paths.
    #[test]
    fn wide_counts_and_small_tiles_give_the_same_order() -> Result<()> {
        let keys: Vec<u16> =
            (0..9000u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 20) as u16).collect();
        let mut expected: Vec<u64> = (0..keys.len() as u64).collect();
        expected.sort_by_key(|&at| keys[at as usize]);
        for device in [Device::auto()?, Device::checked()?] {
            let keys = Array::from_slice(&device, &keys)?;
            let wide = sort_counting_in::<u16, u64, true>(&keys, 2)?;
            assert_eq!(wide.order.to_vec()?, expected, "on {device}");
            let small = passes::<u16, u32, true, 256, 8>(&keys, 2)?;
            assert_eq!(small.order.to_vec()?, expected, "on {device}");
        }
        Ok(())
    }
}
