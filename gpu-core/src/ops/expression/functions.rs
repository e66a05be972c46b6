//! The elementwise functions, each as a method of expressions and of arrays.

use super::graph::Graph;
use super::{Alternative, Expression, Operand};
use crate::array::ArrayRef;
use crate::element::{Described, ElementType, Kind, Number, Ordered, Summable};

/// The elements are converted to `argument`, and the function returns a `result`.
macro_rules! unary {
    ($bound:ident, $argument:ty => $result:ty: $($(#[$doc:meta])+ $name:ident = $function:literal;)+) => {
        impl<'a, T: $bound> Expression<'a, T> {$(
            $(#[$doc])+
            pub fn $name(self) -> Expression<'a, $result> {
                let argument = self.graph.cast(<$argument>::KS_TYPE);
                Expression::new(Graph::call($function, <$result>::KS_TYPE, [argument]))
            }
        )+}

        impl<T: $bound> ArrayRef<T> {$(
            $(#[$doc])+
            pub fn $name(&self) -> Expression<'_, $result> {
                self.lazy().$name()
            }
        )+}
    };
}

unary! { Summable, T::Inexact => T::Inexact:
    /// The square root of each element.
    sqrt = "sqrt";
    /// *e* to the power of each element.
    exp = "exp";
    /// The natural logarithm of each element.
    log = "log";
    /// The sine of each element, which is in radians.
    sin = "sin";
    /// The cosine of each element, which is in radians.
    cos = "cos";
}

unary! { Ordered, T::Inexact => T::Inexact:
    /// The cube root of each element.
    cbrt = "cbrt";
    /// 2 to the power of each element.
    exp2 = "exp2";
    /// `exp(x) - 1` of each element, accurate near 0.
    expm1 = "expm1";
    /// The base-2 logarithm of each element.
    log2 = "log2";
    /// The base-10 logarithm of each element.
    log10 = "log10";
    /// `log(1 + x)` of each element, accurate near 0.
    log1p = "log1p";
    /// The tangent of each element, which is in radians.
    tan = "tan";
    /// The inverse sine of each element.
    asin = "asin";
    /// The inverse cosine of each element.
    acos = "acos";
    /// The inverse tangent of each element.
    atan = "atan";
    /// The hyperbolic sine of each element.
    sinh = "sinh";
    /// The hyperbolic cosine of each element.
    cosh = "cosh";
    /// The hyperbolic tangent of each element.
    tanh = "tanh";
    /// The inverse hyperbolic sine of each element.
    asinh = "asinh";
    /// The inverse hyperbolic cosine of each element.
    acosh = "acosh";
    /// The inverse hyperbolic tangent of each element.
    atanh = "atanh";
    /// The error function of each element.
    erf = "erf";
}

unary! { Ordered, T::Inexact => bool:
    /// Whether each element is NaN.
    is_nan = "isnan";
    /// Whether each element is an infinity.
    is_infinite = "isinf";
    /// Whether each element is neither an infinity nor NaN.
    is_finite = "isfinite";
}

unary! { Number, T => T:
    /// Each element, rounded down.
    floor = "lazy::round_down";
    /// Each element, rounded up.
    ceil = "lazy::round_up";
    /// Each element, rounded towards 0.
    trunc = "lazy::round_inward";
    /// Each element, rounded to the nearest whole number. A half goes to the even one.
    round = "lazy::round_nearest";
    /// -1, 0 or 1 for each element, and NaN for NaN.
    sign = "lazy::sign";
}

unary! { Summable, T => T:
    /// Each element times itself.
    square = "lazy::square";
    /// The complex conjugate of each element.
    conj = "lazy::conjugate";
}

unary! { Summable, T => T::Real:
    /// The absolute value of each element.
    abs = "lazy::absolute";
    /// The real part of each element.
    real = "lazy::real_part";
    /// The imaginary part of each element.
    imag = "lazy::imaginary_part";
}

/// `combine` makes the result from the function and the two graphs.
macro_rules! binary {
    ($bound:ident => $result:ty, $combine:expr; $($(#[$doc:meta])+ $name:ident = $function:literal;)+) => {
        impl<'a, T: Summable> Expression<'a, T> {$(
            $(#[$doc])+
            pub fn $name<Other: Operand<'a, T, Common: $bound>>(
                self,
                other: Other,
            ) -> Expression<'a, $result> {
                $combine($function, [self.graph, other.graph()])
            }
        )+}

        impl<T: Summable> ArrayRef<T> {$(
            $(#[$doc])+
            pub fn $name<'a, Other: Operand<'a, T, Common: $bound>>(
                &'a self,
                other: Other,
            ) -> Expression<'a, $result> {
                self.lazy().$name(other)
            }
        )+}
    };
}

binary! { Summable => Other::Common, Expression::apply_to_numbers;
    /// Each element to the power of `other`. A negative power of an integer rounds towards 0.
    pow = "lazy::power";
}

binary! { Number => Other::Common, Expression::apply;
    /// NumPy's `//`: the quotient, rounded down. An integer divided by 0 gives 0.
    floor_divide = "lazy::floor_divide";
}

binary! { Ordered => Other::Common, Expression::apply;
    /// The smaller of each element and `other`, or NaN if either is.
    minimum = "lazy::minimum";
    /// The larger of each element and `other`, or NaN if either is.
    maximum = "lazy::maximum";
}

binary! { Ordered => <Other::Common as Summable>::Inexact, Expression::apply;
    /// The angle of the point whose *y* is each element and whose *x* is `other`.
    atan2 = "atan2";
    /// The root of the sum of the squares of each element and `other`.
    hypot = "hypot";
    /// Each element with the sign of `other`.
    copysign = "copysign";
}

binary! { Summable => bool, compare::<Other::Common>;
    /// Whether each element is `==` to `other`.
    equal = "lazy::equal";
    /// Whether each element is `!=` to `other`.
    not_equal = "lazy::not_equal";
}

binary! { Ordered => bool, compare::<Other::Common>;
    /// Whether each element is `<` `other`.
    less = "lazy::less";
    /// Whether each element is `<=` `other`.
    less_equal = "lazy::less_equal";
    /// Whether each element is `>` `other`.
    greater = "lazy::greater";
    /// Whether each element is `>=` `other`.
    greater_equal = "lazy::greater_equal";
}

fn compare<'a, Common: Summable>(
    function: &'static str,
    parts: [Graph; 2],
) -> Expression<'a, bool> {
    let is_integer = |element: &ElementType| matches!(element.kind, Kind::Signed | Kind::Unsigned);
    // A signed integer and a `u64` meet in `f64`, which would round them.
    let would_round =
        !is_integer(Common::KS_TYPE) && parts.iter().all(|it| is_integer(it.element()));
    let parts = if would_round { parts } else { parts.map(|part| part.cast(Common::KS_TYPE)) };
    Expression::new(Graph::call(function, bool::KS_TYPE, parts))
}

impl<'a, T: Summable> Expression<'a, T> {
    /// Each element as a `U`, as NumPy's `astype` gives it.
    ///
    /// Where NumPy has no answer, it is that of Rust's `as`: a float outside an integer's range
    /// gives the nearest bound, and NaN gives 0.
    pub fn cast<U: Summable>(self) -> Expression<'a, U> {
        Expression::new(self.graph.cast(U::KS_TYPE))
    }

    /// Each element, raised to at least `low` and then lowered to at most `high`.
    pub fn clip<Low, High>(self, low: Low, high: High) -> Expression<'a, High::Common>
    where
        Low: Operand<'a, T, Common: Ordered>,
        High: Operand<'a, Low::Common, Common: Ordered>,
    {
        self.maximum(low).minimum(high)
    }
}

impl<'a> Expression<'a, bool> {
    /// NumPy's `where`: `if_true` where an element is true, and `if_false` elsewhere.
    pub fn select<A, B>(self, if_true: A, if_false: B) -> Expression<'a, A::Common>
    where
        A: Alternative<'a, B>,
    {
        let common = <A::Common>::KS_TYPE;
        let [if_true, if_false] = if_true.graphs(if_false).map(|part| part.cast(common));
        Expression::new(Graph::call("lazy::select", common, [self.graph, if_true, if_false]))
    }
}

impl<T: Summable> ArrayRef<T> {
    /// Each element as a `U`. See [`Expression::cast`].
    pub fn cast<U: Summable>(&self) -> Expression<'_, U> {
        self.lazy().cast()
    }

    /// Each element, raised to at least `low` and then lowered to at most `high`.
    pub fn clip<'a, Low, High>(&'a self, low: Low, high: High) -> Expression<'a, High::Common>
    where
        Low: Operand<'a, T, Common: Ordered>,
        High: Operand<'a, Low::Common, Common: Ordered>,
    {
        self.lazy().clip(low, high)
    }
}

impl ArrayRef<bool> {
    /// NumPy's `where`: `if_true` where an element is true, and `if_false` elsewhere.
    pub fn select<'a, A, B>(&'a self, if_true: A, if_false: B) -> Expression<'a, A::Common>
    where
        A: Alternative<'a, B>,
    {
        self.lazy().select(if_true, if_false)
    }
}
