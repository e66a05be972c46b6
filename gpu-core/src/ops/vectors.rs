//! Products and lengths of vectors.

use ndarray::{NewAxis, s};

use crate::array::{Array, ArrayRef, Source};
use crate::element::Summable;
use crate::error::{Result, bail};
use crate::layout::extent;

crate::reduction! {
    fn dot<T: Summable>(x: T, y: T) -> T { map: "x * y", reduce: "a + b", identity: "0" }

    #[preamble = r#"
    KS_DEVICE double squared(double x) { return x * x; }
    template <class Z, class = decltype(Z::im)>
    KS_DEVICE double squared(Z z) { return squared(z.re) + squared(z.im); }
    "#]
    fn norm<T: Summable, Length: Summable>(x: T) -> Length {
        state: f64, map: "squared(x)", reduce: "a + b", identity: "0", finish: "sqrt(a)"
    }
}

impl<T: Summable> ArrayRef<T> {
    /// The sum of the products of two vectors' elements. Waits for the device.
    ///
    /// As in NumPy, the result has their type, and neither is conjugated.
    pub fn dot(&self, other: impl Source<T>) -> Result<T> {
        let other = other.as_array_ref();
        if self.ndim() != 1 || self.shape() != other.shape() {
            bail!(
                Shape,
                "dot: {:?} and {:?} are not vectors of one length; for matrices, use `matmul`",
                self.shape(),
                other.shape()
            );
        }
        dot::<T>(self, other)
    }

    /// The matrix of the products of each element of one vector with each of another.
    pub fn outer(&self, other: impl Source<T>) -> Result<Array<T>> {
        let other = other.as_array_ref();
        if self.ndim() != 1 || other.ndim() != 1 {
            bail!(Shape, "outer: {:?} and {:?} are not both vectors", self.shape(), other.shape());
        }
        (self.slice(s![.., NewAxis])? * other).eval()
    }

    /// The root of the sum of the squared magnitudes of all elements. Waits for the device.
    ///
    /// The sum is kept in `f64`. The result is a real float, and `f64` for integers.
    pub fn norm(&self) -> Result<<T::Mean as Summable>::Real> {
        norm::<T, _>(self)
    }

    /// The [`norm`](Self::norm) along one axis, which the result lacks.
    pub fn norm_axis(&self, axis: usize) -> Result<Array<<T::Mean as Summable>::Real>> {
        extent("norm_axis", self.shape(), axis)?;
        norm::along::<T, _>(&[axis], self)
    }
}
