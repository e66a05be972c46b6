//! The alarms that a call may raise, and the arrays whose old index errors it does away with.

use super::{Call, arrays, buffers, scratch};
use crate::array::RawArray;
use crate::compile::tokens::Code;
use crate::device::{Alarms, Buffer, Cause, Operand};
use crate::error::Result;
use crate::kernel::definition::{Kernel, Parameter, Role};

/// Which alarm of a call is meant, by the position of its parameter.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// That for an index out of range.
    Index(usize),
    /// That which the argument stands for.
    Argument(usize),
    /// That for an axis which `coordinate` lacks.
    Coordinate,
}

impl Call<'_> {
    /// Where the kernel reports an index that is out of range for the parameter at `position`.
    pub fn index_alarm(&self, position: usize) -> Result<u64> {
        self.alarm(Owner::Index(position))
    }

    /// Where the kernel reports an axis that `coordinate` lacks.
    pub fn coordinate_alarm(&self) -> Result<u64> {
        self.alarm(Owner::Coordinate)
    }

    /// What the kernel gets for the argument at `position`, which it indexes by itself.
    #[inline]
    pub fn address(&self, position: usize, array: &RawArray) -> Result<u64> {
        if array.buffer.alarm_message().is_none() {
            return Ok(array.address());
        }
        Ok(self.alarm(Owner::Argument(position))? + (array.address() - array.buffer.address()))
    }

    /// Ends a call whose result goes to the host, once its work has ended.
    pub fn report(&self) -> Result<()> {
        self.taint.take().report(buffers(self.kernel, self.arguments).map(|(_, buffer)| buffer))
    }

    fn causes(&self) -> impl Iterator<Item = (Owner, Cause)> + Clone {
        let (kernel, checks_indices) = (self.kernel.name(), !self.kernel.is_raw());
        let all = self.kernel.definition.parameters.iter().zip(self.arguments).enumerate();
        let coordinate =
            self.kernel.locates().then_some((Owner::Coordinate, Cause::Coordinate { kernel }));
        let kind = self.kernel.kind();
        let own = all.flat_map(move |(position, (parameter, argument))| {
            let is_indexed =
                matches!(parameter.role, Role::Whole | Role::WholeMut) || kind.has_window(position);
            let index = (is_indexed && checks_indices).then_some((
                Owner::Index(position),
                Cause::Index { kernel, parameter: parameter.name },
            ));
            let message = argument.buffer().and_then(Buffer::alarm_message);
            index
                .into_iter()
                .chain(message.map(|it| (Owner::Argument(position), Cause::Message(it))))
        });
        own.chain(coordinate)
    }

    fn alarm(&self, owner: Owner) -> Result<u64> {
        let Some(number) = self.causes().position(|(other, _)| other == owner) else {
            unreachable!("`causes` lists every parameter that is indexed")
        };
        let alarms = match self.alarms.get() {
            Some(alarms) => alarms,
            None => {
                let alarms = Alarms::new(self.device, self.causes().map(|(_, cause)| cause));
                let alarms = alarms.map_err(|error| error.during(self.kernel.name()))?;
                self.alarms.get_or_init(|| alarms)
            }
        };
        Ok(alarms.address(number))
    }

    /// The alarms, as memory that the kernel may write.
    pub(super) fn alarm_operand(&self) -> Option<Operand> {
        let alarms = self.alarms.get()?;
        Some(scratch("alarm", alarms.address(0), alarms.count() * Alarms::WORDS, size_of::<u64>()))
    }

    /// Whether a launch overwrites all of `buffer`, and reads none of it.
    pub(super) fn replaces(&self, buffer: &Buffer, outputs: &[RawArray]) -> bool {
        let fills =
            |array: &RawArray| array.buffer.identity() == buffer.identity() && array.is_whole();
        let is_assigned = |(parameter, array): (&Parameter, &RawArray)| {
            fills(array) && (parameter.role == Role::Output || self.kernel.only_assigns(parameter))
        };
        outputs.iter().any(fills) || arrays(self.kernel, self.arguments).any(is_assigned)
    }
}

impl Kernel {
    /// Whether this is a `&mut T` that the snippet is sure to assign before it reads it.
    fn only_assigns(&self, parameter: &Parameter) -> bool {
        let definition = self.definition;
        let names = definition.code.assigned.get_or_init(|| {
            let code = Code::of(self.kind().element_code().map(|code| code.text));
            let in_place = definition.parameters.iter().filter(|it| it.role == Role::InPlace);
            in_place.map(|it| it.name).filter(|name| code.assigns_first(name)).collect()
        });
        names.contains(&parameter.name)
    }
}
