//! Writes a graph as CUDA C, once for each structure, and finds its kernel again cheaply.

use std::cell::RefCell;
use std::collections::HashMap;
use std::marker::PhantomData;

use super::graph::{CAST, Graph, Step, Work, same_view};
use crate::array::{Argument, RawArray};
use crate::element::{ElementType, Kind};
use crate::error::{Result, bail};
use crate::kernel::{Formula, Kernel};

thread_local! {
    /// The kernels that this thread has used, by [`Graph::structure`].
    static KERNELS: RefCell<HashMap<Vec<usize>, Kernel>> = RefCell::default();
}

impl Graph {
    /// Fuses the graph into `base`, and lists the arguments that replace its first parameter.
    ///
    /// `target` is the argument of a parameter of that name, and is read through it.
    pub(super) fn bind(
        &self,
        base: Kernel,
        target: Option<&RawArray>,
    ) -> Result<(Kernel, Vec<Argument<'_>>)> {
        let target = target.and_then(|target| {
            let is_target =
                |step: &Step| matches!(&step.work, Work::Array(array) if same_view(array, target));
            self.steps.iter().position(is_target)
        });
        let mut arguments = Vec::with_capacity(self.steps.len() + 1);
        for (place, step) in self.steps.iter().enumerate() {
            match &step.work {
                Work::Array(array) if target != Some(place) => {
                    arguments.push(Argument::Array(array))
                }
                Work::Scalar { value, .. } => {
                    arguments.push(Argument::Scalar(value.as_ptr().cast(), PhantomData));
                }
                _ => {}
            }
        }
        if arguments.len() > Formula::MAX_INPUTS {
            bail!(
                Argument,
                "the expression has {} arrays and scalars, and one kernel takes {}; call `.eval()` on a part of it first",
                arguments.len(),
                Formula::MAX_INPUTS
            );
        }
        let fuse = || base.fused(&self.formula(target));
        let known = KERNELS.try_with(|kernels| {
            *kernels.borrow_mut().entry(self.structure(base, target)).or_insert_with(fuse)
        });
        Ok((known.unwrap_or_else(|_| fuse()), arguments))
    }

    /// Words that are equal only where the kernels are. Names and types count by their address.
    fn structure(&self, base: Kernel, target: Option<usize>) -> Vec<usize> {
        let mut words = Vec::with_capacity(3 + 6 * self.steps.len());
        words.extend(base.addresses());
        words.push(target.unwrap_or(usize::MAX));
        for step in &self.steps {
            words.push(std::ptr::from_ref(step.element).addr());
            match step.work {
                Work::Call { function, operands, .. } => {
                    words.extend([function.as_ptr().addr(), function.len()]);
                    words.extend(operands);
                }
                _ => words.push(0),
            }
        }
        words
    }

    fn formula(&self, target: Option<usize>) -> Formula {
        let (mut inputs, mut passed, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        let mut body = String::new();
        for (place, Step { element, work }) in self.steps.iter().enumerate() {
            let c_type = element.c_name;
            if let Work::Call { function, operands, count } = *work {
                let operands: Vec<_> = operands[..count].iter().map(|&at| self.read(at)).collect();
                let generic = if function == CAST { format!("<{c_type}>") } else { String::new() };
                let value = format!("{function}{generic}({})", operands.join(", "));
                body += &format!("    const {c_type} step_{place} = {value};\n");
                continue;
            }
            parameters.push(format!("const {c_type} step_{place}"));
            if target == Some(place) {
                passed.push("target".to_owned());
            } else {
                let name = format!("operand_{}", inputs.len() + 1);
                passed.push(name.clone());
                inputs.push((name, *element));
            }
        }
        let function = format!(
            "KS_DEVICE {} expression({}) {{\n{body}    return step_{};\n}}",
            self.element().c_name,
            parameters.join(", "),
            self.steps.len() - 1
        );
        let preambles = vec![include_str!("operations.cuh").to_owned(), function];
        Formula { inputs, preambles, value: format!("expression({})", passed.join(", ")) }
    }

    /// A step's result as an operand. 16-bit floats are computed with as `float`.
    fn read(&self, place: usize) -> String {
        match self.steps[place].element {
            ElementType { kind: Kind::Float, size: 2, .. } => format!("float(step_{place})"),
            _ => format!("step_{place}"),
        }
    }
}
