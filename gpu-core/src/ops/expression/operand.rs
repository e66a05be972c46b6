//! What can stand beside an array in an expression, and the type of the two together.

use half::{bf16, f16};
use num_complex::Complex;

use super::graph::Graph;
use super::{Expression, Promote};
use crate::array::{Array, ArrayRef, View, ViewMut};
use crate::element::{Float, Summable};

/// What can be combined with elements of type `T`: any array, view or expression, or a scalar.
///
/// The arrays that it reads outlive `'a`.
/// A scalar is a `T`, or a literal of another kind, which behaves as Python's numbers do in NumPy:
/// `2` or `2.5` beside floats takes their type, and `2.5` beside integers gives `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be combined with elements of type `{T}`",
    label = "expected a `{T}`, an array, a view or an expression"
)]
pub trait Operand<'a, T>: sealed::Operand<T> {
    /// The type to which both sides are converted.
    type Common: Summable;
}

/// The first of the two values that [`Expression::select`] chooses from. `Other` is the second.
#[diagnostic::on_unimplemented(message = "`{Self}` and `{Other}` have no common element type")]
pub trait Alternative<'a, Other>: sealed::Alternative<Other> {
    /// The type to which both are converted.
    type Common: Summable;
}

pub(super) mod sealed {
    use super::Graph;

    pub trait Operand<T> {
        /// The operand, which may not have the common type yet.
        fn graph(self) -> Graph;
    }

    pub trait Alternative<Other> {
        fn graphs(self, other: Other) -> [Graph; 2];
    }
}

impl<T: Summable> Operand<'_, T> for T {
    type Common = T;
}

impl<T: Summable> sealed::Operand<T> for T {
    fn graph(self) -> Graph {
        Graph::scalar(self)
    }
}

impl<T: Summable> Alternative<'_, T> for T {
    type Common = T;
}

impl<T: Summable> sealed::Alternative<T> for T {
    fn graphs(self, other: T) -> [Graph; 2] {
        [self, other].map(Graph::scalar)
    }
}

/// Each type takes at most one type of integer and one of float, so that a literal finds its own.
macro_rules! literals {
    ($($literal:ty, $($beside:ty)|+ => $common:ty = $convert:expr;)+) => {$($(
        #[doc(hidden)]
        impl Operand<'_, $beside> for $literal {
            type Common = $common;
        }

        impl sealed::Operand<$beside> for $literal {
            fn graph(self) -> Graph {
                Graph::scalar::<$common>($convert(self))
            }
        }
    )+)+};
}

fn nearest<T: Float>(value: impl Into<f64>) -> T {
    T::nearest(value.into())
}

literals! {
    i64, bool => i64 = i64::from;
    f64, bool | i8 | i16 | i32 | i64 | u8 | u16 | u32 | u64 => f64 = f64::from;
    i32, f16 => f16 = nearest;
    f64, f16 => f16 = nearest;
    i32, bf16 => bf16 = nearest;
    f64, bf16 => bf16 = nearest;
    i32, f32 => f32 = nearest;
    i32, f64 => f64 = nearest;
    i32, Complex<f32> => Complex<f32> = |value| Complex::from(nearest::<f32>(value));
    f32, Complex<f32> => Complex<f32> = Complex::from;
    i32, Complex<f64> => Complex<f64> = |value| Complex::from(f64::from(value));
    f64, Complex<f64> => Complex<f64> = Complex::from;
    Complex<f32>, f32 => Complex<f32> = Complex::from;
    Complex<f64>, f64 => Complex<f64> = Complex::from;
}

/// `'b` is how long the arrays that each type reads are borrowed.
macro_rules! arrays {
    ($($array:ty),+ => |$it:ident| $graph:expr) => {$(
        impl<'a, 'b: 'a, T: Promote<U>, U: Summable> Operand<'a, T> for $array {
            type Common = T::Common;
        }

        impl<'b, T: Summable, U: Summable> sealed::Operand<T> for $array {
            fn graph(self) -> Graph {
                let $it = self;
                $graph
            }
        }

        impl<'a, 'b: 'a, U: Summable, Other: Operand<'a, U>> Alternative<'a, Other> for $array {
            type Common = Other::Common;
        }

        impl<'b, U: Summable, Other: sealed::Operand<U>> sealed::Alternative<Other> for $array {
            fn graphs(self, other: Other) -> [Graph; 2] {
                [sealed::Operand::<U>::graph(self), other.graph()]
            }
        }

        impl<'a, 'b: 'a, U: Summable, S: Summable + Operand<'a, U>> Alternative<'a, $array> for S {
            type Common = S::Common;
        }

        impl<'b, U: Summable, S: Summable + sealed::Operand<U>> sealed::Alternative<$array> for S {
            fn graphs(self, other: $array) -> [Graph; 2] {
                [sealed::Operand::<U>::graph(self), sealed::Operand::<U>::graph(other)]
            }
        }
    )+};
}

arrays!(Array<U>, &'b Array<U>, &'b ArrayRef<U>, View<'b, U>, &'b View<'_, U>, &'b ViewMut<'_, U>
    => |array| Graph::array(&array.raw));
arrays!(Expression<'b, U> => |expression| expression.graph);
arrays!(&Expression<'b, U> => |expression| expression.graph.clone());
