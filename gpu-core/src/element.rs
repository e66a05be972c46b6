//! The types that arrays hold and kernels compute with.

use std::cmp::Ordering;
use std::fmt::{Debug, Display};
use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use half::{bf16, f16};
use num_complex::Complex;

/// An element type as both Rust and CUDA C see it.
#[derive(Debug, PartialEq, Eq)]
pub struct ElementType {
    /// The name in Rust.
    pub name: &'static str,
    /// The name in CUDA C.
    pub c_name: &'static str,
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes.
    pub align: usize,
    /// What the bytes mean.
    pub kind: Kind,
}

/// The family of an element type.
#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    /// `bool`.
    Bool,
    /// A two's complement integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// A binary floating-point number.
    Float,
    /// A real and an imaginary part.
    Complex,
    /// A `repr(C)` struct.
    Struct(&'static [Field]),
}

/// One field of a struct element.
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    /// The name, in both languages.
    pub name: &'static str,
    /// Bytes from the start of the struct.
    pub offset: usize,
    /// The type of the field, or of its items if it is an array.
    pub element: &'static ElementType,
    /// The lengths of nested arrays, outermost first. Empty for a plain field.
    pub lengths: &'static [usize],
}

impl ElementType {
    /// Describes `T`.
    pub const fn of<T>(name: &'static str, c_name: &'static str, kind: Kind) -> Self {
        // No device aligns its allocations further.
        assert!(align_of::<T>() <= 256, "an element cannot be aligned to more than 256 bytes");
        Self { name, c_name, size: size_of::<T>(), align: align_of::<T>(), kind }
    }

    /// Rewrites every `bool` in `count` elements as 0 or 1: a kernel can store any byte there.
    ///
    /// # Safety
    /// `data` must be valid for reading and writing `count` elements of this type.
    pub(crate) unsafe fn repair_bools(&self, data: *mut u8, count: usize) {
        match self.kind {
            // SAFETY: the caller vouches for `count` bytes.
            Kind::Bool => unsafe { std::slice::from_raw_parts_mut(data, count) }
                .iter_mut()
                .for_each(|byte| *byte = u8::from(*byte != 0)),
            Kind::Struct(fields) => {
                for field in fields.iter().filter(|field| field.element.holds_bool()) {
                    let items = field.lengths.iter().product();
                    for start in (0..count).map(|at| at * self.size + field.offset) {
                        // SAFETY: the field lies inside one of the caller's elements.
                        unsafe { field.element.repair_bools(data.add(start), items) };
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether some of an element's bytes belong to no field.
    pub(crate) fn has_padding(&self) -> bool {
        let Kind::Struct(fields) = self.kind else { return false };
        let bytes = |field: &Field| field.element.size * field.lengths.iter().product::<usize>();
        fields.iter().map(bytes).sum::<usize>() < self.size
            || fields.iter().any(|field| field.element.has_padding())
    }

    fn holds_bool(&self) -> bool {
        match self.kind {
            Kind::Struct(fields) => fields.iter().any(|field| field.element.holds_bool()),
            _ => self.kind == Kind::Bool,
        }
    }
}

/// Seals [`Element`], and ties a Rust type to its description.
///
/// # Safety
/// `KS_TYPE` must give the true layout of `Self`, and apart from its `bool`s every bit pattern must
/// be a valid value.
pub unsafe trait Described {
    /// The description. `T: Element` puts it in scope, so its name must not be one of a user's trait.
    const KS_TYPE: &'static ElementType;
}

/// A type that an [`Array`](crate::Array) can hold and a kernel can take.
///
/// These are `bool`, the 8- to 64-bit integers, [`f16`](struct@f16), [`bf16`], `f32`, `f64`,
/// [`Complex`] numbers, and `repr(C)` structs that derive `Element`.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Element, elementwise};
/// #[derive(Clone, Copy, Element)]
/// #[repr(C)]
/// struct Size {
///     width: f32,
///     height: f32,
/// }
/// elementwise! {
///     fn area(size: Size) -> (y: f32) { "y = size.width * size.height;" }
/// }
/// let sizes = Array::from_slice(&Device::auto()?, &[Size { width: 2.0, height: 3.0 }])?;
/// assert_eq!(area(&sizes)?.to_vec()?, [6.0]);
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
///
/// A struct may be aligned to at most 256 bytes:
///
/// ```compile_fail,E0080
/// # use kernelsmith_core::{Array, Device, Element};
/// #[derive(Clone, Copy, Element)]
/// #[repr(C, align(512))]
/// struct Page { first: u8 }
/// let pages = Array::<Page>::zeros(&Device::cpu().unwrap(), 1);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type of a kernel or an array",
    note = "use bool, a sized integer such as u32, a float, a complex number, or a struct that derives Element"
)]
pub trait Element: Described + Input<Self> + Copy + Send + Sync + 'static {}

/// What a parameter `x: T` takes: a `T`, or anything that is a [`Source`](crate::Source) of `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a parameter of type `{T}`",
    label = "expected a `{T}`, or an array or a view of `{T}`",
    note = "an expression needs `.eval()?`, a `Result` needs `?`, and host data `Array::from_slice`"
)]
pub trait Input<T>: Passed<T> {}

/// Tells a scalar from an array.
///
/// # Safety
/// Either `Self` is `T`, or the method gives a `RawArray` of `T`.
pub unsafe trait Passed<T> {
    /// The array, unless this is a scalar.
    fn ks_array(&self) -> Option<&dyn std::any::Any> {
        None
    }
}

/// The description of `T`. The macros go through this so that rustc's error names [`Element`].
pub const fn describe<T: Element>() -> &'static ElementType {
    T::KS_TYPE
}

mod sealed {
    pub trait BuiltIn {}
}

/// An element that has arithmetic: any but a struct. Results have the types that NumPy gives them.
pub trait Summable: Element + sealed::BuiltIn {
    /// 64 bits wide for `bool` and the integers, and otherwise `Self`.
    type Sum: Summable;
    /// `f64` for `bool` and the integers, and otherwise `Self`.
    type Mean: Summable;
    /// The type of a sine or a root: the narrowest float that holds an integer, or else `Self`.
    type Inexact: Summable;
    /// The type of a complex number's parts, and otherwise `Self`.
    type Real: Ordered;
}

/// An element that can be compared: `bool` or a [`Number`].
pub trait Ordered: Summable<Real = Self> + PartialOrd + Default + Debug + Display {}

/// An integer or a real floating-point element.
pub trait Number: Ordered {}

/// An integer element.
pub trait Integer: Number + Ord + Into<i128> + TryFrom<i128> {}

/// A real floating-point element: [`f16`](struct@f16), [`bf16`], `f32` or `f64`.
///
/// It has Rust's arithmetic, so generic code can compute with the results of reductions.
pub trait Float:
    Number
    + Summable<Sum = Self, Mean = Self, Inexact = Self>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// The nearest value of this type, for code that is generic over floats.
    fn nearest(value: f64) -> Self;
}

macro_rules! floats {
    ($($float:ty = $nearest:expr),+) => {$(
        impl Float for $float {
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
        }
    )+};
}

floats! {
    f16 = |value| f16::from_f32(round_to_odd(value)),
    bf16 = |value| bf16::from_f32(round_to_odd(value)),
    f32 = |value| value as f32,
    f64 = f64::from
}

/// Gives an inexact result an odd last bit, so that rounding it again equals rounding `value` once.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    match value.partial_cmp(&nearest.into()).filter(|_| nearest.to_bits() & 1 == 0) {
        Some(Ordering::Less) => nearest.next_down(),
        Some(Ordering::Greater) => nearest.next_up(),
        _ => nearest,
    }
}

macro_rules! elements {
    ($($rust:ty = $c:literal, $kind:ident, $sum:ty, $mean:ty, $inexact:ty, $real:ty $(, $class:ident)*;)+) => {$(
        // SAFETY: the size and alignment are the type's own, and it is plain data.
        unsafe impl Described for $rust {
            const KS_TYPE: &'static ElementType =
                &ElementType::of::<Self>(stringify!($rust), $c, Kind::$kind);
        }
        // SAFETY: it is a scalar of its own type.
        unsafe impl Passed<$rust> for $rust {}
        impl Input<$rust> for $rust {}
        impl Element for $rust {}
        impl sealed::BuiltIn for $rust {}
        impl Summable for $rust {
            type Sum = $sum;
            type Mean = $mean;
            type Inexact = $inexact;
            type Real = $real;
        }
        $(impl $class for $rust {})*
    )+};
}

elements! {
    bool = "bool", Bool, i64, f64, f16, Self, Ordered;
    i8 = "signed char", Signed, i64, f64, f16, Self, Ordered, Number, Integer;
    i16 = "short", Signed, i64, f64, f32, Self, Ordered, Number, Integer;
    i32 = "int", Signed, i64, f64, f64, Self, Ordered, Number, Integer;
    i64 = "long long", Signed, i64, f64, f64, Self, Ordered, Number, Integer;
    u8 = "unsigned char", Unsigned, u64, f64, f16, Self, Ordered, Number, Integer;
    u16 = "unsigned short", Unsigned, u64, f64, f32, Self, Ordered, Number, Integer;
    u32 = "unsigned int", Unsigned, u64, f64, f64, Self, Ordered, Number, Integer;
    u64 = "unsigned long long", Unsigned, u64, f64, f64, Self, Ordered, Number, Integer;
    f16 = "ks::f16", Float, Self, Self, Self, Self, Ordered, Number;
    bf16 = "ks::bf16", Float, Self, Self, Self, Self, Ordered, Number;
    f32 = "float", Float, Self, Self, Self, Self, Ordered, Number;
    f64 = "double", Float, Self, Self, Self, Self, Ordered, Number;
    Complex<f32> = "ks::complex<float>", Complex, Self, Self, Self, f32;
    Complex<f64> = "ks::complex<double>", Complex, Self, Self, Self, f64;
}
