//! Declares each parameter of a kernel that the library walks, as a type of `operand.cuh`.

use super::operands::usage;
use super::{Access, COORDINATE, Usage, Variant};
use crate::compile::{Program, Snippet};
use crate::element::ElementType;
use crate::kernel::definition::{Kernel, Parameter, Role};
use crate::kernel::source::Source;

/// A parameter as the snippet's function declares it, and the type that brings it there.
pub(crate) struct Declared {
    pub declaration: String,
    pub carrier: String,
}

impl Source {
    /// Starts the source of a kernel that the library walks.
    pub fn walking(kernel: Kernel, snippets: &[&Snippet], variant: &Variant) -> Self {
        let whole = kernel
            .definition
            .parameters
            .iter()
            .any(|parameter| usage(parameter.role) == Usage::Fixed);
        let named = variant.walk.0.constants.iter().zip(variant.constants);
        let own: String = named.map(|(name, value)| format!(", {name} = {value}")).collect();
        // Of the parameters that give the shape, one at least is an array.
        let shaping = kernel
            .definition
            .parameters
            .iter()
            .filter(|parameter| matches!(parameter.role, Role::Value | Role::InPlace));
        let scalars = shaping.count() > 1 || whole;
        let Variant { rank, leading_rank, pack_axis, threads, width, unroll, .. } = variant;
        let plan = format!(
            "struct ks_plan {{\n    typedef {} Index;\n    \
             static constexpr int RANK = {rank}, LEADING = {leading_rank}, PACK_AXIS = {pack_axis};\n    \
             static constexpr bool SCALARS = {scalars};\n    \
             static constexpr int THREADS = {threads}, WIDTH = {width}, UNROLL = {unroll}{own};\n}};\n",
            if variant.wide { "long long" } else { "int" },
        );
        let mut all = vec![include_str!("operand.cuh")];
        all.extend(whole.then_some(include_str!("whole.cuh")));
        all.extend(kernel.locates().then_some(include_str!("coordinates.cuh")));
        all.extend(variant.walk.0.headers);
        all.push(&plan);
        Self::new(kernel, snippets, &all)
    }

    /// The parameters, then `i`, `n` and `coordinate` unless their names are taken.
    pub fn operands(&self, kernel: Kernel, variant: &Variant) -> Vec<Declared> {
        let parameters =
            kernel.definition.parameters.iter().zip(kernel.instance.parameters).zip(variant.access);
        let declare = |((parameter, element), access): ((&Parameter, &&ElementType), Access)| {
            let (name, c_type) = (parameter.name, self.c_name(element));
            let whole =
                |constness| format!("ks::Whole<{constness}{c_type}, {}>", access == Access::Packed);
            let (seen, carrier) = match parameter.role {
                Role::Value => (format!("const {c_type}"), self.elements(element, "READ", access)),
                Role::InPlace => (format!("{c_type}&"), self.elements(element, "UPDATE", access)),
                Role::Output => (format!("{c_type}&"), self.elements(element, "WRITE", access)),
                Role::Whole => (
                    format!("const {}&", whole("const ")),
                    format!("ks::Uniform<{}>", whole("const ")),
                ),
                Role::WholeMut => {
                    (format!("const {}&", whole("")), format!("ks::Uniform<{}>", whole("")))
                }
            };
            Declared { declaration: format!("{seen} {name}"), carrier }
        };
        let implicit = |name: &str, carrier: &str| Declared {
            declaration: format!("const long long {name}"),
            carrier: carrier.into(),
        };
        let counter = kernel.counts().then(|| implicit("i", "ks::Counter<ks_plan>"));
        let count = (!kernel.has_parameter("n")).then(|| implicit("n", "ks::Uniform<long long>"));
        let coordinates = kernel.locates().then(|| Declared {
            declaration: format!("const ks::Coordinates<ks_plan>::Coordinate {COORDINATE}"),
            carrier: "ks::Coordinates<ks_plan>".into(),
        });
        parameters.map(declare).chain(counter).chain(count).chain(coordinates).collect()
    }

    /// Defines `ks_apply`, which runs the statements that `push_body` writes for one element.
    /// `qualifiers` stand before and after its signature.
    pub fn push_apply(
        &mut self,
        kernel: Kernel,
        operands: &[Declared],
        [before, after]: [&str; 2],
        push_body: impl FnOnce(&mut Program),
    ) {
        // Results are declared again in the snippet's own scope, where `float y = …` is then an
        // error and not a new variable that nothing reads.
        let (mut outer, mut inner) = (String::new(), String::new());
        for Parameter { name, role } in kernel.definition.parameters {
            if matches!(role, Role::InPlace | Role::Output) {
                outer += &format!(" auto& ks_result_{name} = {name};");
                inner += &format!(" auto& {name} = ks_result_{name};");
            }
        }
        // The loop gives `continue` its meaning.
        self.program.push(format_args!(
            "{before}KS_DEVICE void ks_apply({}){after} {{{outer} do {{{inner}",
            parameter_list(operands)
        ));
        push_body(&mut self.program);
        self.program.push("; } while (false); }");
    }

    /// The type `ks::Elements` for one operand.
    pub fn elements(&self, element: &ElementType, role: &str, access: Access) -> String {
        format!(
            "ks::Elements<ks_plan, {}, ks::{role}, ks::{}>",
            self.c_name(element),
            format!("{access:?}").to_uppercase()
        )
    }

    /// Ends the source with the `__global__` function, which hands `carriers` to the walk.
    pub fn push_entry<'c>(
        &mut self,
        variant: &Variant,
        snippets: &str,
        carriers: impl Iterator<Item = &'c str>,
    ) {
        let mut parameters = vec![format!("const ks::{}<ks_plan> ks_walk", variant.walk.0.name)];
        let mut names = Vec::new();
        for (number, carrier) in carriers.enumerate() {
            parameters.push(format!("const {carrier} ks_{number}"));
            names.push(format!("ks_{number}"));
        }
        let bounds = match variant.resident_blocks {
            0 => variant.threads.to_string(),
            blocks => format!("{}, {blocks}", variant.threads),
        };
        let entry = format!(
            "extern \"C\" __global__ void __launch_bounds__({bounds}) {}(\n    {}) {{\n    ks::await_earlier_work();\n    ks_walk.walk<{snippets}>({});\n}}",
            self.program.entry,
            parameters.join(",\n    "),
            names.join(", "),
        );
        self.program.push(entry);
        self.program.awaits = true;
    }
}

/// The parameter list of the function that holds a snippet.
pub(crate) fn parameter_list(operands: &[Declared]) -> String {
    operands.iter().map(|operand| &*operand.declaration).collect::<Vec<_>>().join(", ")
}
