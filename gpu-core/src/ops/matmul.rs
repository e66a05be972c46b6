//! Matrix products of any views, reduced to the layouts that BLAS takes.

use ndarray::{NewAxis, s};

use crate::array::{Array, ArrayRef, RawArray, Source, Target, View, ViewMut};
use crate::device::{Matrix, Product};
use crate::element::Summable;
use crate::error::{Result, bail};
use crate::layout::Dimensions;

impl<T: Summable<Mean = T>> ArrayRef<T> {
    /// The matrix product of real or complex floats: NumPy's `@`.
    ///
    /// A vector is a row on the left and a column on the right, and the result lacks that axis.
    /// Axes before the last two are a batch, and broadcast. [`Matmul`] has the options.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device};
    /// let x = Array::from_slice(&Device::auto()?, &[1.0f32, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
    /// assert_eq!(x.matmul(x.t())?.to_vec()?, [5.0, 11.0, 11.0, 25.0]);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn matmul(&self, other: impl Source<T>) -> Result<Array<T>> {
        let shape =
            product_shape(self.raw.layout.shape(), other.as_array_ref().raw.layout.shape())?;
        // SAFETY: the product writes every element and reads none.
        let mut out = unsafe { Array::uninit(self.device(), &*shape) }?;
        self.matmul_into(other, &mut out)?;
        Ok(out)
    }

    /// Overwrites `out` with the [`matmul`](Self::matmul), whose shape it must have.
    pub fn matmul_into(&self, other: impl Source<T>, out: impl Target<T>) -> Result<()> {
        Matmul::new().run(self, other, out)
    }
}

/// A matrix product with options: `out = scale * left @ right + keep * out`.
///
/// A GPU uses cuBLAS, which is loaded at the first product, and the CPU the `matrixmultiply` crate.
/// 16-bit floats are summed in `f32`. A view is copied only if neither its rows nor its columns are
/// contiguous, or if it runs backwards.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Matmul};
/// let device = Device::auto()?;
/// let (x, mut y) = (Array::<f32>::eye(&device, 2)?, Array::full(&device, [2, 2], 1.0)?);
/// Matmul::new().scale(-0.5).keep(1.0).run(&x, &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [0.5, 1.0, 1.0, 0.5]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Matmul {
    scale: f64,
    keep: f64,
    allows_tf32: bool,
}

impl Default for Matmul {
    fn default() -> Self {
        Self { scale: 1.0, keep: 0.0, allows_tf32: false }
    }
}

impl Matmul {
    /// The plain product, in full precision.
    pub fn new() -> Self {
        Self::default()
    }

    /// Multiplies the product by `factor`, which is BLAS's `alpha`. With 0, the factors are not
    /// read, so their NaNs and infinities do not reach `out`.
    pub fn scale(self, factor: f64) -> Self {
        Self { scale: factor, ..self }
    }

    /// Adds `factor` times the old `out`, which is BLAS's `beta`. With 0, that is not read.
    pub fn keep(self, factor: f64) -> Self {
        Self { keep: factor, ..self }
    }

    /// Lets a GPU's tensor cores round `f32` inputs to 11 significant bits, for speed.
    pub fn tf32(self, allowed: bool) -> Self {
        Self { allows_tf32: allowed, ..self }
    }

    /// Queues the product. The shapes are those of [`ArrayRef::matmul`].
    pub fn run<T: Summable<Mean = T>>(
        &self,
        left: impl Source<T>,
        right: impl Source<T>,
        mut out: impl Target<T>,
    ) -> Result<()> {
        let (left, right, mut out) = (left.as_array_ref(), right.as_array_ref(), out.as_view_mut());
        if let Some(other) =
            [right.device(), out.device()].into_iter().find(|it| *it != left.device())
        {
            let device = left.device();
            bail!(
                DeviceMismatch,
                "matmul: the arrays are on {device} and {other}; they must be on one device"
            );
        }
        let shape = product_shape(left.raw.layout.shape(), right.raw.layout.shape())?;
        if *shape != *out.shape() {
            bail!(Shape, "matmul: the product is {shape:?}, and `out` is {:?}", out.shape());
        }
        if out.is_empty() {
            return Ok(());
        }
        // Other strides may call for a copy.
        crate::kernel::assign::kernel::<T>().add_to_bundle()?;
        let (is_row, is_column, batch) =
            (left.ndim() == 1, right.ndim() == 1, left.ndim().max(right.ndim()).max(2) - 2);
        let mut selection = Vec::new();
        if is_row || is_column {
            let axis = |is_missing| if is_missing { NewAxis.into() } else { (..).into() };
            selection.resize(batch, axis(false));
            selection.extend([axis(is_row), axis(is_column)]);
        }
        let left = if is_row { left.slice(s![NewAxis, ..])? } else { left.view() };
        let right = if is_column { right.slice(s![.., NewAxis])? } else { right.view() };
        self.multiply(left, right, out.slice_mut(selection)?)
            .map_err(|error| error.during("matmul"))
    }

    /// Each has at least two axes, and `out` is not empty.
    fn multiply<T: Summable>(
        &self,
        left: View<T>,
        right: View<T>,
        mut out: ViewMut<T>,
    ) -> Result<()> {
        // The scale of any type narrower than `f64` is an `f32`.
        let is_wide = size_of::<T::Real>() == size_of::<f64>();
        let vanishes = if is_wide { self.scale == 0.0 } else { self.scale as f32 == 0.0 };
        if left.is_empty() || vanishes {
            // A sum of no terms equals one of zeros.
            let ([rows, columns], device) = (sides(out.shape()), left.device());
            let (left, right) =
                (Array::zeros(device, [rows, 1])?, Array::zeros(device, [1, columns])?);
            return self.scale(if vanishes { 1.0 } else { self.scale }).multiply(
                left.view(),
                right.view(),
                out,
            );
        }
        match [&left.raw, &right.raw, &out.raw].map(as_matrix) {
            // SAFETY: the matrices are those of the views, and `out` is borrowed mutably.
            [Some(a), Some(b), Some(c)] => unsafe {
                self.queue([&left.raw, &right.raw, &out.raw], [a, b, c])
            },
            [None, ..] => self.multiply(left.to_owned()?.view(), right, out),
            [_, None, _] => self.multiply(left, right.to_owned()?.view(), out),
            [.., None] => {
                let mut dense = if self.keep == 0.0 {
                    Array::zeros(out.device(), out.shape())
                } else {
                    out.to_owned()
                }?;
                self.multiply(left, right, dense.view_mut())?;
                out.assign(dense)
            }
        }
    }

    /// # Safety
    /// `matrices` must be those of `arrays`, of which the last is the caller's to change.
    unsafe fn queue(&self, arrays: [&RawArray; 3], matrices: [Matrix; 3]) -> Result<()> {
        let (shape, element) = (arrays[2].layout.shape(), arrays[2].element);
        let strides =
            |axis| arrays.map(|it| it.layout.broadcast_stride(axis, shape.len()) as usize);
        // The last axes of the batch go in one call, as far as one step walks through them.
        let (mut looped, mut batch, mut steps) = (shape.len() - 2, 1, [0; 3]);
        while let Some(axis) = looped.checked_sub(1) {
            if batch == 1 {
                steps = strides(axis);
            } else if shape[axis] > 1 && strides(axis) != steps.map(|step| step * batch) {
                break;
            }
            (looped, batch) = (axis, batch * shape[axis]);
        }
        let ([rows, columns], [_, inner]) = (sides(shape), sides(arrays[0].layout.shape()));
        for mut number in 0..shape[..looped].iter().product() {
            let starts_afresh = number == 0 && self.keep == 0.0 && arrays[2].is_whole();
            let mut placed = [0, 1, 2].map(|at| Matrix { step: steps[at], ..matrices[at] });
            for axis in 0..looped {
                for (matrix, stride) in placed.iter_mut().zip(strides(axis)) {
                    matrix.address += (number % shape[axis] * stride * element.size) as u64;
                }
                number /= shape[axis];
            }
            // The transpose of a product is the product of the transposes, in reverse order.
            let turned = [1, 0, 2]
                .map(|at| Matrix { is_transposed: !placed[at].is_transposed, ..placed[at] });
            let ([left, right, out], rows, columns) = if placed[2].is_transposed {
                (turned, columns, rows)
            } else {
                (placed, rows, columns)
            };
            let Self { scale, keep, allows_tf32 } = *self;
            let product = Product {
                element,
                batch,
                rows,
                columns,
                inner,
                left,
                right,
                out,
                scale,
                keep,
                allows_tf32,
                starts_afresh,
            };
            // SAFETY: the caller's promise.
            unsafe { arrays[2].buffer.device().multiply(product, arrays.map(|it| &it.buffer)) }?;
        }
        Ok(())
    }
}

/// The values for the last two axes.
fn sides<T: Copy>(values: &[T]) -> [T; 2] {
    [values[values.len() - 2], values[values.len() - 1]]
}

/// The first matrix of an array, if BLAS can reach all of them as they lie.
fn as_matrix(array: &RawArray) -> Option<Matrix> {
    let (shape, strides) = (array.layout.shape(), array.layout.strides());
    if shape.iter().zip(strides).any(|(&extent, &stride)| extent > 1 && stride < 0) {
        return None;
    }
    let (extents, strides) = (sides(shape), sides(strides));
    [(1, 0), (0, 1)].into_iter().find_map(|(along, across)| {
        let pitch = if extents[across] == 1 { extents[along] } else { strides[across] as usize };
        let fits = (extents[along] == 1 || strides[along] == 1) && pitch >= extents[along];
        fits.then(|| Matrix { address: array.address(), is_transposed: along == 0, pitch, step: 0 })
    })
}

fn product_shape(left: &Dimensions, right: &Dimensions) -> Result<Dimensions> {
    let inner = right.len().saturating_sub(2);
    if left.is_empty() || left.last() != right.get(inner) {
        bail!(
            Shape,
            "matmul: cannot multiply {left:?} by {right:?}; the rows of the first must be as long as the columns of the second"
        );
    }
    let [first, second] = [left, right].map(|shape| shape.without(|axis| axis + 2 >= shape.len()));
    if !first.broadcasts_with(&second) {
        bail!(Shape, "matmul: cannot broadcast the batches of {left:?} and {right:?}");
    }
    let (rows, columns) = (&left[first.len()..left.len() - 1], &right[inner + 1..]);
    Dimensions::new(&[&first.broadcast(&second)?, rows, columns].concat())
}
