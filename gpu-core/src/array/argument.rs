//! What a caller can pass for each kind of kernel parameter.

use std::any::Any;
use std::marker::PhantomData;

use super::{Array, ArrayRef, RawArray, View, ViewMut};
use crate::device::{Buffer, RawTexture};
use crate::element::{Element, Input, Integer, Passed};

/// What a parameter `x: &[T]` takes: an array or a view of `T`, or a reference to one.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Result, Source};
/// fn range(x: impl Source<f32>) -> Result<f32> {
///     let x = x.as_array_ref();
///     Ok(x.max()? - x.min()?)
/// }
/// let x = Array::from_slice(&Device::auto()?, &[1.0, 4.0])?;
/// assert_eq!((range(&x)?, range(x.t())?), (3.0, 3.0));
/// # Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a parameter of type `&[{T}]`",
    label = "expected an array or a view of `{T}`",
    note = "an expression needs `.eval()?`, a `Result` needs `?`, and host data `Array::from_slice`"
)]
pub trait Source<T>: Input<T> + sealed::Source {
    /// The array or the view, for a function of your own that takes an `impl Source<T>`.
    fn as_array_ref(&self) -> &ArrayRef<T>;
}

/// What a parameter `x: &mut T` or `x: &mut [T]` takes: a `&mut Array<T>` or a mutable view.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a parameter that is written as `{T}`",
    label = "expected `&mut Array<{T}>` or a mutable view of `{T}`"
)]
pub trait Target<T>: Source<T> + sealed::Target {
    /// A mutable view of all the elements.
    fn as_view_mut(&mut self) -> ViewMut<'_, T>;
}

/// What `by_key` takes: a [`Source`] of any integer, whose type a call need not spell out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for the keys",
    label = "expected an array or a view of integers"
)]
pub trait Keys: sealed::Source {
    /// The array or the view.
    fn keys(&self) -> &ArrayRef<impl Integer>;
}

mod sealed {
    // A derived struct is an `Input` of itself, and must not be made to pass for an array.
    pub trait Source {}
    pub trait Target {}
}

/// An argument without its type.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// The address of a value.
    Scalar(*const u8, PhantomData<&'a ()>),
    /// An array or a view.
    Array(&'a RawArray),
    /// A texture, whose handle is passed as a value.
    Texture(&'a RawTexture),
}

impl<'a> Argument<'a> {
    pub(crate) fn array(&self) -> Option<&'a RawArray> {
        match *self {
            Self::Array(array) => Some(array),
            Self::Scalar(..) | Self::Texture(_) => None,
        }
    }

    /// The device memory that it refers to.
    pub(crate) fn buffer(&self) -> Option<&'a Buffer> {
        match *self {
            Self::Array(array) => Some(&array.buffer),
            Self::Texture(texture) => Some(&texture.buffer),
            Self::Scalar(..) => None,
        }
    }
}

macro_rules! sources {
    ($($source:ty),+) => {$(
        // SAFETY: the array holds `T`.
        unsafe impl<T: Element> Passed<T> for $source {
            fn ks_array(&self) -> Option<&dyn Any> {
                Some(&self.raw)
            }
        }
        impl<T: Element> Input<T> for $source {}
        impl<T: Element> sealed::Source for $source {}
        impl<T: Element> Source<T> for $source {
            fn as_array_ref(&self) -> &ArrayRef<T> {
                self
            }
        }
        impl<T: Integer> Keys for $source {
            fn keys(&self) -> &ArrayRef<impl Integer> {
                Source::<T>::as_array_ref(self)
            }
        }
    )+};
}

sources!(Array<T>, &mut Array<T>, ArrayRef<T>, View<'_, T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);

// SAFETY: a source is an array of `T`.
unsafe impl<T, S: Source<T>> Passed<T> for &S {
    fn ks_array(&self) -> Option<&dyn Any> {
        S::ks_array(self)
    }
}
impl<T, S: Source<T>> Input<T> for &S {}
impl<S: sealed::Source> sealed::Source for &S {}
impl<T, S: Source<T>> Source<T> for &S {
    fn as_array_ref(&self) -> &ArrayRef<T> {
        S::as_array_ref(self)
    }
}
impl<S: Keys> Keys for &S {
    fn keys(&self) -> &ArrayRef<impl Integer> {
        S::keys(self)
    }
}

macro_rules! targets {
    ($($target:ty),+) => {$(
        impl<T: Element> sealed::Target for $target {}
        impl<T: Element> Target<T> for $target {
            fn as_view_mut(&mut self) -> ViewMut<'_, T> {
                self.view_mut()
            }
        }
    )+};
}

targets!(&mut Array<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);

/// The argument for `x: T` of a raw kernel.
pub fn scalar<T: Element>(value: &T) -> Argument<'_> {
    Argument::Scalar(std::ptr::from_ref(value).cast(), PhantomData)
}

/// The argument for `x: T`.
#[inline]
pub fn input<T, A: Input<T>>(value: &A) -> Argument<'_> {
    match value.ks_array().and_then(|array| array.downcast_ref()) {
        Some(array) => Argument::Array(array),
        None => Argument::Scalar(std::ptr::from_ref(value).cast(), PhantomData),
    }
}

/// The argument for `x: &[T]`.
pub fn source<T, A: Source<T>>(array: &A) -> Argument<'_> {
    input(array)
}

/// The argument for `x: &mut T` or `x: &mut [T]`.
pub fn target<T, A: Target<T>>(array: &mut A) -> Argument<'_> {
    input::<T, A>(array)
}

/// What a raw kernel's `Option<&mut [T]>` refers to: an array or a mutable view.
pub trait Writable<T>: sealed::Source {
    /// The elements.
    fn elements(&self) -> &ArrayRef<T>;
}

impl<T: Element> Writable<T> for Array<T> {
    fn elements(&self) -> &ArrayRef<T> {
        self
    }
}

impl<T: Element> Writable<T> for ViewMut<'_, T> {
    fn elements(&self) -> &ArrayRef<T> {
        self
    }
}

/// The argument for `x: Option<&[T]>` or `x: Option<&mut [T]>` of a raw kernel.
pub fn optional<T>(array: Option<&ArrayRef<T>>) -> Argument<'_> {
    array.map_or(scalar(&0u64), |array| Argument::Array(&array.raw))
}
