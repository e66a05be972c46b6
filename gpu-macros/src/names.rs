//! Which Rust names and types can cross into CUDA C.

use syn::ext::IdentExt;
use syn::{Error, Ident, Result, Type};

use crate::syntax::{bare, word};

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof union unsigned using virtual void volatile wchar_t while xor xor_eq";

const BUILT_INS: &str = "threadIdx blockIdx blockDim gridDim warpSize NULL NAN INFINITY";

const PRIMITIVES: &str = "bool char str f16 bf16 f32 f64 i8 i16 i32 i64 i128 isize \
    u8 u16 u32 u64 u128 usize";

const VECTOR_ITEMS: &str = "char uchar short ushort int uint long ulong longlong ulonglong \
    float double";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|word| word == name)
}

fn refuse(name: &Ident, reason: &str) -> Result<()> {
    Err(Error::new(name.span(), format!("`{}` {reason}; choose another name", name.unraw())))
}

/// Checks a name that generated CUDA C declares.
pub fn check_c_name(name: &Ident) -> Result<()> {
    let text = name.unraw().to_string();
    if lists(KEYWORDS, &text) {
        refuse(name, "is a keyword in CUDA C")
    } else if lists(BUILT_INS, &text) {
        refuse(name, "is built into CUDA C")
    } else if text.starts_with("ks_") {
        refuse(name, "starts with `ks_`, which generated code keeps for itself")
    } else if text.starts_with("__") {
        refuse(name, "starts with `__`, which CUDA C keeps for itself")
    } else if !text.is_ascii() {
        refuse(name, "is not ASCII, which names in CUDA C must be")
    } else {
        Ok(())
    }
}

/// Whether this names one of CUDA's vector types, such as `float2`.
pub fn is_vector(name: &Ident) -> bool {
    let text = name.unraw().to_string();
    text.strip_suffix(['1', '2', '3', '4']).is_some_and(|item| lists(VECTOR_ITEMS, item))
}

/// Checks the name of a type that generated CUDA C declares.
pub fn check_c_type_name(name: &Ident) -> Result<()> {
    if is_vector(name) || lists("dim3 size_t ks", &name.unraw().to_string()) {
        return refuse(name, "is built into CUDA C");
    }
    check_c_name(name)
}

/// Checks the name of a kernel, which CUDA C never sees but which also names a Rust type.
pub fn check_kernel_name(name: &Ident) -> Result<()> {
    if lists(PRIMITIVES, &name.unraw().to_string()) {
        return refuse(name, "is a type, which the kernel's own type of that name would hide");
    }
    Ok(())
}

/// Refuses the types that are plainly no elements. The compiler checks the others.
pub fn check_element(ty: &Type) -> Result<()> {
    let message = match (bare(ty), word(ty).map(Ident::to_string).as_deref()) {
        (_, Some("usize")) => "`usize` has no fixed size on a device; use `u32` or `u64`",
        (_, Some("isize")) => "`isize` has no fixed size on a device; use `i32` or `i64`",
        (_, Some("u128" | "i128")) => "the integers of a kernel have at most 64 bits",
        (_, Some("float")) => "write the Rust type here: C's `float` is `f32`",
        (_, Some("double")) => "write the Rust type here: C's `double` is `f64`",
        (_, Some("int")) => "write the Rust type here: C's `int` is `i32`",
        (_, Some("char")) => "`char` is no element; C's `char` is `i8` or `u8`",
        (Type::Path(_) | Type::Macro(_), _) => return Ok(()),
        (Type::Ptr(_), _) => "write `&[T]` or `&mut [T]` for a pointer to device memory",
        (Type::Array(_) | Type::Tuple(_), _) => {
            "arrays and tuples are no elements; put the items in a struct that derives `Element`"
        }
        _ => "expected an element type, such as `f32` or `T`",
    };
    Err(Error::new_spanned(ty, message))
}

/// The C type of a const generic.
pub fn c_type_of_constant(ty: &Type) -> Result<&'static str> {
    Ok(match word(ty).map(Ident::to_string).as_deref() {
        Some("bool") => "bool",
        Some("i8") => "signed char",
        Some("i16") => "short",
        Some("i32") => "int",
        Some("i64" | "isize") => "long long",
        Some("u8") => "unsigned char",
        Some("u16") => "unsigned short",
        Some("u32") => "unsigned int",
        Some("u64" | "usize") => "unsigned long long",
        _ => {
            let message = "a kernel's constant must be `bool` or an integer of at most 64 bits";
            return Err(Error::new_spanned(ty, message));
        }
    })
}
