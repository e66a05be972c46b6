//! The results of a reduction: their types, and their place among its tracks and parameters.

use super::Reduction;
use crate::array::RawArray;
use crate::device::Operand;
use crate::element::{Described, ElementType, Field, Kind};
use crate::kernel::call::{Packer, scratch};
use crate::kernel::definition::Kernel;
use crate::kernel::walk::{Axis, Space, Track, Usage, pack_array};

impl Kernel {
    /// What `finish` gives: the result, or a struct of the named ones.
    pub(super) fn finished_type(&self) -> &'static ElementType {
        self.instance.result.unwrap_or(u8::KS_TYPE)
    }

    fn named_results(&self) -> Option<&'static [Field]> {
        match (self.as_kind(), &self.finished_type().kind) {
            (Some(Reduction(fold)), Kind::Struct(fields)) if fold.names_results => Some(fields),
            _ => None,
        }
    }

    /// Each result's type, and its offset in the [finished type](Self::finished_type).
    pub(super) fn results(&self) -> impl Iterator<Item = (&'static ElementType, usize)> + use<> {
        let named = self.named_results();
        let fields = named.into_iter().flatten().map(|field| (field.element, field.offset));
        fields.chain(named.is_none().then(|| (self.finished_type(), 0)))
    }

    /// The results' tracks are the last, from this one on.
    pub(super) fn first_result(&self) -> usize {
        self.counter() + 1
    }

    /// A space with a track for each result.
    pub(super) fn space_with_results(&self) -> Space {
        Space::new(self.first_result() + self.results().count())
    }

    /// Adds the parameter through which the walk stores. `axes` are the plan's, padded.
    pub(super) fn pack_results<'s>(
        &self,
        packed: &mut Packer,
        space: &Space,
        axes: impl Iterator<Item = &'s Axis> + Clone,
    ) {
        let (first, tracks) = (self.first_result(), self.first_result()..space.used);
        let strides = |track: usize| axes.clone().map(move |axis| axis.strides[track]);
        if self.named_results().is_none() {
            return pack_array(
                packed,
                space.tracks[first].start,
                strides(first),
                self.finished_type(),
            );
        }
        packed.begin(8);
        tracks.clone().for_each(|track| packed.word(space.tracks[track].start));
        tracks.flat_map(strides).for_each(|stride| packed.index(stride));
    }
}

/// Where a launch puts its results.
#[derive(Clone, Copy)]
pub(super) enum Destination<'a> {
    /// Room for this many of the finished type at an address, which only the call knows of.
    Scratch(u64, usize),
    /// One array for each result. It has the kept axes, and may have the others.
    Arrays(&'a [RawArray]),
}

impl<'a> Destination<'a> {
    pub fn arrays(self) -> &'a [RawArray] {
        match self {
            Self::Arrays(arrays) => arrays,
            Self::Scratch(..) => &[],
        }
    }

    /// Fills in the results' tracks. Arrays need a space that has not been rearranged.
    pub fn describe(self, kernel: Kernel, space: &mut Space) {
        for (number, (element, offset)) in kernel.results().enumerate() {
            let track = kernel.first_result() + number;
            let start = match self {
                Self::Scratch(address, _) => address + offset as u64,
                Self::Arrays(arrays) => arrays[number].address(),
            };
            space.tracks[track] = Track { usage: Usage::Written, size: element.size, start };
            let Some(RawArray { layout, .. }) = self.arrays().get(number) else { continue };
            let (rank, own) = (space.rank, layout.shape().len());
            let axes = space.axes[..rank].iter_mut().filter(|axis| own == rank || !axis.reduced);
            for (axis, number) in axes.zip((0..own).rev()) {
                axis.strides[track] = layout.broadcast_stride(number, own);
            }
        }
    }

    /// The memory that the kernel may write.
    pub fn operands(self, kernel: Kernel) -> Vec<Operand> {
        let of_array = |array: &RawArray| Operand {
            bytes: array.bytes(),
            ..scratch("result", 0, 0, array.element.size)
        };
        match self {
            Self::Arrays(arrays) => arrays.iter().map(of_array).collect(),
            Self::Scratch(address, count) => {
                vec![scratch("result", address, count, kernel.finished_type().size)]
            }
        }
    }
}
