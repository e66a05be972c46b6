//! Emits the parts of `name::tuned`, which launches the best of a raw kernel's candidates.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Expr, GenericParam, Generics};

use crate::expand::{Entry, local};
use crate::kernel::{Signature, Tuning};

impl Tuning {
    fn position(&self, generic: &GenericParam) -> Option<usize> {
        self.constants.iter().position(
            |(tuned, _)| matches!(generic, GenericParam::Const(it) if it.ident == tuned.ident),
        )
    }

    /// The generics that the caller still gives.
    pub fn others(&self, generics: &Generics) -> Generics {
        let params =
            generics.params.iter().filter(|it| self.position(it).is_none()).cloned().collect();
        Generics { params, ..generics.clone() }
    }

    /// A value for each constant, in every way. The last changes fastest.
    fn candidates(&self) -> Vec<Vec<&Expr>> {
        self.constants.iter().fold(vec![Vec::new()], |so_far, (_, values)| {
            so_far
                .iter()
                .flat_map(|start| values.iter().map(|value| [&start[..], &[value]].concat()))
                .collect()
        })
    }

    pub fn entry(&self, signature: &Signature, library: &TokenTree) -> Entry {
        let (Self { constants, ignored }, name, candidates) =
            (self, &signature.name, self.candidates());
        let [launch, arguments, number] = ["launch", "arguments", "number"].map(local);
        let labels = candidates.iter().map(|values| {
            let each = constants
                .iter()
                .zip(values)
                .map(|(it, value)| format!("{} = {}", it.0.ident, value.to_token_stream()));
            each.collect::<Vec<_>>().join(", ")
        });
        let kernels = candidates.iter().map(|values| {
            let generics = signature.generics.params.iter().map(|generic| {
                match (self.position(generic).map(|at| values[at]), generic) {
                    (Some(value), _) => quote!({ #value }),
                    (_, GenericParam::Type(it)) => it.ident.to_token_stream(),
                    (_, GenericParam::Const(it)) => it.ident.to_token_stream(),
                    (_, GenericParam::Lifetime(_)) => TokenStream::new(),
                }
            });
            quote!(#name::kernel::<#(#generics),*>())
        });
        let launches = candidates.iter().map(|values| quote!(#launch(#(#values),*)));
        let (types, numbers) =
            (constants.iter().map(|it| &it.0.ty), Vec::from_iter(0..candidates.len()));
        Entry {
            leading: Some(quote!(#launch: impl ::core::ops::Fn(#(#types),*) -> #library::Launch,)),
            trailing: None,
            returns: quote!(()),
            launch: quote! {
                #library::__private::tuned(
                    {
                        static PICKS: #library::__private::Picks = #library::__private::Picks::new();
                        &PICKS
                    },
                    &#library::__private::Candidates {
                        labels: &[#(#labels),*],
                        ignored: &[#(#ignored),*],
                        kernel: |#number| match #number { #(#numbers => #kernels,)* _ => ::core::unreachable!() },
                        launch: &|#number| match #number { #(#numbers => #launches,)* _ => ::core::unreachable!() },
                    },
                    &#arguments,
                )
            },
        }
    }
}
