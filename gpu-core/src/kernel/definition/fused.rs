//! Makes a kernel compute its first parameter from other ones, with no array between the two.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::{CodeStore, Definition, Instance, Kernel, Parameter, Role, kernel};
use crate::compile::{Snippet, intern};
use crate::element::ElementType;
use crate::kernel::walk::MAX_PARAMETERS;

/// CUDA C for the value of a kernel's first parameter.
pub(crate) struct Formula {
    /// The name and the type of each parameter that takes its place.
    pub inputs: Vec<(String, &'static ElementType)>,
    /// What the value needs declared.
    pub preambles: Vec<String>,
    /// An expression in the inputs and the kernel's other parameters.
    pub value: String,
}

impl Formula {
    /// The most inputs, which leaves room for an output.
    pub const MAX_INPUTS: usize = MAX_PARAMETERS - 1;
}

impl Kernel {
    /// This `elementwise!` or `reduction!` kernel, with `formula` in place of its first parameter.
    ///
    /// Equal requests give the same kernel, which lasts as long as the process.
    pub(crate) fn fused(self, formula: &Formula) -> Self {
        static KNOWN: Mutex<BTreeMap<String, Kernel>> = Mutex::new(BTreeMap::new());
        let Formula { inputs, preambles, value } = formula;
        let key =
            format!("{:p} {:?} {inputs:?} {preambles:?} {value}", self.definition, self.instance);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(key).or_insert_with(|| self.describe_fused(formula))
    }

    fn describe_fused(self, Formula { inputs, preambles, value }: &Formula) -> Self {
        let Self { definition, instance } = self;
        let first = definition.parameters[0].name;
        let Some(form) = self.kind().substitute(first, value) else {
            unreachable!("the library fuses only its own maps and reductions")
        };
        let others = definition.parameters[1..].iter().map(|other| Parameter { ..*other });
        let parameters =
            inputs.iter().map(|(name, _)| Parameter { name: intern(name), role: Role::Value });
        let preambles = preambles.iter().map(|text| generated(text));
        let definition = Definition {
            parameters: Vec::leak(parameters.chain(others).collect()),
            preambles: Vec::leak(definition.preambles.iter().copied().chain(preambles).collect()),
            form,
            code: CodeStore::new(),
            ..*definition
        };
        let types = inputs.iter().map(|(_, element)| element).chain(&instance.parameters[1..]);
        let instance = Instance { parameters: Vec::leak(types.copied().collect()), ..*instance };
        kernel(Box::leak(Box::new(definition)), Box::leak(Box::new(instance)))
    }

    /// Whether this is a reduction of one parameter, with these types.
    pub(crate) fn reduces(self, from: &ElementType, to: &ElementType) -> bool {
        self.instance.parameters == [from] && self.instance.result == Some(to)
    }

    /// Two words that no other kernel has. One kernel may have several such pairs.
    pub(crate) fn addresses(self) -> [usize; 2] {
        [std::ptr::from_ref(self.definition).addr(), std::ptr::from_ref(self.instance).addr()]
    }
}

/// Code of the library's own, in the place of a user's.
pub(crate) fn generated(text: &str) -> Snippet {
    let text = intern(text);
    Snippet { text, literal: text, file: "expression", line: 0, column: 1 }
}
