//! Gives raw kernels the contiguous memory that they need, from any view.

use crate::{Array, ArrayRef, Element, Result};

/// A view's elements in row-major order: the view itself if they lie so, and otherwise a copy.
pub(crate) enum Packed<'a, T: Element> {
    Borrowed(&'a ArrayRef<T>),
    Copied(Array<T>),
}

impl<'a, T: Element> Packed<'a, T> {
    pub fn new(view: &'a ArrayRef<T>) -> Result<Self> {
        Ok(if view.is_contiguous() { Self::Borrowed(view) } else { Self::Copied(view.to_owned()?) })
    }
}

impl<T: Element> std::ops::Deref for Packed<'_, T> {
    type Target = ArrayRef<T>;

    fn deref(&self) -> &ArrayRef<T> {
        match self {
            Self::Borrowed(view) => view,
            Self::Copied(array) => array,
        }
    }
}
