//! The parameters that the `finish` of a reduction or a scan sees.

use super::Fold;
use crate::array::Argument;
use crate::compile::tokens::Code;
use crate::error::{Result, bail};
use crate::kernel::call::Call;
use crate::kernel::definition::{Kernel, Role};

impl Fold {
    /// The numbers of the parameters that `finish` names. The state `a`, the count `n` and what a
    /// preamble declares come before a parameter of the same name.
    pub(crate) fn seen_by_finish(&self, kernel: Kernel) -> impl Iterator<Item = usize> + use<> {
        let definition = kernel.definition;
        let seen = *definition.code.seen_by_finish.get_or_init(|| {
            let finish = Code::of(self.finish.iter().map(|finish| finish.text));
            let preambles = Code::of(definition.preambles.iter().map(|preamble| preamble.text));
            let is_seen = |name: &str| {
                !["a", "n"].contains(&name)
                    && finish.reads_outer_variable(name)
                    && !preambles.has_at_top_level(name)
            };
            let parameters = definition.parameters.iter().enumerate();
            parameters.map(|(number, it)| u32::from(is_seen(it.name)) << number).sum()
        });
        (0..definition.parameters.len()).filter(move |number| seen >> number & 1 == 1)
    }

    /// Fails if a parameter that `finish` sees has several values.
    pub(crate) fn check_finish(&self, call: &Call<'_>) -> Result<()> {
        for number in self.seen_by_finish(call.kernel) {
            let parameter = &call.kernel.definition.parameters[number];
            if let (Role::Value, Argument::Array(array)) = (parameter.role, call.arguments[number])
                && array.layout.count() != 1
            {
                bail!(
                    Argument,
                    "{}: `finish` uses `{}`, so it must be a scalar or have one element, but it is {:?}",
                    call.kernel.name(),
                    parameter.name,
                    array.layout.shape()
                );
            }
        }
        Ok(())
    }
}
