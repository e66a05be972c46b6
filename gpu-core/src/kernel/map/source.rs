//! The source of an `elementwise!` kernel.

use super::{DENSE, dense};
use crate::compile::{Program, Snippet};
use crate::kernel::definition::{Kernel, Parameter, Role};
use crate::kernel::source::Source;
use crate::kernel::walk::{Variant, parameter_list};

pub(crate) fn program(kernel: Kernel, body: &Snippet, variant: &Variant) -> Program {
    let is_dense = variant.walk == DENSE;
    let mut source = match is_dense {
        true => Source::new(kernel, &[body], DENSE.0.headers),
        false => Source::walking(kernel, &[body], variant),
    };
    let operands = source.operands(kernel, variant);

    // Results are declared again in the snippet's own scope, where `float y = …` is then an error
    // and not a new variable that nothing reads.
    let (mut outer, mut inner) = (String::new(), String::new());
    for Parameter { name, role } in kernel.definition.parameters {
        if matches!(role, Role::InPlace | Role::Output) {
            outer += &format!(" auto& ks_result_{name} = {name};");
            inner += &format!(" auto& {name} = ks_result_{name};");
        }
    }
    // The loop gives `continue` its meaning.
    source.program.push(format_args!(
        "struct ks_body {{\nstatic KS_DEVICE void ks_apply({}) {{{outer} do {{{inner}",
        parameter_list(&operands)
    ));
    source.program.push_snippet(body);
    source.program.push("; } while (false); }\n};");
    if is_dense {
        dense::push_entry(&mut source, kernel, variant);
    } else {
        source.push_entry(variant, "ks_body", operands.iter().map(|operand| &*operand.carrier));
    }
    source.program
}
