//! Variances and standard deviations.

use ndarray::SliceInfoElem;

use super::sum::mean;
use crate::array::{Array, ArrayRef};
use crate::element::{Kind, Summable};
use crate::error::Result;
use crate::layout::extent;

/// The type of a variance: a real float, and `f64` for integers.
type Spread<T> = <<T as Summable>::Mean as Summable>::Real;

crate::reduction! {
    #[preamble = include_str!("variance.cuh")]
    fn variance<T: Summable, Centre: Summable, Out: Summable>(
        x: T, centre: Centre, ddof: u64, takes_root: bool,
    ) -> Out {
        state: "Moments",
        map: "Moments::of(x, centre)",
        reduce: "a + b",
        identity: "Moments{}",
        finish: "takes_root ? sqrt(a.variance(n, ddof)) : a.variance(n, ddof)",
    }
}

impl<T: Summable> ArrayRef<T> {
    /// The variance of all elements, and NaN if there are none. Waits for the device.
    ///
    /// As in NumPy, the squared distances from the mean are divided by their number less `ddof`,
    /// which is 0 for a population and 1 for a sample. The sums are kept in `f64`.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device};
    /// let x = Array::from_slice(&Device::auto()?, &[1u8, 3, 5])?;
    /// assert_eq!((x.var(1)?, x.std(1)?), (4.0, 2.0));
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn var(&self, ddof: usize) -> Result<Spread<T>> {
        self.spread_of_all(ddof, false)
    }

    /// The standard deviation: the root of the [`var`](Self::var).
    pub fn std(&self, ddof: usize) -> Result<Spread<T>> {
        self.spread_of_all(ddof, true)
    }

    /// The [`var`](Self::var) along one axis, which the result lacks.
    pub fn var_axis(&self, axis: usize, ddof: usize) -> Result<Array<Spread<T>>> {
        extent("var_axis", self.shape(), axis)?;
        self.spread(&[axis], ddof, false)
    }

    /// The [`std`](Self::std) along one axis, which the result lacks.
    pub fn std_axis(&self, axis: usize, ddof: usize) -> Result<Array<Spread<T>>> {
        extent("std_axis", self.shape(), axis)?;
        self.spread(&[axis], ddof, true)
    }

    fn spread_of_all(&self, ddof: usize, takes_root: bool) -> Result<Spread<T>> {
        Ok(self.spread(&Vec::from_iter(0..self.ndim()), ddof, takes_root)?.to_vec()?[0])
    }

    /// Distances are measured from a centre, so that a large mean cancels no digits.
    fn spread(&self, axes: &[usize], ddof: usize, takes_root: bool) -> Result<Array<Spread<T>>> {
        let is_float = matches!(T::KS_TYPE.kind, Kind::Float | Kind::Complex);
        if !is_float || size_of::<T::Real>() == size_of::<f64>() {
            let centre = mean::keepdims::<T>(axes, self)?;
            return variance::along::<T, T::Mean, _>(axes, self, centre, ddof as u64, takes_root);
        }
        // For narrower floats `f64` has digits to spare, so any element will do, and one pass.
        if self.is_empty() {
            let centre = Array::<T>::zeros(self.device(), [0; 0])?;
            return variance::along::<T, T, _>(axes, self, centre, ddof as u64, takes_root);
        }
        let mut first = vec![SliceInfoElem::from(..); self.ndim()];
        axes.iter().for_each(|&axis| first[axis] = (..1).into());
        variance::along::<T, T, _>(axes, self, self.slice(first)?, ddof as u64, takes_root)
    }
}
