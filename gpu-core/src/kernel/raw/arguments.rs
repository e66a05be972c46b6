//! What a [`Module`](super::Module)'s kernels can be passed.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use crate::array::{Argument, Array, ArrayRef, TEXTURE, Texture, View, ViewMut};
use crate::array::{scalar, source, texture};
use crate::element::{Element, ElementType, Kind};
use crate::kernel::definition::Role;

/// How an argument is passed, and its type.
pub(super) type Type = (Role, &'static ElementType);

/// What [`Module::launch`](super::Module::launch) takes: a tuple of up to 24 scalars, borrowed arrays and
/// views, or a `Vec` of [`AnyArgument`]s.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of scalars, borrowed arrays and views",
    note = "write a single argument as `(x,)`"
)]
pub trait Arguments: sealed::Arguments {}

pub(super) mod sealed {
    use super::{Argument, Cow, ElementType, Role, Type};

    pub trait Arguments {
        fn types(&self) -> Cow<'static, [Type]>;
        fn with<R>(&self, action: impl FnOnce(&[Argument<'_>]) -> R) -> R;
    }

    pub trait Item {
        const TYPE: (Role, &'static ElementType);
        fn argument(&self) -> Argument<'_>;
    }
}

impl<T: Element> sealed::Item for T {
    const TYPE: (Role, &'static ElementType) = (Role::Value, T::KS_TYPE);

    fn argument(&self) -> Argument<'_> {
        scalar(self)
    }
}

impl<T> sealed::Item for &Texture<T> {
    const TYPE: (Role, &'static ElementType) = (Role::Value, TEXTURE);

    fn argument(&self) -> Argument<'_> {
        texture(self)
    }
}

macro_rules! items {
    ($role:ident: $($item:ty),+) => {$(
        impl<T: Element> sealed::Item for $item {
            const TYPE: (Role, &'static ElementType) = (Role::$role, T::KS_TYPE);

            fn argument(&self) -> Argument<'_> {
                source::<T, _>(self)
            }
        }
    )+};
}

items!(Whole: &Array<T>, &ArrayRef<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>);
items!(WholeMut: &mut Array<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);

macro_rules! tuples {
    ($($item:ident)*) => {
        #[doc(hidden)]
        impl<$($item: sealed::Item),*> Arguments for ($($item,)*) {}
        impl<$($item: sealed::Item),*> sealed::Arguments for ($($item,)*) {
            fn types(&self) -> Cow<'static, [Type]> {
                Cow::Borrowed(const { &[$($item::TYPE),*] })
            }

            #[allow(non_snake_case)]
            fn with<Output>(&self, action: impl FnOnce(&[Argument<'_>]) -> Output) -> Output {
                let ($($item,)*) = self;
                action(&[$(sealed::Item::argument($item)),*])
            }
        }
        tuples!(@shorter $($item)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);

/// An argument whose type is chosen at run time, such as by [`Module::parameters`](super::Module::parameters).
pub struct AnyArgument<'a> {
    item: Box<dyn Erased + 'a>,
    passed: Type,
}

trait Erased {
    fn argument(&self) -> Argument<'_>;
}

impl<T: sealed::Item> Erased for T {
    fn argument(&self) -> Argument<'_> {
        sealed::Item::argument(self)
    }
}

impl Erased for Vec<u8> {
    fn argument(&self) -> Argument<'_> {
        Argument::Scalar(self.as_ptr(), PhantomData)
    }
}

impl<'a> AnyArgument<'a> {
    /// A scalar, a borrowed array, a view or a borrowed texture.
    pub fn new<T: sealed::Item + 'a>(item: T) -> Self {
        Self { item: Box::new(item), passed: T::TYPE }
    }

    /// A value of any C type that has this many bytes, such as a struct or a vector.
    pub fn bytes(value: Vec<u8>) -> Self {
        Self { passed: (Role::Value, opaque(value.len())), item: Box::new(value) }
    }

    /// An array whose bytes are those of any C type of `size` bytes.
    pub fn structs(array: &'a mut Array<u8>, size: usize) -> Self {
        Self { item: Box::new(array), passed: (Role::WholeMut, opaque(size)) }
    }
}

impl std::fmt::Debug for AnyArgument<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "AnyArgument of {}", self.passed.1.name)
    }
}

/// A struct of which only the size is known.
fn opaque(size: usize) -> &'static ElementType {
    static KEPT: Mutex<Vec<&ElementType>> = Mutex::new(Vec::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.iter().copied().find(|it| it.size == size).unwrap_or_else(|| {
        let made = &*Box::leak(Box::new(ElementType {
            name: "bytes",
            c_name: "bytes",
            size,
            align: 1,
            kind: Kind::Struct(&[]),
        }));
        kept.push(made);
        made
    })
}

impl Arguments for Vec<AnyArgument<'_>> {}
impl sealed::Arguments for Vec<AnyArgument<'_>> {
    fn types(&self) -> Cow<'static, [Type]> {
        self.iter().map(|argument| argument.passed).collect()
    }

    fn with<R>(&self, action: impl FnOnce(&[Argument<'_>]) -> R) -> R {
        action(&self.iter().map(|argument| argument.item.argument()).collect::<Vec<_>>())
    }
}
