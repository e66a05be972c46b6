//! The index space of a call: its axes, and each operand's strides along them.

use super::{Access, Variant, pack_width};
use crate::layout::{MAX_RANK, sort_axes};

/// The most parameters and outputs that a kernel can have.
pub(crate) const MAX_PARAMETERS: usize = 24;
/// The parameters, then `i`, then a reduction's result or the coordinates.
pub(crate) const MAX_TRACKS: usize = MAX_PARAMETERS + 2;

/// What a kernel does with a track.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Nothing that depends on the place: a scalar, a whole array, or an unused `i`.
    #[default]
    Fixed,
    Read,
    Written,
    /// The snippet's `i`.
    Counter,
}

/// Something that moves as the kernel walks the space.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Track {
    pub usage: Usage,
    /// Bytes an element; 1 for the counter.
    pub size: usize,
    /// The address, or the count, at the first place.
    pub start: u64,
}

impl Track {
    pub fn is_memory(&self) -> bool {
        matches!(self.usage, Usage::Read | Usage::Written)
    }

    /// How many elements the start lies past a boundary of `width` elements. Packs of more than
    /// one element are made only where both the size and the width are powers of two.
    pub fn phase(&self, width: usize) -> usize {
        (self.start >> self.size.trailing_zeros()) as usize & (width - 1)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub extent: usize,
    pub reduced: bool,
    /// For each track, in elements.
    pub strides: [isize; MAX_TRACKS],
}

impl Axis {
    /// Orders axes from the one along which `track` moves least. One along which it stays is last.
    pub fn pace(&self, track: usize) -> usize {
        self.strides[track].unsigned_abs().wrapping_sub(1)
    }

    /// An axis that changes nothing.
    pub const UNIT: Self = Self { extent: 1, reduced: false, strides: [0; MAX_TRACKS] };
}

#[derive(Clone, Debug)]
pub(crate) struct Space {
    pub tracks: [Track; MAX_TRACKS],
    /// How many tracks are in use.
    pub used: usize,
    /// Fastest first.
    pub axes: [Axis; MAX_RANK],
    pub rank: usize,
}

impl Space {
    /// Indices run past the last element by less than this.
    const OVERSHOOT: usize = 1 << 22;

    /// A space of one element.
    pub fn new(used: usize) -> Self {
        Self { tracks: [Track::default(); MAX_TRACKS], used, axes: [Axis::UNIT; MAX_RANK], rank: 0 }
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes[..self.rank]
    }

    /// The axes as a kernel numbers them: the first `leading`, padded to `variant.leading_rank`
    /// with axes of length 1, and then the others, padded to `variant.rank`.
    pub fn padded(
        &self,
        leading: usize,
        variant: &Variant,
    ) -> impl Iterator<Item = &Axis> + Clone + use<'_> {
        let (room, (first, rest)) =
            (usize::from(variant.leading_rank), self.axes().split_at(leading));
        let axis = move |number: usize| {
            if number < room { first.get(number) } else { rest.get(number - room) }
        };
        (0..variant.rank.into()).map(move |number| axis(number).unwrap_or(&Axis::UNIT))
    }

    pub fn count(&self) -> usize {
        self.axes().iter().map(|axis| axis.extent).product()
    }

    /// The numbers of the tracks that are arrays.
    pub fn memory(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.used).filter(|&track| self.tracks[track].is_memory())
    }

    pub fn having(&self, usage: Usage) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.used).filter(move |&track| self.tracks[track].usage == usage)
    }

    /// Whether `track` moves along any of the axes that are reduced, or any of the others.
    pub fn moves_along(&self, track: usize, reduced: bool) -> bool {
        let mut axes = self.axes().iter().filter(|axis| axis.reduced == reduced);
        axes.any(|axis| axis.extent > 1 && axis.strides[track] != 0)
    }

    /// The track of this usage that covers the most memory, and the first of equals.
    pub fn largest(&self, usage: Usage) -> Option<usize> {
        self.having(usage).rev().max_by_key(|&track| {
            let moving = self.axes().iter().filter(|axis| axis.strides[track] != 0);
            moving.fold(self.tracks[track].size, |bytes, axis| bytes.saturating_mul(axis.extent))
        })
    }

    /// Orders and directs the axes as `lead` lies in memory, reduced ones first, and merges those
    /// that every track runs straight through.
    pub fn arrange(&mut self, lead: usize) {
        let (rank, used) = (self.rank, self.used);
        for axis in
            self.axes[..rank].iter_mut().filter(|axis| axis.strides[lead] < 0 && axis.extent > 0)
        {
            for (track, stride) in self.tracks[..used].iter_mut().zip(&mut axis.strides) {
                let reach = (axis.extent as isize - 1) * *stride * track.size as isize;
                track.start = track.start.wrapping_add_signed(reach as i64);
                *stride = -*stride;
            }
        }
        sort_axes(&mut self.axes[..rank], |axis| (!axis.reduced, axis.pace(lead)));

        self.rank = 0;
        for next in 0..rank {
            let axis = self.axes[next];
            let continues = |inner: &Axis| {
                let follows = |track: usize| {
                    inner.strides[track].checked_mul(inner.extent as isize)
                        == Some(axis.strides[track])
                };
                inner.reduced == axis.reduced && (0..used).all(follows)
            };
            match self.axes[..self.rank].last_mut() {
                _ if axis.extent == 1 => {}
                Some(inner) if continues(inner) => inner.extent *= axis.extent,
                _ => {
                    self.axes[self.rank] = axis;
                    self.rank += 1;
                }
            }
        }
    }

    /// Whether an index or an offset can exceed 32 bits.
    pub fn is_wide(&self) -> bool {
        let reach = |track: usize| {
            self.axes()
                .iter()
                .map(|axis| axis.extent.saturating_sub(1) * axis.strides[track].unsigned_abs())
                .sum()
        };
        let places = self.axes().iter().map(|axis| axis.extent.max(1)).product();
        (0..self.used).map(reach).fold(places, usize::max) > i32::MAX as usize - Self::OVERSHOOT
    }

    /// The elements in a pack, if the largest of these tracks is to move 16 bytes at once.
    pub fn widest_pack(&self, tracks: impl Iterator<Item = usize>) -> usize {
        tracks.map(|track| pack_width(self.tracks[track].size)).min().unwrap_or(1)
    }

    /// How `track` can be reached in packs of `width` along the axis numbered `along`, if the
    /// packs' boundaries lie `phase` elements before its start.
    pub fn access(&self, track: usize, along: usize, width: usize, phase: usize) -> Access {
        let others = self.axes().iter().enumerate().filter(|(axis, _)| *axis != along);
        let misaligned = others.fold(self.tracks[track].phase(width) ^ phase, |bits, (_, axis)| {
            bits | axis.strides[track] as usize
        });
        match self.axes().get(along).map_or(1, |axis| axis.strides[track]) {
            1 if misaligned & (width - 1) == 0 => Access::Packed,
            1 => Access::Shifted,
            0 => Access::Broadcast,
            _ => Access::Strided,
        }
    }

    /// The access along the first axis, if each run starts its packs where those of `guide` are aligned.
    pub fn peeled_access(&self, track: usize, guide: usize, width: usize) -> Access {
        let in_step =
            |axis: &Axis| (axis.strides[track] - axis.strides[guide]) as usize & (width - 1) == 0;
        let in_phase = self.tracks[track].phase(width) == self.tracks[guide].phase(width)
            && self.axes()[1..].iter().all(in_step);
        match self.access(track, 0, width, 0) {
            Access::Packed | Access::Shifted if in_phase => Access::Packed,
            Access::Packed => Access::Shifted,
            access => access,
        }
    }

    /// How far past a pack's boundary `guide` starts, and then how much further each axis takes it.
    pub fn phases<'s>(
        &self,
        guide: Option<usize>,
        width: u8,
        axes: impl Iterator<Item = &'s Axis>,
    ) -> impl Iterator<Item = usize> {
        let width = usize::from(width);
        let start = guide.map_or(0, |guide| self.tracks[guide].phase(width));
        let step =
            move |axis: &Axis| guide.map_or(0, |guide| axis.strides[guide] as usize & (width - 1));
        std::iter::once(start).chain(axes.map(step))
    }
}

#[cfg(test)]
impl Space {
    /// A space of `f32` arrays, each given by its first element and its strides. The last is written.
    pub fn of_floats(shape: &[usize], reduced: &[usize], arrays: &[(u64, &[isize])]) -> Self {
        let mut space = Space::new(arrays.len());
        space.rank = shape.len();
        for (track, (first, strides)) in arrays.iter().enumerate() {
            let usage = if track + 1 == arrays.len() { Usage::Written } else { Usage::Read };
            space.tracks[track] = Track { usage, size: 4, start: (1 << 40) + 4 * first };
            for (axis, number) in space.axes.iter_mut().zip((0..shape.len()).rev()) {
                (axis.extent, axis.reduced, axis.strides[track]) =
                    (shape[number], reduced.contains(&number), strides[number]);
            }
        }
        space
    }
}
