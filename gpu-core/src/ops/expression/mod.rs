//! Lazy expressions: operators and functions build a graph of steps, which runs as one kernel.

mod formula;
mod functions;
mod graph;
mod operand;
mod operators;
mod promotion;
mod reduce;

use std::fmt::{self, Debug, Formatter};
use std::marker::PhantomData;
use std::sync::Arc;

pub use operand::{Alternative, Operand};
pub use promotion::Promote;

use self::graph::Graph;
use crate::array::{Argument, Array, ArrayRef, Target, ViewMut, typed};
use crate::element::Summable;
use crate::error::{Result, bail};
use crate::kernel::Kernel;
use crate::kernel::emitted::elementwise;

crate::elementwise! {
    fn eval<T: Summable>(x: T) -> (result: T) { "result = x;" }

    fn eval_into<T: Summable>(x: T, target: &mut T) { "target = x;" }
}

/// A computation on arrays that has not run yet. Its elements have the type `T`.
///
/// Operators on arrays and views give one, as do functions such as [`ArrayRef::sin`]. It runs as
/// one kernel with no temporary arrays when it is [evaluated](Self::eval) or [reduced](Self::sum).
/// Shapes broadcast and types [promote](Promote) as in NumPy.
///
/// ```
/// # use kernelsmith_core::{Array, Device};
/// let mut x = Array::from_slice(&Device::auto()?, &[1.0f32, 4.0, 9.0])?;
/// assert_eq!((2.0 * x.sqrt() + &x).eval()?.to_vec()?, [3.0, 8.0, 15.0]);
/// x.update(|x| x - 4.0)?;
/// assert_eq!(x.greater(0.0).sum()?, 1);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[must_use = "an expression does nothing until `.eval()` or a reduction runs it"]
pub struct Expression<'a, T> {
    graph: Graph,
    borrowed: PhantomData<&'a ArrayRef<T>>,
}

impl<T: Summable> Expression<'_, T> {
    /// The last step of `graph` must have the type `T`.
    fn new(graph: Graph) -> Self {
        debug_assert_eq!(graph.element(), T::KS_TYPE);
        Self { graph, borrowed: PhantomData }
    }

    /// Computes the elements into a new array.
    pub fn eval(&self) -> Result<Array<T>> {
        self.graph.shape("eval")?;
        let (kernel, arguments) = self.graph.bind(eval::kernel::<T>(), None)?;
        // SAFETY: the arguments are those of the kernel, whose one output is a new array of `T`.
        unsafe { elementwise(kernel, &arguments).map(|[result]| typed(result)) }
    }

    /// Overwrites `target` with the elements, which are broadcast to its shape.
    ///
    /// The expression cannot borrow `target`. To use its old elements, see [`ViewMut::update`].
    pub fn eval_into(&self, mut target: impl Target<T>) -> Result<()> {
        self.write("eval_into", &mut target.as_view_mut())
    }

    fn update(target: &mut ViewMut<'_, T>, change: impl FnOnce(Self) -> Self) -> Result<()> {
        let mut loan = Arc::new(());
        let mut new = change(Self::new(Graph::lent(&target.raw, &loan)));
        // Another thread could read through a copy that is left while the elements are written.
        new.graph.end_loan(&loan);
        if Arc::get_mut(&mut loan).is_none() {
            bail!(
                Argument,
                "update: the closure has kept an expression of the old elements; keep its `.eval()` instead"
            );
        }
        new.write("update", target)
    }

    fn write(&self, operation: &str, target: &mut ViewMut<'_, T>) -> Result<()> {
        let (shape, own) = (self.graph.shape(operation)?, target.raw.layout.shape());
        if !shape.broadcasts_with(own) || shape.broadcast(own)? != *own {
            bail!(Shape, "{operation}: cannot write an expression of {shape:?} to {own:?}");
        }
        let (kernel, mut arguments) =
            self.graph.bind(eval_into::kernel::<T>(), Some(&target.raw))?;
        arguments.push(Argument::Array(&target.raw));
        // SAFETY: the arguments are those of the kernel, and `target` is borrowed mutably.
        unsafe { elementwise(kernel, &arguments).map(|[]| ()) }
    }

    /// The kernel that [`eval`](Self::eval) runs, to read its source or compile it ahead of time.
    pub fn kernel(&self) -> Result<Kernel> {
        self.graph.shape("kernel")?;
        self.graph.bind(eval::kernel::<T>(), None).map(|(kernel, _)| kernel)
    }
}

impl<T: Summable> ArrayRef<T> {
    /// The elements as they are, as an expression: a start for one that a loop builds.
    pub fn lazy(&self) -> Expression<'_, T> {
        Expression::new(Graph::array(&self.raw))
    }
}

impl<T: Summable> ViewMut<'_, T> {
    /// Replaces the elements, in place, with an expression of them.
    ///
    /// This stands in for `+=` and its kin, which could not return an error:
    /// `x.update(|x| x + &y)?`. It is an `Err` if `change` keeps a copy of its argument.
    pub fn update<'a>(
        &'a mut self,
        change: impl FnOnce(Expression<'a, T>) -> Expression<'a, T>,
    ) -> Result<()> {
        Expression::update(self, change)
    }
}

impl<T: Summable> Array<T> {
    /// See [`ViewMut::update`].
    pub fn update<'a>(
        &'a mut self,
        change: impl FnOnce(Expression<'a, T>) -> Expression<'a, T>,
    ) -> Result<()> {
        Expression::update(&mut self.view_mut(), change)
    }
}

/// Prints the type and the shape, and computes nothing.
impl<T: Summable> Debug for Expression<'_, T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self.graph.shape("expression") {
            Ok(shape) => write!(formatter, "expression of {} {shape:?}", T::KS_TYPE.name),
            Err(error) => write!(formatter, "<{error}>"),
        }
    }
}
