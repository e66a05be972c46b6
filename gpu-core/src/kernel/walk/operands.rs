//! Each parameter as a track of the plan, and as the bytes of its type in `operand.cuh`.

use super::{Access, Axis, Space, Track, Usage, Variant};
use crate::array::{Argument, RawArray};
use crate::compile::Snippet;
use crate::compile::tokens::mentions;
use crate::device::Launch;
use crate::element::ElementType;
use crate::error::{Result, bail};
use crate::kernel::call::{Call, Packer};
use crate::kernel::definition::{Kernel, Role};
use crate::layout::{Dimensions, MAX_RANK};

impl Kernel {
    pub(crate) fn has_parameter(&self, name: &str) -> bool {
        self.definition.parameters.iter().any(|parameter| parameter.name == name)
    }

    /// Whether the snippet may use `i`. If not, the plan is free of the logical order.
    pub(crate) fn counts(&self) -> bool {
        let definition = self.definition;
        *definition.code.counts.get_or_init(|| {
            let headers = definition.headers.iter().map(|header| &header.content);
            let in_macro = |preamble: &Snippet| {
                mentions(preamble.text, "define") && mentions(preamble.text, "i")
            };
            !self.has_parameter("i")
                && (self.kind().element_code().is_some_and(|code| mentions(code.text, "i"))
                    || definition.preambles.iter().chain(headers).any(in_macro))
        })
    }

    /// The number of the track of `i`.
    pub(crate) fn counter(&self) -> usize {
        self.definition.parameters.len()
    }

    /// The space of a call on long, contiguous arrays, with `extra` tracks after the counter.
    pub(crate) fn usual_space(&self, reduced: bool, extra: usize) -> Space {
        let mut space = Space::new(self.counter() + 1 + extra);
        space.rank = 1;
        space.axes[0] = Axis { extent: 1 << 20, reduced, ..Axis::UNIT };
        for (track, (parameter, element)) in
            self.definition.parameters.iter().zip(self.instance.parameters).enumerate()
        {
            space.tracks[track] =
                Track { usage: usage(parameter.role), size: element.size, start: 0 };
            space.axes[0].strides[track] = isize::from(space.tracks[track].is_memory());
        }
        space
    }
}

pub(super) fn usage(role: Role) -> Usage {
    match role {
        Role::Value => Usage::Read,
        Role::InPlace | Role::Output => Usage::Written,
        Role::Whole | Role::WholeMut => Usage::Fixed,
    }
}

impl Call<'_> {
    /// Fills in a new space. `i` counts along the axes for which `counted` holds.
    pub fn describe(
        &self,
        space: &mut Space,
        shape: &Dimensions,
        outputs: &[RawArray],
        counted: impl Fn(usize) -> bool,
    ) {
        let rank = shape.len();
        space.rank = rank;
        let arrays = self.arguments.iter().map(Argument::array).chain(outputs.iter().map(Some));
        for (track, (parameter, array)) in
            self.kernel.definition.parameters.iter().zip(arrays).enumerate()
        {
            let Some(array) = array.filter(|_| usage(parameter.role) != Usage::Fixed) else {
                continue;
            };
            space.tracks[track] = Track {
                usage: usage(parameter.role),
                size: array.element.size,
                start: array.address(),
            };
            for axis in 0..rank {
                space.axes[rank - 1 - axis].strides[track] =
                    array.layout.broadcast_stride(axis, rank);
            }
        }
        let (counter, mut stride) = (self.kernel.counter(), isize::from(self.kernel.counts()));
        space.tracks[counter] = Track { usage: Usage::Counter, size: 1, start: 0 };
        for (axis, number) in space.axes.iter_mut().zip((0..rank).rev()) {
            axis.extent = shape[number];
            if counted(number) {
                axis.strides[counter] = stride;
                stride *= axis.extent.max(1) as isize;
            }
        }
        if self.kernel.locates() {
            self.describe_coordinates(space);
        }
    }

    /// Marks the whole arrays that one stride cannot step through.
    pub fn note_whole_arrays(&self, variant: &mut Variant) {
        for (track, (parameter, argument)) in
            self.kernel.definition.parameters.iter().zip(self.arguments).enumerate()
        {
            if usage(parameter.role) == Usage::Fixed
                && argument.array().is_some_and(|array| array.layout.linear_stride().is_none())
            {
                variant.access[track] = Access::Strided;
            }
        }
    }

    /// Adds the parameters that `Source::operands` declares. `axes` are the plan's, padded.
    pub fn pack_operands<'s>(
        &self,
        packed: &mut Packer,
        space: &Space,
        axes: impl Iterator<Item = &'s Axis> + Clone,
        count: usize,
    ) -> Result<()> {
        let kernel = self.kernel;
        for (track, (parameter, element)) in
            kernel.definition.parameters.iter().zip(kernel.instance.parameters).enumerate()
        {
            let strides = axes.clone().map(|axis| axis.strides[track]);
            match (usage(parameter.role), self.arguments.get(track)) {
                (Usage::Fixed, Some(Argument::Array(array))) => {
                    pack_whole(
                        packed,
                        array,
                        [self.address(track, array)?, self.index_alarm(track)?],
                    );
                }
                // A `ks::Window`.
                _ if kernel.kind().has_window(track) => {
                    packed.begin(8);
                    packed.word(space.tracks[track].start);
                    packed.word(self.index_alarm(track)?);
                    strides.for_each(|stride| packed.index(stride));
                    packed.indices(axes.clone().map(|axis| axis.extent));
                }
                // SAFETY: a scalar argument points to a value of its parameter's type.
                (_, Some(&Argument::Scalar(value, _))) => unsafe {
                    pack_elements(packed, 0, strides, value, element)
                },
                // SAFETY: the parameter's type is that of the handle.
                (_, Some(Argument::Texture(texture))) => unsafe {
                    pack_elements(packed, 0, strides, (&raw const texture.handle).cast(), element)
                },
                _ => pack_array(packed, space.tracks[track].start, strides, element),
            }
        }
        if kernel.counts() {
            packed.begin(8);
            packed.index(space.tracks[kernel.counter()].start as isize);
            axes.for_each(|axis| packed.index(axis.strides[kernel.counter()]));
        }
        if !kernel.has_parameter("n") {
            packed.begin(8);
            packed.word(count as u64);
        }
        Ok(())
    }

    /// Whether [`Self::repack_operands`] can make what was packed for this call serve a like one.
    pub fn can_repack(&self, space: &Space, outputs: &[RawArray]) -> bool {
        let arrays = self.arguments.iter().map(Argument::array).chain(outputs.iter().map(Some));
        let is_plain = |(track, array): (usize, Option<&RawArray>)| {
            !self.kernel.kind().has_window(track)
                && array.is_none_or(|it| {
                    space.tracks[track].is_memory() && space.tracks[track].start == it.address()
                })
        };
        !self.kernel.locates() && arrays.enumerate().all(is_plain)
    }

    /// Puts this call's addresses and values in the operands, which follow one other parameter and
    /// have `rank` strides each.
    #[inline]
    pub fn repack_operands(&self, packed: &mut Packer, rank: usize, outputs: &[RawArray]) {
        let arguments = self.arguments.iter().copied().chain(outputs.iter().map(Argument::Array));
        for (track, (argument, element)) in
            arguments.zip(self.kernel.instance.parameters).enumerate()
        {
            let value = match argument {
                Argument::Array(array) => {
                    packed.rewrite(1 + track, [0, 0], |it| it.word(array.address()));
                    continue;
                }
                Argument::Scalar(value, _) => value,
                Argument::Texture(texture) => (&raw const texture.handle).cast(),
            };
            // SAFETY: it points to a value of its parameter's type.
            packed.rewrite(1 + track, [1, rank], |it| unsafe {
                it.field(value, element.size, element.align)
            });
        }
    }

    /// A launch of `blocks` blocks of the size that the variant is compiled for.
    pub fn grid(&self, blocks: usize, variant: &Variant) -> Result<Launch> {
        let Ok(blocks) = i32::try_from(blocks) else {
            bail!(
                Launch,
                "{}: the arguments broadcast to more elements than one launch can cover",
                self.kernel.name()
            );
        };
        Ok(Launch::new(blocks as u32, u32::from(variant.threads)))
    }
}

/// Adds a `ks::Elements` for an array.
pub(crate) fn pack_array(
    packed: &mut Packer,
    address: u64,
    strides: impl Iterator<Item = isize>,
    element: &ElementType,
) {
    // SAFETY: null is allowed.
    unsafe { pack_elements(packed, address, strides, std::ptr::null(), element) }
}

/// Adds a `ks::Elements`.
///
/// # Safety
/// `scalar` must be null or point to a value of `element`.
unsafe fn pack_elements(
    packed: &mut Packer,
    address: u64,
    strides: impl Iterator<Item = isize>,
    scalar: *const u8,
    element: &ElementType,
) {
    packed.begin(element.align);
    packed.word(address);
    strides.for_each(|stride| packed.index(stride));
    // SAFETY: the caller's promise.
    unsafe { packed.field(scalar, element.size, element.align) };
}

/// Adds a `ks::Whole`.
fn pack_whole(packed: &mut Packer, array: &RawArray, [address, alarm]: [u64; 2]) {
    let layout = &array.layout;
    let step = layout.linear_stride().unwrap_or(0);
    packed.begin(8);
    for word in [address, alarm, layout.count() as u64, layout.shape().len() as u64, step as u64] {
        packed.word(word);
    }
    (0..MAX_RANK)
        .for_each(|axis| packed.word(layout.shape().get(axis).map_or(1, |&extent| extent as u64)));
    (0..MAX_RANK).for_each(|axis| {
        packed.word(layout.strides().get(axis).map_or(0, |&stride| stride as u64))
    });
}
