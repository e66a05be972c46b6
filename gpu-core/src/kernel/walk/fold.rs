//! The expressions of a reduction or a scan, and the source that holds them.

use super::{Declared, Variant, parameter_list};
use crate::compile::{Program, Snippet};
use crate::device::Device;
use crate::element::{Described, ElementType, Kind};
use crate::error::Result;
use crate::kernel::definition::{Compiled, Kernel};
use crate::kernel::source::Source;

/// What every walk that combines states includes first.
pub(crate) const FOLD_HEADER: &str = include_str!("fold.cuh");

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
        let result = source.elements(result, "WRITE", variant.access[kernel.counter() + 1]);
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
        let (state, result) =
            (fold.state_type(kernel).map(|state| self.c_name(state)), self.c_name(result));
        let program = &mut self.program;
        program.push("struct ks_fold {\ntypedef");
        match &fold.state {
            Some(name) => program.push_snippet(name),
            None => program.push(state.unwrap_or(result)),
        }
        program.push(format_args!("ks_state;\ntypedef {result} ks_result;"));
        let mut function =
            |kind: &str, name: &str, parameters: &str, expression: Option<&Snippet>| {
                program.push(format_args!(
                    "static KS_DEVICE {kind} {name}({parameters}) {{ return {kind}("
                ));
                match expression {
                    Some(expression) => program.push_snippet(expression),
                    None => program.push("a"),
                }
                program.push("); }");
            };
        function("ks_state", "ks_map", &parameter_list(operands), Some(&fold.map));
        function("ks_state", "ks_reduce", "const ks_state a, const ks_state b", Some(&fold.reduce));
        function("ks_state", "ks_identity", "", Some(&fold.identity));
        let known = format!("const ks_state a, {finish_parameters}");
        function("ks_result", "ks_finish", &known, fold.finish.as_ref());
        program.push("};");
        if fold.state.is_some() {
            program.push(
                "extern \"C\" { __device__ unsigned ks_state_bytes = sizeof(ks_fold::ks_state); }",
            );
        }
    }
}
