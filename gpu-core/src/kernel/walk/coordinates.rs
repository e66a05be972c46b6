//! The host's side of the snippet's `coordinate(axis)`.

use super::{Axis, Space, Track, Usage};
use crate::compile::tokens::Code;
use crate::error::Result;
use crate::kernel::call::{Call, Packer};
use crate::kernel::definition::Kernel;
use crate::layout::{Dimensions, MAX_RANK};

pub(crate) const COORDINATE: &str = "coordinate";

impl Kernel {
    /// Whether the snippet calls `coordinate`, and the user has given the name no other meaning.
    pub(crate) fn locates(&self) -> bool {
        let definition = self.definition;
        *definition.code.locates.get_or_init(|| {
            let headers = definition.headers.iter().map(|header| &header.content);
            let declared = Code::of(definition.preambles.iter().chain(headers).map(|it| it.text));
            let body = Code::of(self.kind().element_code().map(|code| code.text));
            let is_generic = self.instance.generics.iter().any(|it| it.name() == COORDINATE);
            self.kind().has_coordinates()
                && body.calls(COORDINATE)
                && !(self.has_parameter(COORDINATE) || is_generic)
                && !(declared.uses(COORDINATE) || body.declares_function(COORDINATE))
        })
    }

    /// A space with no axes yet, for a kind that has coordinates. They follow the counter.
    pub(crate) fn new_space(&self) -> Space {
        Space::new(self.counter() + 1 + usize::from(self.locates()))
    }
}

impl Call<'_> {
    pub(super) fn describe_coordinates(&self, space: &mut Space) {
        let (track, mut stride) = (self.kernel.counter() + 1, 1);
        space.tracks[track] = Track { usage: Usage::Counter, size: 1, start: 0 };
        for axis in &mut space.axes[..space.rank] {
            axis.strides[track] = stride;
            stride *= axis.extent as isize;
        }
    }

    /// Adds a `ks::Coordinates`, if the snippet has one. It is the last parameter.
    pub fn pack_coordinates<'s>(
        &self,
        packed: &mut Packer,
        space: &Space,
        axes: impl Iterator<Item = &'s Axis>,
        shape: &Dimensions,
    ) -> Result<()> {
        if !self.kernel.locates() {
            return Ok(());
        }
        let track = self.kernel.counter() + 1;
        packed.begin(8);
        packed.word(self.coordinate_alarm()?);
        (0..MAX_RANK).for_each(|axis| packed.divisor(shape.get(axis).copied().unwrap_or(1)));
        (0..MAX_RANK).for_each(|axis| packed.divisor(shape.iter().skip(axis + 1).product()));
        packed.indices([shape.len(), space.tracks[track].start as usize]);
        axes.for_each(|axis| packed.index(axis.strides[track]));
        Ok(())
    }
}
