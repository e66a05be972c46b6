//! Procedural macros behind the `kernelsmith` crate, which wraps and documents them.
//!
//! A call is parsed (`syntax`, `snippet`), checked (`validate`, `names`), and turned into a static
//! description and a thin function (`describe`, `expand`). The wrappers pass `$crate;` first.

mod crate_name;
mod derive;
mod describe;
mod expand;
mod files;
mod folds;
#[cfg(test)]
mod fuzzing;
mod kernel;
mod maps;
mod names;
mod snippet;
mod syntax;
mod tuned;
mod validate;

use proc_macro::TokenStream;

use crate::kernel::Macro;

/// The implementation of `kernelsmith::elementwise!`.
#[proc_macro]
pub fn elementwise(input: TokenStream) -> TokenStream {
    expand::call(Macro::Elementwise, input.into()).into()
}

/// The implementation of `kernelsmith::rowwise!`.
#[proc_macro]
pub fn rowwise(input: TokenStream) -> TokenStream {
    expand::call(Macro::Rowwise, input.into()).into()
}

/// The implementation of `kernelsmith::reduction!`.
#[proc_macro]
pub fn reduction(input: TokenStream) -> TokenStream {
    expand::call(Macro::Reduction, input.into()).into()
}

/// The implementation of `kernelsmith::scan!`.
#[proc_macro]
pub fn scan(input: TokenStream) -> TokenStream {
    expand::call(Macro::Scan, input.into()).into()
}

/// The implementation of `kernelsmith::raw_kernel!`.
#[proc_macro]
pub fn raw_kernel(input: TokenStream) -> TokenStream {
    expand::call(Macro::Raw, input.into()).into()
}

/// Lets arrays hold a `#[repr(C)]` struct, and declares it to the kernels that use it.
///
/// The struct must be `Copy`, have no generics, and have named fields that are elements or arrays
/// of elements. A kernel can store any value in a field, even in a private one.
///
/// The derive finds the library under the name that `Cargo.toml` gives it. If it is reached some
/// other way, say where with `#[element(crate = path::to::kernelsmith)]`.
#[proc_macro_derive(Element, attributes(element))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    derive::element(&syn::parse_macro_input!(input)).into()
}
