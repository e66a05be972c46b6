//! Finds the run of each of some sorted keys.

use crate::array::{Array, ArrayRef};
use crate::device::Launch;
use crate::element::Integer;
use crate::error::{Result, bail};
use crate::kernel::call::hardware;
use crate::kernel::definition::Kernel;

/// The items under a node of the tree in `segments.cuh`.
pub(super) const FAN: usize = 256;
const KEYS_A_THREAD: usize = 8;
const COMPLAINT: &str =
    "by_key: the keys must be sorted and in 0..count, but the one at index {} is not";

crate::raw_kernel! {
    /// The edges are set by atomics, as keys that are out of order give one key several runs.
    unsafe fn mark_runs<K: Integer, const ITEMS: u32, const FAN: u32>(
        keys: &[K], length: u64, count: u64, edges: &mut [u64], owners: &mut [u64], alarm: &mut [u64],
    ) {
        r#"
        typedef unsigned long long u64;
        const u64 first = u64(blockIdx.x) * blockDim.x * ITEMS + threadIdx.x;
        K own[ITEMS], before[ITEMS];
        KS_UNROLL
        for (int item = 0; item < ITEMS; ++item) {
            const u64 at = min(first + item * blockDim.x, length - 1);
            own[item] = keys[at];
            before[item] = keys[at - (at > 0)];
        }
        KS_UNROLL
        for (int item = 0; item < ITEMS; ++item) {
            const u64 at = first + item * blockDim.x;
            const u64 key = own[item], earlier = before[item];
            if (at >= length) break;
            if (at % FAN == 0) owners[at / FAN] = key < count ? key : 0;
            if (at == length - 1 && key < count) atomicMax(edges + 2 * key + 1, length);
            if (at > 0 && own[item] == before[item]) continue;
            if (key >= count || own[item] < before[item]) ks::raise(alarm, at);
            if (key < count) atomicMax(edges + 2 * key, at);
            if (at > 0 && earlier < count) atomicMax(edges + 2 * earlier + 1, at);
        }
        "#
    }
}

/// Where each of `count` keys has its run. With bad keys the runs still lie inside the array.
pub(super) struct Runs {
    /// For each key, the index of its first element and of the one after its last.
    pub edges: Array<u64>,
    /// The key of every [`FAN`]th element.
    pub owners: Array<u64>,
}

impl Runs {
    pub fn find<K: Integer>(keys: &ArrayRef<K>, count: usize) -> Result<Self> {
        if !keys.is_contiguous() {
            let mut copy = Array::zeros(keys.device(), keys.shape())?;
            crate::kernel::assign(keys, &mut copy)?;
            return Self::find(&copy, count);
        }
        let (device, length) = (keys.device(), keys.len());
        if count == 0 && length > 0 {
            // No element of the result could carry the error.
            bail!(Fault, "{}", COMPLAINT.replace("{}", "0"));
        }
        let mut edges = Array::zeros(device, [count, 2])?;
        // SAFETY: the kernel writes every owner.
        let mut owners = unsafe { Array::uninit(device, length.div_ceil(FAN)) }?;
        let threads = if hardware(device).is_serial() { 32 } else { 256 };
        let Ok(blocks) = u32::try_from(length.div_ceil(threads * KEYS_A_THREAD)) else {
            bail!(Launch, "there are more keys than one launch can cover");
        };
        if blocks > 0 {
            // SAFETY: the kernel reads `length` keys, and writes the edges only of those below `count`.
            unsafe {
                mark_runs::<K, { KEYS_A_THREAD as u32 }, { FAN as u32 }>(
                    Launch::new(blocks, threads as u32),
                    keys,
                    length as u64,
                    count as u64,
                    &mut edges,
                    &mut owners,
                    device.alarm(COMPLAINT)?,
                )
            }?;
        }
        Ok(Self { edges, owners })
    }

    pub fn kernel<K: Integer>() -> Kernel {
        mark_runs::kernel::<K, { KEYS_A_THREAD as u32 }, { FAN as u32 }>()
    }
}
