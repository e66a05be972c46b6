//! Launches the sort of rows that fit on the chip.

use crate::algorithms::packed::Packed;
use crate::algorithms::spread::Machine;
use crate::{Array, ArrayRef, Element, Launch, Ordered, Result, raw_kernel};

const FEWEST_THREADS: usize = 128;
const MOST_THREADS: usize = 1024;
/// One block sorts a single row that is longer than this more slowly than all blocks do.
const LONGEST_SINGLE_ROW: usize = 4096;

raw_kernel! {
    /// `Out` is `u64` if `INDEXED`, and otherwise `T`.
    #[preamble = include_str!("order.cuh")]
    #[preamble = include_str!("bitonic.cuh")]
    #[launch_bounds = "1024"]
    unsafe fn sort_rows<T: Ordered, Out, const INDEXED: bool, const DESCENDING: bool>(
        keys: &[T], rows: u64, length: u32, span_bits: u32, kept: u32, out: &mut [Out],
    ) {
        r#"
        extern __shared__ bitonic::WideEntry entries[];
        bitonic::sort_rows<order::Directed<T, DESCENDING>, INDEXED>(
            (const order::Bits<T>*)keys, rows, length, span_bits, kept, out, entries);
        "#
    }
}

/// The sizes of a launch of `bitonic.cuh`.
#[derive(Clone, Copy, Debug)]
struct Network {
    /// The length of a padded row.
    span: usize,
    threads: usize,
    /// The entries of a block.
    tile: usize,
    shared_bytes: usize,
}

impl Network {
    fn new(
        [rows, length]: [usize; 2],
        key_bytes: usize,
        indexed: bool,
        machine: &Machine,
    ) -> Option<Self> {
        if machine.serial || (rows == 1 && length > LONGEST_SINGLE_ROW) {
            return None;
        }
        let entry_bytes = if indexed { 2 * key_bytes } else { key_bytes }.max(4);
        let items = if entry_bytes == 4 { 16 } else { 8 };
        let span = length.next_power_of_two();
        let threads = (span / items).max(FEWEST_THREADS);
        if threads > MOST_THREADS {
            return None;
        }
        let tile = threads * items;
        let shared_bytes = (tile + tile * entry_bytes / 128) * entry_bytes;
        (shared_bytes <= machine.shared_bytes).then_some(Self { span, threads, tile, shared_bytes })
    }
}

pub(super) fn add_to_bundle<T: Ordered, const DESCENDING: bool>(indexed: bool) -> Result<()> {
    match indexed {
        true => sort_rows::kernel::<T, u64, true, DESCENDING>().add_to_bundle(),
        false => sort_rows::kernel::<T, T, false, DESCENDING>().add_to_bundle(),
    }
}

/// The sorted rows of `x`, which is not empty, if they fit on the chip.
pub(super) fn sorted<T: Ordered, const DESCENDING: bool>(
    x: &ArrayRef<T>,
    length: usize,
) -> Result<Option<Array<T>>> {
    run::<T, T, false, DESCENDING>(x, length, length)
}

/// The columns of the first `kept` elements of each [sorted] row.
pub(super) fn order<T: Ordered, const DESCENDING: bool>(
    x: &ArrayRef<T>,
    length: usize,
    kept: usize,
) -> Result<Option<Array<u64>>> {
    run::<T, u64, true, DESCENDING>(x, length, kept)
}

fn run<T: Ordered, Out: Element, const INDEXED: bool, const DESCENDING: bool>(
    x: &ArrayRef<T>,
    length: usize,
    kept: usize,
) -> Result<Option<Array<Out>>> {
    let (rows, machine) = (x.len() / length, Machine::of(x.device()));
    let Some(network) = Network::new([rows, length], size_of::<T>(), INDEXED, &machine) else {
        return Ok(None);
    };
    let Network { span, threads, tile, shared_bytes } = network;
    let blocks = u32::try_from(rows.div_ceil(tile / span)).unwrap_or(u32::MAX);
    let launch = Launch::new(blocks, threads as u32).shared_bytes(shared_bytes);
    let keys = Packed::new(x)?;
    // SAFETY: the kernel reads `rows` rows of `length`, writes all of `out`, and has room for a tile.
    unsafe {
        let mut out = Array::uninit(x.device(), [rows, kept])?;
        sort_rows::<T, Out, INDEXED, DESCENDING>(
            launch,
            &*keys,
            rows as u64,
            length as u32,
            span.ilog2(),
            kept as u32,
            &mut out,
        )?;
        Ok(Some(out))
    }
}
