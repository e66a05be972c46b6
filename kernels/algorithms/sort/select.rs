//! Launches the passes of the radix selection.

use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Element, Launch, Ordered, Result, raw_kernel, s};

/// The counters in a block's shared memory, which all ranks share.
const COUNTERS: usize = 8192;
const WIDEST_DIGIT: u32 = 11;
/// With more ranks, a digit would have fewer than 8 bits.
pub(super) const MOST_RANKS: usize = COUNTERS >> 8;
const COUNTING_THREADS: usize = 512;

/// An element that is sought: the known high bits of its key, and its rank among such keys.
#[derive(Clone, Copy, Element)]
#[element(crate = crate)]
#[repr(C)]
struct Wanted {
    prefix: u64,
    rank: u64,
}

raw_kernel! {
    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("select.cuh")]
    #[launch_bounds = "512"]
    unsafe fn count_digit<T: Ordered>(
        x: &[T], length: u64, wanted: &[Wanted], count: u32, shift: u32, digit_bits: u32,
        totals: &mut [u64],
    ) {
        "selection::count_digit<T>((const order::Bits<T>*)x, length, wanted, count, shift, digit_bits, totals);"
    }

    #[preamble = include_str!("../spread.cuh")]
    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("select.cuh")]
    unsafe fn choose_digit<T: Ordered>(
        wanted: &[Wanted], digit_bits: u32, totals: &[u64], narrowed: &mut [Wanted], found: &mut [T],
    ) {
        "selection::choose_digit<T>(wanted, digit_bits, totals, narrowed, (order::Bits<T>*)found);"
    }
}

pub(super) fn add_to_bundle<T: Ordered>() -> Result<()> {
    count_digit::kernel::<T>().add_to_bundle()?;
    choose_digit::kernel::<T>().add_to_bundle()
}

/// The elements that a sort would put at `ranks`, or NaNs if `x` holds one.
///
/// The ranks ascend and are below the length, and there are from 1 to [`MOST_RANKS`].
pub(super) fn select<T: Ordered>(x: &ArrayRef<T>, ranks: &[usize]) -> Result<Array<T>> {
    // Each pass trusts the counts of the one before it.
    if !x.is_contiguous() || x.may_change() {
        return select(&*x.to_owned()?, ranks);
    }
    let (device, machine, count) = (x.device(), Machine::of(x.device()), ranks.len());
    let mut shift = 8 * size_of::<T>() as u32;
    let passes = shift.div_ceil((COUNTERS / count).ilog2().min(WIDEST_DIGIT));
    let resident = machine.multiprocessors * machine.resident(4, 4 * COUNTERS + 256);
    // A block counts in 32 bits, and should see more elements than it has counters.
    let blocks = x.len().div_ceil(2 * COUNTERS).min(resident.max(x.len() >> 30));
    let counting = Launch::new(blocks as u32, machine.threads(COUNTING_THREADS) as u32);
    let choosing = Launch::new(count as u32, machine.threads(256) as u32);

    let wanted = Vec::from_iter(ranks.iter().map(|&rank| Wanted { prefix: 0, rank: rank as u64 }));
    let mut wanted = Array::from_slice(device, &wanted)?;
    let mut totals = Array::zeros(device, [passes as usize, COUNTERS + 1])?;
    // SAFETY: every rank lies in exactly one digit, so each pass writes all of `narrowed` and
    // `found`. The tables of all prefixes fit in the counters.
    unsafe {
        let (mut narrowed, mut found) =
            (Array::uninit(device, count)?, Array::uninit(device, count)?);
        for pass in 0..passes {
            let bits = shift.div_ceil(passes - pass);
            shift -= bits;
            let mut totals = totals.slice_mut(s![pass as usize])?;
            let (length, count) = (x.len() as u64, count as u32);
            count_digit::<T>(counting, x, length, &wanted, count, shift, bits, &mut totals)?;
            choose_digit::<T>(choosing, &wanted, bits, &totals, &mut narrowed, &mut found)?;
            std::mem::swap(&mut wanted, &mut narrowed);
        }
        Ok(found)
    }
}
