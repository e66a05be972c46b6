//! Each thread's recent launches. A model calls the same kernels on the same layouts again and again,
//! and for a small array the plan takes longer than all else that the host does.

use std::cell::RefCell;

use super::launch::Prepared;
use crate::array::RawArray;
use crate::error::Result;
use crate::kernel::call::{Call, Packer};
use crate::layout::Dimensions;

const SLOT_BITS: u32 = 6;
/// A call with more axes or arrays than fit is planned each time.
const KEY_WORDS: usize = 48;
/// No plan looks at more of an address than its place in a cache line.
const LINE_BYTES: u64 = 128;

/// All that a call's checks and its plan depend on.
#[derive(Clone)]
pub(super) struct Key {
    words: [usize; KEY_WORDS],
    count: usize,
    hash: u64,
}

/// The shapes of a call's results: that of its elements, and that of its rows.
pub(super) type Shapes = [Dimensions; 2];

struct Slot {
    key: Key,
    launch: Option<(Shapes, Prepared)>,
    packed: Packer,
}

thread_local!(static SLOTS: RefCell<Vec<Slot>> = const { RefCell::new(Vec::new()) });

impl Key {
    const EMPTY: Self = Self { words: [0; KEY_WORDS], count: 0, hash: 0 };

    #[inline]
    pub fn of(call: &Call<'_>, axes: Option<&[usize]>) -> Self {
        let mut key = Self::EMPTY;
        let (mut count, mut hash) = (0, 0u64);
        let mut push = |word: usize| {
            key.words[count % KEY_WORDS] = word;
            (count, hash) = (count + 1, hash.rotate_left(7).wrapping_add(word as u64));
        };
        push(std::ptr::from_ref(call.kernel.definition).addr());
        push(std::ptr::from_ref(call.kernel.instance).addr());
        push(std::ptr::from_ref(call.device.properties()).addr());
        push(axes.map_or(usize::MAX, <[usize]>::len));
        axes.into_iter().flatten().for_each(|&axis| push(axis));
        for argument in call.arguments {
            let Some(array) = argument.array() else {
                push(usize::MAX);
                continue;
            };
            let shape = array.layout.shape();
            push(shape.len() << 8 | (array.address() % LINE_BYTES) as usize);
            for (&extent, &stride) in shape.iter().zip(array.layout.strides()) {
                push(extent);
                push(stride as usize);
            }
        }
        (key.count, key.hash) = (count, hash);
        key
    }

    fn slot(&self) -> usize {
        (self.hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
    }

    /// Keeps a launch that has succeeded. The arrays that it made must be aligned as new ones are.
    pub fn remember(&self, shapes: Shapes, prepared: Prepared, packed: &Packer) {
        with_slots(|slots| {
            slots.resize_with(1 << SLOT_BITS, || Slot {
                key: Self::EMPTY,
                launch: None,
                packed: Packer::new(false),
            });
            let slot = slots.get_mut(self.slot()).filter(|_| self.count <= KEY_WORDS)?;
            (slot.key, slot.launch) = (self.clone(), Some((shapes, prepared)));
            slot.packed.copy(packed);
            Some(())
        });
    }

    /// Launches as an earlier call with this key did, if one is remembered.
    ///
    /// # Safety
    /// The key must be that of `call`, and `new_outputs` must make its outputs.
    #[inline]
    pub unsafe fn repeat<const OUTPUTS: usize>(
        &self,
        call: &Call<'_>,
        new_outputs: impl FnOnce(&Shapes) -> Result<[RawArray; OUTPUTS]>,
    ) -> Option<Result<[RawArray; OUTPUTS]>> {
        with_slots(|slots| {
            let Slot { key, launch, packed } = slots.get_mut(self.slot())?;
            let is_same =
                key.count == self.count && key.words[..key.count] == self.words[..key.count];
            let (shapes, prepared) = launch.as_ref().filter(|_| is_same)?;
            Some(new_outputs(shapes).and_then(|outputs| {
                call.repack_operands(packed, prepared.rank, &outputs);
                // SAFETY: the layouts are those that the plan was made for.
                packed.with_pointers(call.kernel.name(), |parameters| unsafe {
                    call.launch(
                        prepared.compiled,
                        &prepared.launch,
                        parameters,
                        &outputs,
                        &Vec::new,
                    )
                })?;
                Ok(outputs)
            }))
        })
    }
}

/// Gives nothing while the thread ends, or inside another call.
#[inline]
fn with_slots<R>(work: impl FnOnce(&mut Vec<Slot>) -> Option<R>) -> Option<R> {
    SLOTS.try_with(|slots| work(&mut *slots.try_borrow_mut().ok()?)).ok()?
}
