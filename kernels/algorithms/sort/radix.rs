//! Launches the passes of the radix sort.

use super::tile::Tile;
use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Integer, Kernel, Launch, Ordered, Result, raw_kernel, s};

pub(super) const DIGITS: usize = 256;
const COUNTING_THREADS: u32 = 512;

/// A tile's status keeps two flags beside each count.
const LONGEST_WITH_NARROW_COUNTS: usize = (1 << 30) - 1;

raw_kernel! {
    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("radix.cuh")]
    #[launch_bounds = "THREADS"]
    unsafe fn count_digits<T: Ordered, Count: Integer, const DESCENDING: bool, const THREADS: u32>(
        keys: &[T], length: u64, totals: &mut [Count],
    ) {
        r#"
        using Key = order::Directed<T, DESCENDING>;
        radix::count_digits<Key, THREADS>((const order::Bits<T>*)keys, length, totals);
        "#
    }

    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("radix.cuh")]
    #[launch_bounds = "THREADS, 2"]
    unsafe fn sort_by_byte<
        T: Ordered, Count: Integer, const INDEXED: bool, const DESCENDING: bool,
        const THREADS: u32, const ITEMS: u32,
    >(
        keys: &[T], positions: &[Count], length: u64, byte: u32, is_last: bool,
        keys_out: &mut [T], positions_out: &mut [Count], order_out: &mut [u64],
        totals: &[Count], statuses: &mut [Count],
    ) {
        r#"
        using Bits = order::Bits<T>;
        radix::Pass<order::Directed<T, DESCENDING>, Count, INDEXED> pass{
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

/// A function of `sort_by_byte`, for a tile that is known only at run time.
macro_rules! for_tile {
    ($tile:expr, $($function:ident)::+ <$($generic:ident),+>) => {
        match $tile {
            Tile::SERIAL => $($function)::+::<$($generic),+, 1, 65_536>,
            Tile(384, 32) => $($function)::+::<$($generic),+, 384, 32>,
            Tile(384, 24) => $($function)::+::<$($generic),+, 384, 24>,
            Tile(384, _) => $($function)::+::<$($generic),+, 384, 16>,
            Tile(_, 16) => $($function)::+::<$($generic),+, 256, 16>,
            Tile(_, 8) => $($function)::+::<$($generic),+, 256, 8>,
            _ => $($function)::+::<$($generic),+, 256, 4>,
        }
    };
}

/// The elements of `keys`, of which there are some, in order and with one axis.
pub(super) fn sorted<T: Ordered, const DESCENDING: bool>(keys: &ArrayRef<T>) -> Result<Array<T>> {
    Ok(sort::<T, false, DESCENDING>(keys, size_of::<T>())?.keys)
}

/// The row-major positions that put `keys` in order of their lowest `bytes` bytes.
pub(super) fn order<T: Ordered, const DESCENDING: bool>(
    keys: &ArrayRef<T>,
    bytes: usize,
) -> Result<Array<u64>> {
    Ok(sort::<T, true, DESCENDING>(keys, bytes)?.order)
}

/// Gives a bundle the kernels for every length and every GPU.
pub(super) fn add_to_bundle<T: Ordered, const INDEXED: bool, const DESCENDING: bool>() -> Result<()>
{
    fn add<T: Ordered, Count: Integer, const INDEXED: bool, const DESCENDING: bool>() -> Result<()>
    {
        count_digits::kernel::<T, Count, DESCENDING, COUNTING_THREADS>().add_to_bundle()?;
        Machine::every_gpu().try_for_each(|machine| {
            kernel::<T, Count, INDEXED, DESCENDING>(tile::<T, Count>(INDEXED, &machine))
                .add_to_bundle()
        })
    }
    add::<T, u32, INDEXED, DESCENDING>()?;
    add::<T, u64, INDEXED, DESCENDING>()
}

fn kernel<T: Ordered, Count: Integer, const INDEXED: bool, const DESCENDING: bool>(
    tile: Tile,
) -> Kernel {
    for_tile!(tile, sort_by_byte::kernel<T, Count, INDEXED, DESCENDING>)()
}

/// One of the two is empty.
struct Sorted<T> {
    keys: Array<T>,
    order: Array<u64>,
}

fn sort<T: Ordered, const INDEXED: bool, const DESCENDING: bool>(
    keys: &ArrayRef<T>,
    bytes: usize,
) -> Result<Sorted<T>> {
    // The first pass trusts the totals, so it must see the keys that were counted.
    if !keys.is_contiguous() || keys.may_change() {
        return sort::<T, INDEXED, DESCENDING>(&*keys.to_owned()?, bytes);
    }
    let machine = Machine::of(keys.device());
    if keys.len() <= LONGEST_WITH_NARROW_COUNTS {
        passes::<T, u32, INDEXED, DESCENDING>(keys, bytes, tile::<T, u32>(INDEXED, &machine))
    } else {
        passes::<T, u64, INDEXED, DESCENDING>(keys, bytes, tile::<T, u64>(INDEXED, &machine))
    }
}

fn tile<T, Count>(indexed: bool, machine: &Machine) -> Tile {
    Tile::new(staged_bytes::<T, Count>(indexed), size_of::<Count>(), machine)
}

/// The shared memory that one key of a tile takes.
const fn staged_bytes<T, Count>(indexed: bool) -> usize {
    size_of::<T>() + if indexed { size_of::<Count>() } else { 0 }
}

fn totals<T: Ordered, Count: Integer, const DESCENDING: bool>(
    keys: &ArrayRef<T>,
) -> Result<Array<Count>> {
    const KEYS_PER_BLOCK: usize = 1 << 14;
    /// What `count_digits` declares on a GPU.
    const BINS_BYTES: usize = 32 * DIGITS * 4;
    let (device, length, machine) = (keys.device(), keys.len(), Machine::of(keys.device()));
    let mut totals = Array::zeros(device, [size_of::<T>(), DIGITS])?;
    // A block counts in 32 bits.
    let most = (machine.resident(4, BINS_BYTES) * machine.multiprocessors).max(length >> 30);
    let blocks = length.div_ceil(KEYS_PER_BLOCK).min(most) as u32;
    let launch = Launch::new(blocks, machine.threads(COUNTING_THREADS as usize) as u32);
    let count = match machine.serial {
        true => count_digits::<T, Count, DESCENDING, 1>,
        false => count_digits::<T, Count, DESCENDING, COUNTING_THREADS>,
    };
    // SAFETY: the kernel reads `length` keys, and every digit of every byte has a total.
    unsafe { count(launch, keys, length as u64, &mut totals) }?;
    Ok(totals)
}

fn passes<T: Ordered, Count: Integer, const INDEXED: bool, const DESCENDING: bool>(
    keys: &ArrayRef<T>,
    bytes: usize,
    tile: Tile,
) -> Result<Sorted<T>> {
    let (device, length) = (keys.device(), keys.len());
    let mut sorted = Sorted { keys: Array::zeros(device, 0)?, order: Array::zeros(device, 0)? };
    let tiles = length.div_ceil(tile.keys());
    let staged = if tile == Tile::SERIAL { 0 } else { tile.keys() };
    let launch = Launch::new(u32::try_from(tiles).unwrap_or(u32::MAX), tile.0 as u32)
        .shared_bytes(staged * staged_bytes::<T, Count>(INDEXED));
    let totals = totals::<T, Count, DESCENDING>(keys)?;
    let mut statuses = Array::<Count>::zeros(device, [bytes, tiles + 1, DIGITS])?;
    let mut positions = Array::<Count>::zeros(device, 0)?;
    for byte in 0..bytes {
        let is_last = byte + 1 == bytes;
        let writes_order = INDEXED && is_last;
        let room = |is_written: bool| if is_written { length } else { 0 };
        // SAFETY: a pass permutes, so it writes every element of the outputs that it has room in.
        // It reads `length` keys, and as many positions after the first pass. The totals are those
        // of these keys, and the statuses have a zeroed row for each tile and for the tickets.
        unsafe {
            let mut keys_out = Array::uninit(device, room(!writes_order))?;
            let mut positions_out = Array::uninit(device, room(INDEXED && !is_last))?;
            let mut order = Array::uninit(device, room(writes_order))?;
            for_tile!(tile, sort_by_byte<T, Count, INDEXED, DESCENDING>)(
                launch,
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
            let tile = tile::<u16, u64>(true, &Machine::of(&device));
            let wide = passes::<u16, u64, true, false>(&keys, 2, tile)?;
            assert_eq!(wide.order.to_vec()?, expected, "on {device}");
            let small = passes::<u16, u32, true, false>(&keys, 2, Tile(256, 4))?;
            assert_eq!(small.order.to_vec()?, expected, "on {device}");

            let declared = kernel::<u16, u32, true, false>(Tile(256, 4)).resources(&device)?;
            assert!((1..=Tile(256, 4).table_bytes(4)).contains(&declared.shared_bytes));
        }
        Ok(())
    }
}
