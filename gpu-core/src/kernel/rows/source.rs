//! The source of a `rowwise!` kernel.

use super::passes::{Passes, Rule, total_name};
use super::plan::{HELD, STEADY, has};
use super::uniform::is_uniform;
use super::{DENSE, Rowwise};
use crate::compile::Program;
use crate::kernel::definition::{Kernel, Role};
use crate::kernel::source::Source;
use crate::kernel::walk::{Declared, Variant};

pub(super) fn program(kernel: Kernel, rowwise: &Rowwise, variant: &Variant) -> Program {
    let body = &rowwise.body;
    let mut source = Source::walking(kernel, &[body], variant);
    let passes = match Passes::of(kernel, body) {
        Ok(passes) => passes,
        Err(mistake) => {
            source.program.push(format_args!("#error {}", mistake.message));
            return source.program;
        }
    };
    let operands = source.operands(kernel, variant);

    // A pass before the last works on copies of what the snippet writes.
    let parameters = kernel.definition.parameters;
    let by_value = operands.iter().enumerate().map(|(track, Declared { declaration, .. })| {
        match parameters.get(track).map(|parameter| parameter.role) {
            Some(Role::InPlace | Role::Output) => declaration.replacen('&', "", 1),
            _ => declaration.clone(),
        }
    });
    let by_value = by_value.collect::<Vec<_>>().join(", ");
    let program = &mut source.program;
    program.push("struct ks_pass_0 {\nstatic constexpr int ks_folds = 0;");
    for (number, fold) in passes.folds.iter().enumerate() {
        program.push(format_args!("KS_DEVICE auto ks_term({by_value}) const {{ {{"));
        program.push_edited(body, &passes.up_to(number));
        program.push(format_args!(";{} }} }}\n}};", "}".repeat(fold.blocks)));

        let (next, total) = (number + 1, total_name(number));
        let term = format!("ks::TermOf<ks_pass_{number}>");
        let rule = match fold.rule {
            Rule::Sum => format!("ks::RowSum<{term}, ks_plan::THREADS == 1>"),
            Rule::Min => format!("ks::RowExtreme<{term}, false>"),
            Rule::Max => format!("ks::RowExtreme<{term}, true>"),
            Rule::General => {
                program.push(format_args!(
                    "struct ks_rule_{number} {{\ntypedef {term} State;\ntypedef State Total;"
                ));
                let functions = ["identity()", "combine(const State a, const State b)"];
                for (function, argument) in functions.into_iter().zip(1..) {
                    program
                        .push(format_args!("static KS_DEVICE State {function} {{ return State("));
                    program.push_edited(body, &passes.argument(fold, argument));
                    program.push("); }");
                }
                program.push("};");
                format!("ks_rule_{number}")
            }
        };
        program.push(format_args!(
            "struct ks_pass_{next} : ks_pass_{number} {{\n\
             static constexpr int ks_folds = {next};\n\
             typedef ks_pass_{number} ks_before;\n\
             typedef {rule} ks_rule;\n\
             ks::KnownTotal<ks_rule> {total};\n\
             KS_DEVICE void ks_keep(ks_rule::Total total) {{ {total}.total = total; }}"
        ));
    }
    let updates = parameters.iter().any(|parameter| parameter.role == Role::InPlace);
    program.push(format_args!("static constexpr bool ks_updates = {updates};"));
    let last_pass = passes.last();
    let is_uniform = has_uniform_results(kernel, rowwise, variant, &last_pass);
    program.push(format_args!("static constexpr bool ks_is_uniform = {is_uniform};"));
    source.push_apply(kernel, &operands, ["", " const"], |program| {
        program.push_edited(body, &last_pass)
    });
    source.program.push("};");

    let carriers = operands.iter().enumerate().map(|(track, Declared { carrier, .. })| {
        let is_in = |set| has(set, track);
        match () {
            () if variant.walk == DENSE => carrier.clone(),
            () if is_in(rowwise.per_row) => format!("ks::PerRow<{carrier}>"),
            () if is_in(variant.constants[HELD]) => format!("ks::Held<{carrier}>"),
            () if is_in(variant.constants[STEADY]) => format!("ks::Steady<{carrier}>"),
            () => carrier.clone(),
        }
    });
    let (last, carriers) = (format!("ks_pass_{}", passes.folds.len()), Vec::from_iter(carriers));
    source.push_entry(variant, &last, carriers.iter().map(String::as_str));
    source.program
}

/// Whether the snippet does nothing but give each row results that all its elements agree on.
fn has_uniform_results(
    kernel: Kernel,
    rowwise: &Rowwise,
    variant: &Variant,
    last_pass: &str,
) -> bool {
    let (mut varying, mut results) = (vec!["i", "coordinate"], Vec::new());
    for (track, parameter) in kernel.definition.parameters.iter().enumerate() {
        match parameter.role {
            _ if rowwise.is_per_row(track) => results.push(parameter.name),
            Role::Value if has(variant.constants[STEADY], track) => {}
            Role::Value => varying.push(parameter.name),
            _ => return false,
        }
    }
    // A preamble's macros and functions could hide anything.
    kernel.definition.preambles.is_empty() && is_uniform(last_pass, varying, &results)
}
