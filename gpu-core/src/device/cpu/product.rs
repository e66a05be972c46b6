//! Matrix products on the host, with the `matrixmultiply` crate.

use std::panic::resume_unwind;

use half::{bf16, f16};
use matrixmultiply::CGemmOption::Standard;

use super::checker::heap;
use super::{memory, workers};
use crate::device::{Matrix, Product};
use crate::element::{Float, Kind};
use crate::error::Result;

/// The multiplications that are worth starting a thread for.
const THREAD_WORK: usize = 1 << 23;

/// # Safety
/// The matrices must be valid, and nothing else may use `out` meanwhile.
pub(crate) unsafe fn multiply(whole: &Product, is_checked: bool) -> Result<()> {
    let size = whole.element.size;
    for number in 0..whole.batch {
        let [left, right, out] =
            [whole.left, whole.right, whole.out].map(|it| it.moved(number * it.step, size));
        let product = Product { left, right, out, batch: 1, ..*whole };
        let work = (product.rows * product.columns).saturating_mul(product.inner);
        let share = product.rows.div_ceil(workers::count().min(work / THREAD_WORK).max(1));
        let rows_from = |first: usize| {
            let (left, out) =
                (left.moved(first * left.strides()[0], size), out.moved(first * out.pitch, size));
            // SAFETY: the caller's promise; and each call has rows of its own.
            unsafe {
                multiply_one(&Product {
                    left,
                    out,
                    rows: share.min(product.rows - first),
                    ..product
                })
            }
        };
        std::thread::scope(|scope| {
            let mut helpers = Vec::new();
            for first in (share..product.rows).step_by(share) {
                match std::thread::Builder::new().spawn_scoped(scope, move || rows_from(first)) {
                    Ok(helper) => helpers.push(helper),
                    Err(_) => rows_from(first)?,
                }
            }
            rows_from(0)?;
            helpers
                .into_iter()
                .try_for_each(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        for row in (0..product.rows).filter(|_| is_checked) {
            heap::mark_written(out.moved(row * out.pitch, size).address, product.columns * size);
        }
    }
    Ok(())
}

impl Matrix {
    fn moved(self, elements: usize, size: usize) -> Self {
        Self { address: self.address + (elements * size) as u64, ..self }
    }

    /// From one row to the next, and from one column to the next.
    fn strides(&self) -> [usize; 2] {
        if self.is_transposed { [1, self.pitch] } else { [self.pitch, 1] }
    }

    /// The address of each element, in row-major order.
    fn elements<T>(self, rows: usize, columns: usize) -> impl Iterator<Item = *mut T> {
        let [down, across] = self.strides();
        let places =
            (0..rows).flat_map(move |row| (0..columns).map(move |at| row * down + at * across));
        places.map(move |place| self.moved(place, size_of::<T>()).address as *mut T)
    }
}

/// # Safety
/// As for [`multiply`].
unsafe fn multiply_one(product: &Product) -> Result<()> {
    let &Product { rows, inner, columns, left, right, out, scale, keep, .. } = product;
    let [a, b, c] = [left, right, out].map(|it| it.strides().map(|stride| stride as isize));
    macro_rules! call {
        ($function:ident($($option:expr),*), $scale:expr, $keep:expr) => {
            matrixmultiply::$function(
                $($option,)* rows, inner, columns, $scale,
                left.address as _, a[0], a[1], right.address as _, b[0], b[1],
                $keep, out.address as _, c[0], c[1],
            )
        };
    }
    // SAFETY: the caller's promise; and each function is that of the element type.
    unsafe {
        match (&product.element.kind, product.element.size) {
            (Kind::Complex, 8) => {
                call!(cgemm(Standard, Standard), [scale as f32, 0.0], [keep as f32, 0.0])
            }
            (Kind::Complex, _) => call!(zgemm(Standard, Standard), [scale, 0.0], [keep, 0.0]),
            (_, 8) => call!(dgemm(), scale, keep),
            (_, 4) => call!(sgemm(), scale as f32, keep as f32),
            _ if product.element.name == "bf16" => multiply_widened::<bf16>(product)?,
            _ => multiply_widened::<f16>(product)?,
        }
    }
    Ok(())
}

/// Computes in `f32`, and rounds once.
///
/// # Safety
/// As for [`multiply`], and the elements must be `T`.
unsafe fn multiply_widened<T: Float + Into<f32>>(product: &Product) -> Result<()> {
    let &Product { rows, inner, columns, keep, .. } = product;
    let widen = |matrix: Matrix, rows: usize, columns: usize, is_read: bool| -> Result<Vec<f32>> {
        let mut wide = memory::reserve(rows * columns)?;
        // SAFETY: the caller vouches for the matrices.
        let read = |element: *mut T| if is_read { unsafe { *element }.into() } else { 0.0 };
        wide.extend(matrix.elements::<T>(rows, columns).map(read));
        Ok(wide)
    };
    let a = widen(product.left, rows, inner, true)?;
    let b = widen(product.right, inner, columns, true)?;
    let mut c = widen(product.out, rows, columns, keep != 0.0)?;
    let dense = |address, pitch| Matrix { address, is_transposed: false, pitch, step: 0 };
    let (left, right) = (dense(a.as_ptr() as u64, inner), dense(b.as_ptr() as u64, columns));
    let (out, element) = (dense(c.as_mut_ptr() as u64, columns), crate::element::describe::<f32>());
    // SAFETY: the three vectors have the product's sizes; and the caller vouches for `out`.
    unsafe {
        multiply_one(&Product { element, left, right, out, ..*product })?;
        for (element, value) in product.out.elements::<T>(rows, columns).zip(c) {
            element.write(T::nearest(value.into()));
        }
    }
    Ok(())
}
