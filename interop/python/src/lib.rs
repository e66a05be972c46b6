//! Passes arrays between Kernelsmith and Python by DLPack, with no copy, for PyO3 extensions.
//!
//! ```no_run
//! use kernelsmith_python::{Exported, Imported};
//! use pyo3::prelude::*;
//!
//! kernelsmith::elementwise! {
//!     fn square(x: f32) -> (y: f32) { "y = x * x;" }
//! }
//!
//! #[pyfunction]
//! fn squared(x: &Bound<'_, PyAny>) -> PyResult<Exported> {
//!     kernelsmith_python::with_arrays([x], |[x]: [Imported<'_>; 1]| Exported::new(square(x.view()?)?))
//! }
//! ```

mod export;
mod import;

use dlpark::ffi::{DLDataType, DLDataTypeCode};
use kernelsmith::{Complex, Element, Error, ErrorKind, bf16, f16};
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};

pub use export::Exported;
pub use import::{Imported, with_arrays};

/// An element type that DLPack has too.
pub trait Shared: Element + sealed::Shared {}
impl<T: Element + sealed::Shared> Shared for T {}

mod sealed {
    pub trait Shared {
        const DTYPE: super::DLDataType;
    }
}

macro_rules! shared {
    ($($code:ident: $($element:ty),+;)+) => {$($(
        impl sealed::Shared for $element {
            const DTYPE: DLDataType = DLDataType::scalar(DLDataTypeCode::$code, 8 * size_of::<Self>() as u8);
        }
    )+)+};
}

shared! {
    BOOL: bool;
    INT: i8, i16, i32, i64;
    UINT: u8, u16, u32, u64;
    FLOAT: f16, f32, f64;
    BFLOAT: bf16;
    COMPLEX: Complex<f32>, Complex<f64>;
}

/// The type's name in NumPy.
fn name_of(dtype: DLDataType) -> String {
    let kind = match dtype.code {
        _ if dtype.lanes != 1 => return format!("{dtype:?}"),
        DLDataTypeCode::BOOL => return "bool".into(),
        DLDataTypeCode::INT => "int",
        DLDataTypeCode::UINT => "uint",
        DLDataTypeCode::FLOAT => "float",
        DLDataTypeCode::BFLOAT => "bfloat",
        DLDataTypeCode::COMPLEX => "complex",
        _ => return format!("{dtype:?}"),
    };
    format!("{kind}{}", dtype.bits)
}

/// The Python exception for an error: `ValueError` for bad arguments, `MemoryError`, or `RuntimeError`.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Argument | ErrorKind::Shape | ErrorKind::DeviceMismatch => {
            PyValueError::new_err(message)
        }
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
