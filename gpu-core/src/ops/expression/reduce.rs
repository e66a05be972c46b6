//! Reduces an expression as it is computed, in the kernels that reduce arrays.

use super::Expression;
use crate::array::Array;
use crate::element::{Element, Ordered, Summable};
use crate::error::Result;
use crate::kernel::emitted::reduce_all;
use crate::kernel::{Kernel, reduce_along};
use crate::layout::extent;
use crate::ops::extremes::{candidates, extreme, extreme_index};
use crate::ops::sum::{mean, sum};
use crate::ops::truth::{all, any};

impl<T: Summable> Expression<'_, T> {
    /// The [`sum`](crate::ArrayRef::sum) of the elements. Waits for the device.
    pub fn sum(&self) -> Result<T::Sum> {
        self.reduce("sum", sum::kernel::<T>())
    }

    /// The [`mean`](crate::ArrayRef::mean) of the elements. Waits for the device.
    pub fn mean(&self) -> Result<T::Mean> {
        self.reduce("mean", mean::kernel::<T>())
    }

    /// The sums along one axis, which the result lacks.
    pub fn sum_axis(&self, axis: usize) -> Result<Array<T::Sum>> {
        self.reduce_axis("sum_axis", sum::kernel::<T>(), axis)
    }

    /// The means along one axis, which the result lacks.
    pub fn mean_axis(&self, axis: usize) -> Result<Array<T::Mean>> {
        self.reduce_axis("mean_axis", mean::kernel::<T>(), axis)
    }

    fn reduce<R: Element>(&self, operation: &str, base: Kernel) -> Result<R> {
        assert!(base.reduces(T::KS_TYPE, R::KS_TYPE));
        self.graph.shape(operation)?;
        let (kernel, arguments) = self.graph.bind(base, None)?;
        // SAFETY: the arguments are those of the kernel, and `R` is its result.
        unsafe { reduce_all(kernel, &arguments) }
    }

    fn reduce_axis<R: Element>(
        &self,
        operation: &str,
        base: Kernel,
        axis: usize,
    ) -> Result<Array<R>> {
        assert!(base.reduces(T::KS_TYPE, R::KS_TYPE));
        extent(operation, &self.graph.shape(operation)?, axis)?;
        let (kernel, arguments) = self.graph.bind(base, None)?;
        // SAFETY: the arguments are those of the kernel, and `R` is its result.
        unsafe { reduce_along(kernel, &[axis], &arguments) }
    }
}

impl<T: Ordered> Expression<'_, T> {
    /// The [`min`](crate::ArrayRef::min) of the elements. Waits for the device.
    pub fn min(&self) -> Result<T> {
        self.candidates("min", None)?;
        self.reduce("min", extreme::kernel::<T, false>())
    }

    /// The [`max`](crate::ArrayRef::max) of the elements. Waits for the device.
    pub fn max(&self) -> Result<T> {
        self.candidates("max", None)?;
        self.reduce("max", extreme::kernel::<T, true>())
    }

    /// The row-major index of the first element that is the [`min`](Self::min).
    pub fn argmin(&self) -> Result<usize> {
        let kernel = self.finder::<false>("argmin", None)?;
        self.reduce("argmin", kernel).map(|index: u64| index as usize)
    }

    /// The row-major index of the first element that is the [`max`](Self::max).
    pub fn argmax(&self) -> Result<usize> {
        let kernel = self.finder::<true>("argmax", None)?;
        self.reduce("argmax", kernel).map(|index: u64| index as usize)
    }

    /// The [`min`](Self::min) along one axis, which the result lacks.
    pub fn min_axis(&self, axis: usize) -> Result<Array<T>> {
        self.candidates("min_axis", Some(axis))?;
        self.reduce_axis("min_axis", extreme::kernel::<T, false>(), axis)
    }

    /// The [`max`](Self::max) along one axis, which the result lacks.
    pub fn max_axis(&self, axis: usize) -> Result<Array<T>> {
        self.candidates("max_axis", Some(axis))?;
        self.reduce_axis("max_axis", extreme::kernel::<T, true>(), axis)
    }

    /// The [`argmin`](Self::argmin) along one axis, which the result lacks.
    pub fn argmin_axis(&self, axis: usize) -> Result<Array<u64>> {
        self.reduce_axis("argmin_axis", self.finder::<false>("argmin_axis", Some(axis))?, axis)
    }

    /// The [`argmax`](Self::argmax) along one axis, which the result lacks.
    pub fn argmax_axis(&self, axis: usize) -> Result<Array<u64>> {
        self.reduce_axis("argmax_axis", self.finder::<true>("argmax_axis", Some(axis))?, axis)
    }

    fn candidates(&self, operation: &str, axis: Option<usize>) -> Result<usize> {
        candidates(operation, &self.graph.shape(operation)?, axis)
    }

    fn finder<const LARGEST: bool>(&self, operation: &str, axis: Option<usize>) -> Result<Kernel> {
        Ok(match u32::try_from(self.candidates(operation, axis)?) {
            Ok(_) => extreme_index::kernel::<T, u32, LARGEST>(),
            Err(_) => extreme_index::kernel::<T, u64, LARGEST>(),
        })
    }
}

impl Expression<'_, bool> {
    /// Whether any element is true. Waits for the device.
    pub fn any(&self) -> Result<bool> {
        self.reduce("any", any::kernel())
    }

    /// Whether no element is false. Waits for the device.
    pub fn all(&self) -> Result<bool> {
        self.reduce("all", all::kernel())
    }
}
