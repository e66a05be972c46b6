//! The source of an `elementwise!` kernel.

use super::{DENSE, Elementwise, dense, windows};
use crate::compile::Program;
use crate::kernel::definition::{Kernel, Role};
use crate::kernel::source::Source;
use crate::kernel::walk::{Access, Declared, Variant};

pub(crate) fn program(kernel: Kernel, kind: &Elementwise, variant: &Variant) -> Program {
    let (body, is_dense) = (&kind.body, variant.walk == DENSE);
    let mut source = match is_dense {
        true => Source::new(kernel, &[body], DENSE.0.headers),
        false => Source::walking(kernel, &[body], variant),
    };
    let mut operands = source.operands(kernel, variant);
    if !kind.windows.is_empty() {
        declare_windows(&mut source, kernel, kind, variant, &mut operands);
    }
    source.program.push("struct ks_body {");
    source.push_apply(kernel, &operands, ["static ", ""], |program| program.push_snippet(body));
    source.program.push("};");
    if is_dense {
        dense::push_entry(&mut source, kernel, variant);
    } else {
        source.push_entry(variant, "ks_body", operands.iter().map(|operand| &*operand.carrier));
    }
    source.program
}

/// Declares the windows anew, and the whole arrays that are read beside them.
fn declare_windows(
    source: &mut Source,
    kernel: Kernel,
    kind: &Elementwise,
    variant: &Variant,
    operands: &mut [Declared],
) {
    let (parameters, is_held) =
        (kernel.definition.parameters, windows::are_held(kernel, kind.windows));
    if parameters.iter().any(|parameter| parameter.role == Role::Whole) {
        source.program.push(include_str!("late_whole.cuh"));
    }
    for (track, (parameter, element)) in
        parameters.iter().zip(kernel.instance.parameters).enumerate()
    {
        let (name, c_type, access) =
            (parameter.name, source.c_name(element), variant.access[track]);
        if let Some(window) = kind.windows.iter().find(|window| window.parameter == track) {
            let (access, edge) = (format!("{access:?}").to_uppercase(), window.edge);
            let radii: String = window.radii(kernel).map(|radius| format!(", {radius}")).collect();
            let carrier = format!(
                "ks::Window<ks_plan, {c_type}, ks::{access}, ks::Edge::{edge:?}, {is_held}{radii}>"
            );
            operands[track] =
                Declared { declaration: format!("const {carrier}::Neighbours {name}"), carrier };
        } else if parameter.role == Role::Whole {
            let options = format!("<const {c_type}, {}>", access == Access::Packed);
            let declaration = format!("const ks::LateWhole{options}& {name}");
            operands[track] = Declared { declaration, carrier: format!("ks::Late{options}") };
        }
    }
}
