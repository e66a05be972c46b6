//! An expression without its Rust type: a list of steps, each of which uses only earlier ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::array::RawArray;
use crate::element::{Described, ElementType, Kind, Summable};
use crate::error::{Result, bail};
use crate::layout::Dimensions;

/// Bounds the time that building and compiling can take.
const MAX_STEPS: usize = 1000;

/// The steps, of which the last is the result. No step appears twice.
#[derive(Clone)]
pub struct Graph {
    pub(super) steps: Vec<Step>,
    /// A share in the loan of each array that is read here and about to be updated.
    loans: Vec<Arc<()>>,
}

#[derive(Clone)]
pub(super) struct Step {
    pub element: &'static ElementType,
    pub work: Work,
}

#[derive(Clone)]
pub(super) enum Work {
    Array(RawArray),
    /// Only copies of one scalar share an `identity`, so its value never shapes the kernel.
    Scalar {
        identity: u64,
        value: [u64; 2],
    },
    /// A function of CUDA C, and the places of its first `count` operands.
    Call {
        function: &'static str,
        operands: [usize; 3],
        count: usize,
    },
}

/// The function that takes its result's type as a template argument.
pub(super) const CAST: &str = "lazy::cast";

impl Graph {
    pub(super) fn array(array: &RawArray) -> Self {
        Self::of(Step { element: array.element, work: Work::Array(array.clone()) })
    }

    fn of(step: Step) -> Self {
        Self { steps: vec![step], loans: Vec::new() }
    }

    /// As [`Self::array`], and every graph that is made from it shares `loan`.
    pub(super) fn lent(array: &RawArray, loan: &Arc<()>) -> Self {
        Self { loans: vec![loan.clone()], ..Self::array(array) }
    }

    pub(super) fn end_loan(&mut self, loan: &Arc<()>) {
        self.loans.retain(|own| !Arc::ptr_eq(own, loan));
    }

    pub(super) fn scalar<T: Summable>(scalar: T) -> Self {
        static IDENTITIES: AtomicU64 = AtomicU64::new(0);
        let (identity, mut value) = (IDENTITIES.fetch_add(1, Ordering::Relaxed), [0u64; 2]);
        assert!(size_of::<T>() <= size_of_val(&value));
        // SAFETY: the scalar fits, and a number has no padding.
        unsafe { value.as_mut_ptr().cast::<T>().write_unaligned(scalar) };
        Self::of(Step { element: T::KS_TYPE, work: Work::Scalar { identity, value } })
    }

    /// The type of the result.
    pub(super) fn element(&self) -> &'static ElementType {
        self.steps[self.steps.len() - 1].element
    }

    /// Applies `function`, which returns an `element`, to the results of up to three graphs.
    pub(super) fn call<const COUNT: usize>(
        function: &'static str,
        element: &'static ElementType,
        mut parts: [Self; COUNT],
    ) -> Self {
        let longest = (0..COUNT).rev().max_by_key(|&part| parts[part].steps.len()).unwrap_or(0);
        let mut loans: Vec<_> = parts.iter_mut().flat_map(|part| part.loans.drain(..)).collect();
        loans.sort_unstable_by_key(Arc::as_ptr);
        loans.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let mut graph = Self { steps: std::mem::take(&mut parts[longest].steps), loans };
        let mut operands = [graph.steps.len() - 1; 3];
        if graph.steps.len() > MAX_STEPS {
            // It can no longer run, so it need not grow.
            graph.steps.pop();
        } else {
            for (at, part) in parts.into_iter().enumerate().filter(|(at, _)| *at != longest) {
                operands[at] = graph.absorb(part);
            }
        }
        operands[COUNT..].fill(0);
        graph.steps.push(Step { element, work: Work::Call { function, operands, count: COUNT } });
        graph
    }

    /// Converts the result, as NumPy's `astype` does.
    pub(super) fn cast(self, element: &'static ElementType) -> Self {
        let own = self.element();
        match (&own.kind, &element.kind) {
            _ if own == element => self,
            (_, Kind::Bool) => Self::call("lazy::is_nonzero", element, [self]),
            (Kind::Complex, Kind::Signed | Kind::Unsigned | Kind::Float) => {
                let part = if own.size == 8 { f32::KS_TYPE } else { f64::KS_TYPE };
                Self::call("lazy::real_part", part, [self]).cast(element)
            }
            _ => Self::call(CAST, element, [self]),
        }
    }

    /// Adds the steps of `other` that are new, and gives the place of its result.
    fn absorb(&mut self, other: Self) -> usize {
        let mut places = Vec::with_capacity(other.steps.len());
        for mut step in other.steps {
            if let Work::Call { operands, count, .. } = &mut step.work {
                operands[..*count].iter_mut().for_each(|operand| *operand = places[*operand]);
            }
            places.push(self.steps.iter().position(|own| *own == step).unwrap_or_else(|| {
                self.steps.push(step);
                self.steps.len() - 1
            }));
        }
        places[places.len() - 1]
    }

    /// The shape of the result, or why `operation` cannot run.
    pub(super) fn shape(&self, operation: &str) -> Result<Dimensions> {
        if self.steps.len() > MAX_STEPS {
            bail!(
                Argument,
                "{operation}: the expression has more than {MAX_STEPS} steps; call `.eval()` on a part of it first"
            );
        }
        let mut arrays = self.steps.iter().filter_map(|step| match &step.work {
            Work::Array(array) => Some(array.layout.shape()),
            _ => None,
        });
        arrays.try_fold(Dimensions::default(), |shape, own| {
            if !shape.broadcasts_with(own) {
                bail!(Shape, "{operation}: cannot broadcast {shape:?} with {own:?}");
            }
            shape.broadcast(own).map_err(|error| error.during(operation))
        })
    }
}

/// Whether the two are the same elements in the same order.
pub(super) fn same_view(first: &RawArray, second: &RawArray) -> bool {
    first.buffer.address() == second.buffer.address()
        && first.buffer.device() == second.buffer.device()
        && first.layout == second.layout
        && first.element == second.element
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        match (&self.work, &other.work) {
            (Work::Array(first), Work::Array(second)) => same_view(first, second),
            (Work::Scalar { identity, .. }, Work::Scalar { identity: other, .. }) => {
                identity == other
            }
            (
                Work::Call { function, operands, .. },
                Work::Call { function: called, operands: passed, .. },
            ) => operands == passed && function == called && self.element == other.element,
            _ => false,
        }
    }
}
