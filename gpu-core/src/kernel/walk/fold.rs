//! The expressions of a reduction or a scan, and the source that holds them.

use super::{Declared, Variant, parameter_list};
use crate::compile::tokens::flat_tokens;
use crate::compile::{Program, Snippet};
use crate::device::Device;
use crate::element::{Described, ElementType, Field, Kind};
use crate::error::Result;
use crate::kernel::definition::{Compiled, Kernel, Role};
use crate::kernel::source::Source;

/// What every walk that combines states includes first.
pub(crate) const FOLD_HEADER: &str = include_str!("../source/words.cuh");

/// The expressions of a reduction or a scan.
pub struct Fold {
    /// The C type of the state, if it is a preamble's and not a Rust type.
    pub state: Option<Snippet>,
    /// From the parameters to a state.
    pub map: Snippet,
    /// From the states `a` and `b` to a state.
    pub reduce: Snippet,
    /// The state of no elements.
    pub identity: Snippet,
    /// From the state `a` to the result.
    pub finish: Option<Snippet>,
    /// Whether the results have names. They are then the fields of the kernel's result, and `finish`
    /// has statements that assign them.
    pub names_results: bool,
}

impl Fold {
    /// The state's type, unless it is a preamble's. Sums of 16-bit floats are kept in 32 bits.
    pub(crate) fn state_type(&self, kernel: Kernel) -> Option<&'static ElementType> {
        let widened = |result: &'static ElementType| {
            if result.kind == Kind::Float && result.size == 2 { f32::KS_TYPE } else { result }
        };
        let known = kernel.instance.state.or(kernel.instance.result.map(widened));
        known.filter(|_| self.state.is_none())
    }

    /// Loads a variant, and learns the size of the state, which for a preamble's type only the
    /// compiled code knows.
    pub(crate) fn load(
        &self,
        kernel: Kernel,
        device: &Device,
        variant: &Variant,
    ) -> Result<Compiled> {
        let compiled = Compiled::new(device.load(&kernel.program(variant))?, device);
        if let Some(state) = self.state_type(kernel) {
            return Ok(Compiled { state_bytes: state.size, ..compiled });
        }
        let (address, _) = compiled.function.global("ks_state_bytes")?;
        let mut bytes = [0; 4];
        // SAFETY: `push_fold` defines the variable as an `unsigned`.
        unsafe { device.backend().download(address, bytes.as_mut_ptr(), bytes.len()) }?;
        Ok(Compiled { state_bytes: u32::from_ne_bytes(bytes) as usize, ..compiled })
    }

    /// The whole source. `finish_parameters` declares what `finish` sees beside the state `a`.
    pub(crate) fn program(
        &self,
        kernel: Kernel,
        variant: &Variant,
        finish_parameters: &str,
    ) -> Program {
        let mut source = Source::walking(kernel, &self.snippets(), variant);
        let operands = source.operands(kernel, variant);
        let result = kernel.instance.result.unwrap_or(u8::KS_TYPE);
        source.push_fold(kernel, self, result, &operands, finish_parameters);
        let result = match result.kind {
            Kind::Struct(fields) if self.names_results => {
                format!("ks::Fields<ks_plan, ks_fold, {}>", fields.len())
            }
            _ => source.elements(result, "WRITE", variant.access[kernel.counter() + 1]),
        };
        let carriers = operands.iter().map(|operand| &*operand.carrier);
        source.push_entry(variant, "ks_fold", [&*result].into_iter().chain(carriers));
        source.program
    }

    fn snippets(&self) -> Vec<&Snippet> {
        [&self.map, &self.reduce, &self.identity]
            .into_iter()
            .chain(&self.state)
            .chain(&self.finish)
            .collect()
    }
}

impl Source {
    /// Defines `ks_fold`, which holds the state's type and a function for each expression.
    fn push_fold(
        &mut self,
        kernel: Kernel,
        fold: &Fold,
        result: &ElementType,
        operands: &[Declared],
        finish_parameters: &str,
    ) {
        let (state, finished) = (fold.state_type(kernel).map(|state| self.c_name(state)), result);
        let result = self.c_name(result);
        let program = &mut self.program;
        program.push("struct ks_fold {\ntypedef");
        match &fold.state {
            Some(name) => program.push_snippet(name),
            None => program.push(state.unwrap_or(result)),
        }
        program.push(format_args!("ks_state;\ntypedef {result} ks_result;"));
        for (name, parameters, expression) in [
            ("ks_map", &*parameter_list(operands), &fold.map),
            ("ks_reduce", "const ks_state a, const ks_state b", &fold.reduce),
            ("ks_identity", "", &fold.identity),
        ] {
            program.push(format_args!(
                "static KS_DEVICE ks_state {name}({parameters}) {{ return ks_state("
            ));
            push_expression(program, expression);
            program.push("); }");
        }
        self.push_finish(kernel, fold, finished, operands, finish_parameters);
        let program = &mut self.program;
        program.push("};");
        if fold.state.is_some() {
            program.push(
                "extern \"C\" { __device__ unsigned ks_state_bytes = sizeof(ks_fold::ks_state); }",
            );
        }
    }

    /// Defines `ks_finish`, which takes the walk's operands after `known`.
    fn push_finish(
        &mut self,
        kernel: Kernel,
        fold: &Fold,
        result: &ElementType,
        operands: &[Declared],
        known: &str,
    ) {
        let carriers = operands.iter().enumerate();
        let carriers: String =
            carriers.map(|(number, it)| format!(", const {}& ks_{number}", it.carrier)).collect();
        let program = &mut self.program;
        program.push(format_args!(
            "static KS_DEVICE ks_result ks_finish(const ks_state a, {known}{carriers}) {{ {{"
        ));
        for number in fold.seen_by_finish(kernel) {
            let value = match kernel.definition.parameters[number].role {
                Role::Value => format!("ks_{number}.data ? *ks_{number}.data : ks_{number}.scalar"),
                _ => format!("ks_{number}.value"),
            };
            program.push(format_args!("{} = {value};", operands[number].declaration));
        }
        let (Some(finish), Kind::Struct(fields), true) =
            (&fold.finish, &result.kind, fold.names_results)
        else {
            program.push("return ks_result(");
            match &fold.finish {
                Some(finish) => push_expression(program, finish),
                None => program.push("a"),
            }
            return program.push("); } }");
        };
        program.push("ks_result ks_all = {};");
        for Field { name, .. } in *fields {
            program.push(format_args!("auto& {name} = ks_all.{name};"));
        }
        program.push("[&]() -> void {");
        program.push_snippet(finish);
        program.push("}(); return ks_all; } }");
        program.push(
            "template <class Visit> static KS_DEVICE void ks_each_field(const ks_result& all, Visit visit) {",
        );
        for (number, Field { name, .. }) in fields.iter().enumerate() {
            program.push(format_args!("visit({number}, all.{name});"));
        }
        program.push("}");
    }
}

/// Appends a field of a fold, or an error if it holds statements.
fn push_expression(program: &mut Program, snippet: &Snippet) {
    const ADVICE: &str = "this field is one expression, with no `;` and no `return`. Put statements in a \
        function of a `#[preamble]`, or in a lambda: `[&] { float d = x - y; return d * d; }()`";
    let mut depth = 0;
    let stray = flat_tokens(snippet.text).filter(|token| !token.is_in_directive).find(|token| {
        depth +=
            i32::from(matches!(token.text, "(" | "{")) - i32::from(matches!(token.text, ")" | "}"));
        depth == 0 && matches!(token.text, ";" | "return")
    });
    match stray {
        Some(token) => program.push_error(snippet, token.start, ADVICE),
        None => program.push_snippet(snippet),
    }
}
