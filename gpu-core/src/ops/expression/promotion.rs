//! The type in which two elements of different types meet.

use half::{bf16, f16};
use num_complex::Complex;

use crate::element::Summable;

/// NumPy's rule for the common type of two arrays: `i32` with `f32` gives `f64`.
///
/// NumPy has no `bf16`. It promotes as `f16` does, and the two together give `f32`.
pub trait Promote<Other: Summable>: Summable {
    /// The narrowest type that holds both, or `f64` for integers that none holds.
    type Common: Summable;
}

impl<T: Summable> Promote<T> for T {
    type Common = T;
}

/// Each row gives a type's common type with that of each row below it.
macro_rules! promotions {
    ($last:ident:;) => {};
    ($row:ident: $($common:ident)+; $($column:ident: $($rest:ident)*;)+) => {
        $(
            #[doc(hidden)]
            impl Promote<$column> for $row {
                type Common = $common;
            }
            #[doc(hidden)]
            impl Promote<$row> for $column {
                type Common = $common;
            }
        )+
        promotions!($($column: $($rest)*;)+);
    };
}

type C32 = Complex<f32>;
type C64 = Complex<f64>;

promotions! {
    //    i8   i16  i32  i64  u8   u16  u32  u64  f16  bf16 f32  f64  C32  C64
    bool: i8   i16  i32  i64  u8   u16  u32  u64  f16  bf16 f32  f64  C32  C64;
    i8:        i16  i32  i64  i16  i32  i64  f64  f16  bf16 f32  f64  C32  C64;
    i16:            i32  i64  i16  i32  i64  f64  f32  f32  f32  f64  C32  C64;
    i32:                 i64  i32  i32  i64  f64  f64  f64  f64  f64  C64  C64;
    i64:                      i64  i64  i64  f64  f64  f64  f64  f64  C64  C64;
    u8:                            u16  u32  u64  f16  bf16 f32  f64  C32  C64;
    u16:                                u32  u64  f32  f32  f32  f64  C32  C64;
    u32:                                     u64  f64  f64  f64  f64  C64  C64;
    u64:                                          f64  f64  f64  f64  C64  C64;
    f16:                                               f32  f32  f64  C32  C64;
    bf16:                                                   f32  f64  C32  C64;
    f32:                                                         f64  C32  C64;
    f64:                                                              C64  C64;
    C32:                                                                   C64;
    C64:;
}
