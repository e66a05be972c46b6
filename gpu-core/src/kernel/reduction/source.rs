//! The source of a `reduction!` kernel.

use crate::compile::{Program, Snippet};
use crate::device::{Device, Function};
use crate::element::{Described, ElementType, Kind};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::kernel::definition::{Fold, Form};
use crate::kernel::plan::{Variant, Walk};
use crate::kernel::source::Source;
use crate::kernel::walk::{Declared, parameter_list};

/// The state's type, unless it is a preamble's. Sums of 16-bit floats are kept in 32 bits.
pub(in crate::kernel) fn state_type(kernel: Kernel, fold: &Fold) -> Option<&'static ElementType> {
    let widened = |result: &'static ElementType| {
        if result.kind == Kind::Float && result.size == 2 { f32::KS_TYPE } else { result }
    };
    kernel.instance.state.or(kernel.instance.result.map(widened)).filter(|_| fold.state.is_none())
}

/// The size of the state, which for a preamble's type only the compiled code knows.
pub(in crate::kernel) fn state_bytes(
    kernel: Kernel,
    device: &Device,
    function: &dyn Function,
) -> Result<usize> {
    let (Form::Reduction(fold) | Form::Scan(fold)) = &kernel.definition.form else { return Ok(0) };
    if let Some(state) = state_type(kernel, fold) {
        return Ok(state.size);
    }
    let (address, _) = function.global("ks_state_bytes")?;
    let mut bytes = [0; 4];
    // SAFETY: `program` defines the variable as an `unsigned`.
    unsafe { device.backend().download(address, bytes.as_mut_ptr(), bytes.len()) }?;
    Ok(u32::from_ne_bytes(bytes) as usize)
}

pub(in crate::kernel) fn program(kernel: Kernel, fold: &Fold, variant: &Variant) -> Program {
    let walk = match variant.walk {
        Walk::Columns => include_str!("../cuda/columns.cuh"),
        Walk::Probes => include_str!("../cuda/probes.cuh"),
        _ => include_str!("../cuda/rows.cuh"),
    };
    let mut source = Source::walking(
        kernel,
        &fold.snippets(),
        &[include_str!("../cuda/reduce.cuh"), walk],
        variant,
    );
    let operands = source.operands(kernel, variant);
    let result = kernel.instance.result.unwrap_or(u8::KS_TYPE);
    source.push_fold(kernel, fold, result, &operands);
    let result = source.elements(result, "WRITE", variant.access[kernel.counter() + 1]);
    source.push_entry(
        variant,
        "ks_fold",
        [&*result].into_iter().chain(operands.iter().map(|operand| &*operand.carrier)),
    );
    source.program
}

impl Fold {
    pub(in crate::kernel) fn snippets(&self) -> Vec<&Snippet> {
        [&self.map, &self.reduce, &self.identity]
            .into_iter()
            .chain(&self.state)
            .chain(&self.finish)
            .collect()
    }
}

impl Source {
    /// Defines `ks_fold`, which holds the state's type and a function for each expression.
    pub fn push_fold(
        &mut self,
        kernel: Kernel,
        fold: &Fold,
        result: &ElementType,
        operands: &[Declared],
    ) {
        let (state, result) =
            (state_type(kernel, fold).map(|state| self.c_name(state)), self.c_name(result));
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
        let known = match kernel.definition.form {
            Form::Scan(_) => "const ks_state a, const long long n, const long long i",
            _ => "const ks_state a, const long long n",
        };
        function("ks_result", "ks_finish", known, fold.finish.as_ref());
        program.push("};");
        if fold.state.is_some() {
            program.push(
                "extern \"C\" { __device__ unsigned ks_state_bytes = sizeof(ks_fold::ks_state); }",
            );
        }
    }
}
