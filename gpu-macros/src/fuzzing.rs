//! Mutated calls expand to well-formed Rust, which may be an error, and never panic.

#[path = "../../tests/fuzzing/mutation.rs"]
mod mutation;

use proc_macro2::TokenStream;
use quote::quote;

use crate::kernel::Macro;
use crate::{derive, expand};

const WORDS: &str = "fn unsafe mut &mut & pub const where : :: ; , -> < > = # ! ? * _ () [] {} \
    'a self Self crate r#fn r#type T T::Sum f32 bool usize [T] [T;2] (T,T) dyn impl a n i state \
    map \"\" \"\\0\" b\"x\" #[file] #[name=\"\"] #[cfg(x)] #[preamble=m!()] #[define=\"=\"]";

fn search(samples: &[&str], check: impl Fn(TokenStream)) {
    mutation::search(samples, &WORDS.split(' ').collect::<Vec<_>>(), 1200, |bytes| {
        String::from_utf8_lossy(bytes).parse().into_iter().for_each(&check);
    });
}

#[test]
fn kernels() {
    let samples = [
        r#"/** A. */ pub fn k<T: Float>(a: T, x: &mut T, t: &[u8]) -> (y: T, z: f32) { "y = a;" }"#,
        r##"#[preamble = "struct S { int n; };"] fn k<T>(x: T) -> T::Sum where T: Number {
            state: S, map: "S{x}", reduce: r#"a"#, identity: "S{}", finish: concat!("a", ".n") }"##,
        r#"fn k(x: i32) -> i32 { map: "x", reduce: "a + b", identity: "0" } fn j(x: &mut u8) { "" }"#,
        r#"#[launch_bounds = "N"] unsafe fn k<const N: usize>(x: &mut [f32], n: u32) { "x[n];" }"#,
        r##"#[source = "#include \"a.h\""] #[name = "k<T>"] #[define = "A=T"] #[option = "-G"]
            #[include_dir = "src"] unsafe fn k<T: Element>(x: &[T], t: &Texture<f32>);"##,
    ];
    search(&samples, |input| {
        for called in
            [Macro::Elementwise, Macro::Rowwise, Macro::Reduction, Macro::Scan, Macro::Raw]
        {
            assert_is_rust(expand::call(called, quote!(library; #input)));
        }
    });
}

#[test]
fn a_generic_with_no_name_is_one_error() {
    let expansion = expand::call(Macro::Elementwise, quote!(library; fn k<_>(x: &mut u8) { "" }));
    assert!(expansion.to_string().contains("name this type"), "{expansion}");
    assert_is_rust(expansion);
}

#[test]
fn derived_structs() {
    let samples = [
        "#[repr(C)] struct Point { visible: bool, place: [[f32; 2]; N], r#type: u16 }",
        "#[element(crate = a::b)] #[repr(C, align(16))] pub struct Pair { pub x: a::B }",
        "#[repr(packed)] struct Wrapper<T>(T);",
        "enum Choice { A, B }",
    ];
    search(&samples, |input| {
        syn::parse2(input).iter().map(derive::element).for_each(assert_is_rust);
    });
}

fn assert_is_rust(expansion: TokenStream) {
    if let Err(error) = syn::parse2::<syn::File>(expansion.clone()) {
        panic!("{error}, in {expansion}");
    }
}
