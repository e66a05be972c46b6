//! Printing arrays.

use std::fmt::{self, Debug, Display, Formatter};

use crate::array::{Array, ArrayRef, View, ViewMut};
use crate::device::peek;
use crate::element::Element;

/// Copies the elements to the host and prints them as ndarray does. If that fails, it prints why,
/// and its next read-back still gets the error.
impl<T: Element + Display> Display for ArrayRef<T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match peek(|| self.to_ndarray()) {
            Ok(host) => Display::fmt(&host, formatter),
            Err(error) => write!(formatter, "<unreadable array: {error}>"),
        }
    }
}

/// Prints the type, the shape and the device, and does not wait for the device.
impl<T: Element> Debug for ArrayRef<T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?} on {}", T::KS_TYPE.name, self.shape(), self.device())
    }
}

macro_rules! print_as_reference {
    ($($array:ty),+) => {$(
        impl<T: Element + Display> Display for $array {
            fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
                Display::fmt(&**self, formatter)
            }
        }

        impl<T: Element> Debug for $array {
            fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
                Debug::fmt(&**self, formatter)
            }
        }
    )+};
}

print_as_reference!(Array<T>, View<'_, T>, ViewMut<'_, T>);
