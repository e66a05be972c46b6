//! The ways to call a reduction or a scan.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, Index, Type};

use crate::describe;
use crate::expand::{Entry, local, one_or_tuple};
use crate::kernel::{Parameter, Signature};

/// A function of the companion type: its name, its docs and what it does.
type Method = (&'static str, &'static str, Entry);

pub struct Folds<'a> {
    pub library: &'a TokenTree,
    pub private: &'a TokenStream,
    pub signature: &'a Signature,
}

/// The definition of a struct that is laid out as C lays out the named results, and its type.
fn results_struct(results: &[Parameter]) -> (TokenStream, TokenStream) {
    let generics: Vec<_> = (0..results.len()).map(|at| format_ident!("R{at}")).collect();
    let types = results.iter().map(|result| &result.element);
    let definition = quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #[repr(C)]
        struct __Results<#(#generics),*>(#(#generics),*);
    };
    (definition, quote!(__Results<#(#types),*>))
}

/// An expression for the `&'static ElementType` of that struct.
pub fn describe_results(results: &[Parameter], private: &TokenStream) -> TokenStream {
    let (definition, ty) = results_struct(results);
    let fields = results.iter().enumerate().map(|(at, result)| {
        let (name, at) = (result.name.unraw().to_string(), Index::from(at));
        let element = describe::element_type(&result.element, private);
        quote! {
            #private::Field {
                name: #name, offset: ::core::mem::offset_of!(#ty, #at), element: #element, lengths: &[],
            }
        }
    });
    quote! {
        const {
            #definition
            &#private::ElementType::of::<#ty>(
                "results", "ks_results", #private::Kind::Struct(const { &[#(#fields),*] }),
            )
        }
    }
}

impl Folds<'_> {
    fn types(&self) -> impl Iterator<Item = &Type> {
        let named = self.signature.results.iter().map(|result| &result.element);
        self.signature.result.iter().chain(named)
    }

    fn targets(&self) -> Vec<Ident> {
        let named = self.signature.results.iter().map(|result| result.name.clone());
        self.signature.result.iter().map(|_| local("out")).chain(named).collect()
    }

    /// An entry that returns the new arrays that `launch` gives.
    fn returning(&self, leading: Option<TokenStream>, launch: TokenStream) -> Entry {
        let Self { library, private, .. } = self;
        let arrays: Vec<_> =
            (0..self.types().count()).map(|at| local(&format!("result_{at}"))).collect();
        let typed = one_or_tuple(arrays.iter().map(|array| quote!(#private::typed(#array))));
        Entry {
            leading,
            trailing: None,
            returns: one_or_tuple(self.types().map(|ty| quote!(#library::Array<#ty>))),
            launch: quote!(#launch.map(|[#(#arrays),*]| #typed)),
        }
    }

    /// An entry that takes an array for each result, and gives `launch` the list of them.
    fn writing(
        &self,
        leading: Option<TokenStream>,
        launch: impl FnOnce(TokenStream) -> TokenStream,
    ) -> Entry {
        let Self { library, private, .. } = self;
        let (targets, types) = (self.targets(), Vec::from_iter(self.types()));
        Entry {
            leading,
            trailing: Some(quote!(#(mut #targets: impl #library::Target<#types>),*)),
            returns: quote!(()),
            launch: launch(quote!([#(#private::target::<#types, _>(&mut #targets)),*])),
        }
    }

    /// The reduction of all elements.
    pub fn reduction(&self) -> Entry {
        let Self { private, signature, .. } = self;
        let [kernel, arguments, all] = ["kernel", "arguments", "all"].map(local);
        let launch = if signature.results.is_empty() {
            quote!(#private::reduce_all(#kernel, &#arguments))
        } else {
            let (definition, ty) = results_struct(&signature.results);
            let numbers = (0..signature.results.len()).map(Index::from);
            let fields = one_or_tuple(numbers.map(|at| quote!(#all.#at)));
            quote! {
                #definition
                #private::reduce_all::<#ty>(#kernel, &#arguments).map(|#all| #fields)
            }
        };
        let returns = one_or_tuple(self.types().map(|ty| quote!(#ty)));
        Entry { leading: None, trailing: None, returns, launch }
    }

    pub fn reduction_methods(&self) -> Vec<Method> {
        let private = self.private;
        let [kernel, arguments, axes, keys, count] =
            ["kernel", "arguments", "axes", "keys", "count"].map(local);
        let with_axes = || Some(quote!(#axes: &[::core::primitive::usize],));
        let with_keys = quote!(#keys: impl #private::Keys,);
        let along = |keeps_axes: bool| {
            let launch = quote!(#private::reduce_axes(#kernel, #axes, #keeps_axes, &#arguments));
            self.returning(with_axes(), launch)
        };
        let into = |leading: Option<TokenStream>| {
            let axes = describe::optional(leading.as_ref().map(|_| quote!(#axes)));
            self.writing(
                leading,
                |out| quote!(#private::reduce_into(#kernel, #axes, &#arguments, #out)),
            )
        };
        vec![
            (
                "along",
                "Reduces along `axes` only, and returns an array without waiting for the device.",
                along(false),
            ),
            ("keepdims", "As `along`, but the reduced axes stay, with length 1.", along(true)),
            ("into", "Writes to an array of one element, and does not wait.", into(None)),
            (
                "along_into",
                "Writes to an array of the shape that `along` or `keepdims` gives.",
                into(with_axes()),
            ),
            (
                "by_key",
                "Reduces the run of each key in `0..count` along the first axis. `keys` is sorted.",
                self.returning(
                    Some(quote!(#with_keys #count: ::core::primitive::usize,)),
                    quote!(#private::reduce_by_key(#kernel, #private::Keys::keys(&#keys), #count, &#arguments)),
                ),
            ),
            (
                "by_key_into",
                "As `by_key`, but writes to an array, whose first axis gives the count.",
                self.writing(Some(with_keys), |out| {
                    quote!(#private::reduce_by_key_into(#kernel, #private::Keys::keys(&#keys), &#arguments, #out))
                }),
            ),
        ]
    }

    pub fn scan(&self, is_exclusive: bool, has_axis: bool, has_target: bool) -> Entry {
        let Self { library, private, .. } = self;
        let [kernel, arguments, axis, out] = ["kernel", "arguments", "axis", "out"].map(local);
        let along = describe::optional(has_axis.then(|| quote!(#axis)));
        let leading = has_axis.then(|| quote!(#axis: ::core::primitive::usize,));
        let given = quote!(#kernel, #along, #is_exclusive, &#arguments);
        if has_target {
            let view = quote!(#library::Target::as_view_mut(&mut #out));
            self.writing(leading, |_| quote!(#private::scan_into(#given, #view)))
        } else {
            self.returning(leading, quote!(#private::scan(#given)))
        }
    }

    pub fn scan_methods(&self) -> Vec<Method> {
        vec![
            (
                "exclusive",
                "Leaves each element out of its own result.",
                self.scan(true, false, false),
            ),
            (
                "along",
                "Scans each line along `axis` by itself, and keeps the shape.",
                self.scan(false, true, false),
            ),
            (
                "exclusive_along",
                "Scans along `axis`, and leaves each element out of its own result.",
                self.scan(true, true, false),
            ),
            ("into", "Writes to an array with one axis.", self.scan(false, false, true)),
            (
                "exclusive_into",
                "As `exclusive`, but writes to an array.",
                self.scan(true, false, true),
            ),
            ("along_into", "As `along`, but writes to an array.", self.scan(false, true, true)),
            (
                "exclusive_along_into",
                "As `exclusive_along`, but writes to an array.",
                self.scan(true, true, true),
            ),
        ]
    }
}
