//! Shapes: their limits, and NumPy's broadcasting rule.

use std::ops::{Deref, DerefMut};

use super::MAX_RANK;
use crate::error::{Result, bail};

/// The shape of an array: an array, slice or `Vec` of `usize`, or one `usize` for one axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    label = "expected a `usize`, or an array of them such as `[2, 3]`"
)]
pub trait Shape: sealed::Shape {}

mod sealed {
    pub trait Shape {
        fn extents(&self) -> &[usize];
    }
}

#[diagnostic::do_not_recommend]
impl<S: sealed::Shape + ?Sized> Shape for S {}

impl sealed::Shape for usize {
    fn extents(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl sealed::Shape for [usize] {
    fn extents(&self) -> &[usize] {
        self
    }
}

impl<const RANK: usize> sealed::Shape for [usize; RANK] {
    fn extents(&self) -> &[usize] {
        self
    }
}

impl sealed::Shape for Vec<usize> {
    fn extents(&self) -> &[usize] {
        self
    }
}

impl<S: sealed::Shape + ?Sized> sealed::Shape for &S {
    fn extents(&self) -> &[usize] {
        S::extents(self)
    }
}

/// Refuses axes that `shape` lacks, and any that is named twice.
pub(crate) fn check_axes(operation: &str, shape: &[usize], axes: &[usize]) -> Result<()> {
    for (at, axis) in axes.iter().enumerate() {
        extent(operation, shape, *axis)?;
        if axes[..at].contains(axis) {
            bail!(Shape, "{operation}: axis {axis} is repeated in {axes:?}");
        }
    }
    Ok(())
}

/// The length of an axis that the caller of `operation` named.
pub(crate) fn extent(operation: &str, shape: &[usize], axis: usize) -> Result<usize> {
    match shape.get(axis) {
        Some(&extent) => Ok(extent),
        None => bail!(Shape, "{operation}: axis {axis} is out of range for the shape {shape:?}"),
    }
}

/// A shape held by value. The product of its non-zero extents fits an `isize`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Dimensions {
    rank: usize,
    extents: [usize; MAX_RANK],
}

impl Dimensions {
    #[inline]
    pub fn new(shape: &[usize]) -> Result<Self> {
        if shape.len() > MAX_RANK {
            bail!(
                Shape,
                "the shape {shape:?} has {} axes, and the limit is {MAX_RANK}",
                shape.len()
            );
        }
        let product =
            shape.iter().try_fold(1usize, |product, &extent| product.checked_mul(extent.max(1)));
        // No allocation limits an empty array, whose strides must still fit when counted in bytes.
        let limit = if shape.contains(&0) { isize::MAX >> 16 } else { isize::MAX };
        if product.is_none_or(|product| product > limit as usize) {
            bail!(
                OutOfMemory,
                "the shape {shape:?} is too large: its size overflows, and no memory could hold it"
            );
        }
        let extents = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(0));
        Ok(Self { rank: shape.len(), extents })
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.iter().product()
    }

    /// Whether NumPy would broadcast the two shapes together.
    pub fn broadcasts_with(&self, other: &Self) -> bool {
        self.iter().rev().zip(other.iter().rev()).all(|(&a, &b)| a == b || a == 1 || b == 1)
    }

    /// The common shape of two that pass [`Self::broadcasts_with`].
    pub fn broadcast(&self, other: &Self) -> Result<Self> {
        let (mut long, short) =
            if self.rank >= other.rank { (*self, other) } else { (*other, self) };
        for (extent, &other) in long.iter_mut().rev().zip(short.iter().rev()) {
            if *extent == 1 {
                *extent = other;
            }
        }
        Self::new(&long)
    }

    /// The shape without the axes for which `dropped` holds.
    pub fn without(&self, dropped: impl Fn(usize) -> bool) -> Self {
        let mut rest = Self::default();
        for axis in (0..self.rank).filter(|&axis| !dropped(axis)) {
            rest.extents[rest.rank] = self.extents[axis];
            rest.rank += 1;
        }
        rest
    }
}

impl Deref for Dimensions {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.extents[..self.rank]
    }
}

impl DerefMut for Dimensions {
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.extents[..self.rank]
    }
}

impl std::fmt::Debug for Dimensions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}", &**self)
    }
}
