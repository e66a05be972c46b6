//! Rust's operators on arrays, views and expressions.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use half::{bf16, f16};
use num_complex::Complex;

use super::graph::Graph;
use super::operand::sealed::Operand as Sealed;
use super::{Expression, Operand};
use crate::array::{Array, ArrayRef, View, ViewMut};
use crate::element::{Integer, Kind, Number, Ordered, Summable};

impl<T: Summable> Expression<'_, T> {
    /// Converts the operands to `T`, and applies a function that returns a `T`.
    pub(super) fn apply<const COUNT: usize>(function: &'static str, parts: [Graph; COUNT]) -> Self {
        Self::new(Graph::call(function, T::KS_TYPE, parts.map(|part| part.cast(T::KS_TYPE))))
    }

    /// As [`Self::apply`], for the functions that have no meaning for `bool`.
    pub(super) fn apply_to_numbers<const COUNT: usize>(
        function: &'static str,
        parts: [Graph; COUNT],
    ) -> Self {
        const {
            assert!(
                !matches!(T::KS_TYPE.kind, Kind::Bool),
                "`-` and `pow` do not apply to `bool`; use `^` or `!`, or `.cast()` first"
            );
        }
        Self::apply(function, parts)
    }
}

/// Implements an operator for each kind of array: with anything on its right, and with each
/// of `scalars` on its left. `result` is the result's type, given the `Common` type.
macro_rules! binary {
    ($operator:ident::$method:ident = $apply:ident($function:literal), $bound:tt -> $result:ident, $scalars:tt) => {
        binary!(@each ($operator::$method = $apply($function), $bound -> $result, $scalars)
            &'a Array<T>, &'a ArrayRef<T>, View<'a, T>, &'a View<'_, T>, &'a ViewMut<'_, T>,
            Expression<'a, T>, &Expression<'a, T>);
    };
    (@each $what:tt $($array:ty),+) => { $(binary!(@one $array, $what);)+ };
    (@one $array:ty, ($operator:ident::$method:ident = $apply:ident($function:literal), $bound:tt -> $result:ident, [$($scalar:ty),+])) => {
        binary!(@right $array, $operator::$method = $apply($function), $bound -> $result);
        $(binary!(@left $scalar, $array, $operator::$method = $apply($function), $bound -> $result);)+
    };
    (@right $array:ty, $operator:ident::$method:ident = $apply:ident($function:literal), [$($bound:tt)+] -> $result:ident) => {
        impl<'a, T: Summable, Right: Operand<'a, T, Common: $($bound)+>> $operator<Right> for $array {
            type Output = Expression<'a, $result<Right::Common>>;

            fn $method(self, right: Right) -> Self::Output {
                Expression::$apply($function, [Sealed::<T>::graph(self), right.graph()])
            }
        }
    };
    (@left $scalar:ty, $array:ty, $operator:ident::$method:ident = $apply:ident($function:literal), [$($bound:tt)+] -> $result:ident) => {
        #[doc(hidden)]
        impl<'a, T: Summable> $operator<$array> for $scalar
        where
            Self: Operand<'a, T, Common: $($bound)+>,
        {
            type Output = Expression<'a, $result<<Self as Operand<'a, T>>::Common>>;

            fn $method(self, right: $array) -> Self::Output {
                Expression::$apply($function, [Sealed::<T>::graph(self), Sealed::<T>::graph(right)])
            }
        }
    };
}

type Same<T> = T;
type Quotient<T> = <T as Summable>::Mean;

macro_rules! operators {
    ($scalars:tt $($operator:ident::$method:ident = $apply:ident($function:literal), $bound:tt -> $result:ident;)+) => {
        $(binary!($operator::$method = $apply($function), $bound -> $result, $scalars);)+
    };
}

operators! {
    [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>]
    Add::add = apply("lazy::add"), [Summable] -> Same;
    Sub::sub = apply_to_numbers("lazy::subtract"), [Summable] -> Same;
    Mul::mul = apply("lazy::multiply"), [Summable] -> Same;
    Div::div = apply("lazy::divide"), [Summable] -> Quotient;
    Rem::rem = apply("lazy::remainder"), [Number] -> Same;
}

// `Ordered + Ord` are `bool` and the integers.
operators! {
    [bool, i8, i16, i32, i64, u8, u16, u32, u64]
    BitAnd::bitand = apply("lazy::bit_and"), [Ordered + Ord] -> Same;
    BitOr::bitor = apply("lazy::bit_or"), [Ordered + Ord] -> Same;
    BitXor::bitxor = apply("lazy::bit_xor"), [Ordered + Ord] -> Same;
    Shl::shl = apply("lazy::shift_left"), [Integer] -> Same;
    Shr::shr = apply("lazy::shift_right"), [Integer] -> Same;
}

macro_rules! unary {
    ($($array:ty),+) => {$(
        impl<'a, T: Summable> Neg for $array {
            type Output = Expression<'a, T>;

            fn neg(self) -> Self::Output {
                Expression::apply_to_numbers("lazy::negate", [Sealed::<T>::graph(self)])
            }
        }

        impl<'a, T: Ordered + Ord> Not for $array {
            type Output = Expression<'a, T>;

            fn not(self) -> Self::Output {
                Expression::apply("lazy::invert", [Sealed::<T>::graph(self)])
            }
        }
    )+};
}

unary!(&'a Array<T>, &'a ArrayRef<T>, View<'a, T>, &'a View<'_, T>, &'a ViewMut<'_, T>);
unary!(Expression<'a, T>, &Expression<'a, T>);
