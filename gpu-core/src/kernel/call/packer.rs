//! Lays out a kernel's parameters as C does, on the stack.

use std::mem::MaybeUninit;

use super::Packed;
use crate::error::{Result, bail};
use crate::kernel::walk::MAX_TRACKS;

/// What CUDA allows for all the parameters of a kernel.
const MAX_BYTES: usize = 4096;
/// The tracks, `n`, the plan's sizes, and room for a scan's own.
const MAX_COUNT: usize = MAX_TRACKS + 6;
/// Each parameter starts at a multiple of this, or of its own alignment if that is larger.
const ALIGN: usize = 8;

#[repr(C, align(64))]
pub(crate) struct Packer {
    bytes: [MaybeUninit<u8>; MAX_BYTES],
    /// Counts on past the end, for the error's sake.
    used: usize,
    starts: [usize; MAX_COUNT],
    count: usize,
    wide: bool,
}

impl Packer {
    /// `wide` says that the plan's `Index` has 64 bits.
    pub fn new(wide: bool) -> Self {
        let mut parameters = MaybeUninit::<Self>::uninit();
        let fields = parameters.as_mut_ptr();
        // SAFETY: every field is written but `bytes`, which may be uninitialised. A struct literal
        // would clear those too, on every launch.
        unsafe {
            (&raw mut (*fields).used).write(0);
            (&raw mut (*fields).starts).write([0; MAX_COUNT]);
            (&raw mut (*fields).count).write(0);
            (&raw mut (*fields).wide).write(wide);
            parameters.assume_init()
        }
    }

    /// Starts the next parameter, whose fields follow.
    pub fn begin(&mut self, align: usize) {
        self.used = self.used.next_multiple_of(align.max(ALIGN));
        self.starts[self.count] = self.used;
        self.count += 1;
    }

    /// Adds a field. Null stands for zero bytes.
    ///
    /// # Safety
    /// `value` must be null or valid for reading `size` bytes.
    #[inline]
    pub unsafe fn field(&mut self, value: *const u8, size: usize, align: usize) {
        let start = self.used.next_multiple_of(align);
        self.used = start + size;
        if let Some(room) = self.bytes.get_mut(start..self.used) {
            if value.is_null() {
                room.fill(MaybeUninit::new(0));
            } else {
                // SAFETY: the caller vouches for `value`, and `room` has `size` bytes.
                unsafe { value.copy_to_nonoverlapping(room.as_mut_ptr().cast(), size) };
            }
        }
    }

    /// Pads as C does at the end of a struct that holds a pointer.
    pub fn close(&mut self) {
        self.used = self.used.next_multiple_of(ALIGN);
    }

    /// Adds a pointer or a `long long`.
    #[inline]
    pub fn word(&mut self, value: u64) {
        // SAFETY: the pointer is to 8 bytes.
        unsafe { self.field((&raw const value).cast(), 8, 8) }
    }

    /// Adds an `Index`.
    #[inline]
    pub fn index(&mut self, value: isize) {
        if self.wide {
            return self.word(value as u64);
        }
        let value = value as i32;
        // SAFETY: the pointer is to 4 bytes.
        unsafe { self.field((&raw const value).cast(), 4, 4) }
    }

    pub fn indices(&mut self, values: impl IntoIterator<Item = usize>) {
        values.into_iter().for_each(|value| self.index(value as isize));
    }

    /// Adds a `ks::Divisor<Index>`.
    pub fn divisor(&mut self, value: usize) {
        let value = value.max(1);
        let (multiplier, shift) = reciprocal(value as u64, if self.wide { 64 } else { 32 });
        self.indices([value, multiplier as usize, shift as usize]);
    }

    /// Becomes a copy of `other`, whose parameters must fit.
    pub fn copy(&mut self, other: &Self) {
        self.bytes[..other.used].copy_from_slice(&other.bytes[..other.used]);
        (self.used, self.starts, self.count, self.wide) =
            (other.used, other.starts, other.count, other.wide);
    }

    /// Lets `write` replace fields of a parameter, from the end of its first `words` and `indices` on.
    #[inline]
    pub fn rewrite(
        &mut self,
        parameter: usize,
        [words, indices]: [usize; 2],
        write: impl FnOnce(&mut Self),
    ) {
        let start = self.starts[parameter] + 8 * words + if self.wide { 8 } else { 4 } * indices;
        let used = std::mem::replace(&mut self.used, start);
        write(self);
        self.used = used;
    }

    /// Passes the list of pointers that a launch takes to `launch`.
    #[inline]
    pub fn with_pointers(
        &self,
        kernel: &str,
        launch: impl FnOnce(Packed<'_>) -> Result<()>,
    ) -> Result<()> {
        // The last struct's padding is copied too.
        if self.used.next_multiple_of(align_of::<Self>()) > MAX_BYTES {
            bail!(
                Launch,
                "{kernel}: the parameters take {} bytes, and the limit is {MAX_BYTES}; pass fewer or smaller ones",
                self.used
            );
        }
        let pointers = self.starts.map(|start| self.bytes.as_ptr().wrapping_add(start).cast());
        let ends = &self.starts[..self.count];
        let last_end = || self.used.next_multiple_of(align_of::<Self>());
        let size = |at: usize| ends.get(at + 1).copied().unwrap_or_else(last_end) - self.starts[at];
        launch(Packed { pointers: &pointers[..self.count], size: &size })
    }
}

/// The `m` and `s` for which `x / divisor == ((x * m >> bits) + x) >> s` when `x < 2^(bits - 1)`.
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let power = divisor.next_power_of_two();
    let multiplier = if power == divisor {
        0
    } else {
        (u128::from(power - divisor) << bits) / u128::from(divisor) + 1
    };
    (multiplier as u64, power.ilog2())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 4096, ..Default::default() })]

        #[test]
        fn reciprocals_divide_exactly(x: u64, divisor: u64, small in 0u32..31, wide: bool) {
            let bits = if wide { 64 } else { 32 };
            let (x, divisor) = (x >> (65 - bits), (divisor >> (65 - bits) >> (small * bits / 32)).max(1));
            let (multiplier, shift) = super::reciprocal(divisor, bits);
            prop_assert!(u128::from(multiplier) >> bits == 0);
            for x in [x, x / divisor * divisor, (x / divisor * divisor).saturating_sub(1), u64::MAX >> (65 - bits)] {
                let high = ((u128::from(x) * u128::from(multiplier)) >> bits) as u64;
                prop_assert_eq!((high + x) >> shift, x / divisor);
            }
        }
    }
}
