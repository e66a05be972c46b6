//! The ways to launch an `elementwise!` or a `rowwise!` kernel.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use crate::describe::optional;
use crate::expand::{Entry, local, one_or_tuple};
use crate::kernel::{Macro, Parameter, Signature};

pub struct Maps<'a> {
    pub library: &'a TokenTree,
    pub private: &'a TokenStream,
    pub signature: &'a Signature,
}

impl Maps<'_> {
    /// The functions of the companion type, with their names and docs.
    pub fn methods(&self) -> Vec<(&'static str, &'static str, Entry)> {
        let (has_rows, has_outputs) =
            (self.signature.called == Macro::Rowwise, !self.signature.outputs.is_empty());
        let all = [
            ("along", "Takes `axes` as the row, in place of the last axis.", true, false),
            ("into", "Writes the results into existing arrays.", false, true),
            ("along_into", "Takes `axes` as the row, and writes into existing arrays.", true, true),
        ];
        all.into_iter()
            .filter(|&(.., along, into)| (has_rows || !along) && (has_outputs || !into))
            .map(|(name, summary, along, into)| (name, summary, self.entry(along, into)))
            .collect()
    }

    /// `along` puts the axes before the parameters, and `into` the outputs after them.
    pub fn entry(&self, along: bool, into: bool) -> Entry {
        let Self { library, private, signature } = self;
        let [kernel, arguments, axes] = ["kernel", "arguments", "axes"].map(local);
        let (given, made): (&[_], &[_]) =
            if into { (&signature.outputs, &[]) } else { (&[], &signature.outputs) };

        let count = made.len();
        let arrays: Vec<_> = (0..count).map(|at| local(&format!("output_{at}"))).collect();
        let types = made.iter().map(|output| &output.element);
        let returns = one_or_tuple(types.map(|ty| quote!(#library::Array<#ty>)));
        let typed = one_or_tuple(arrays.iter().map(|array| quote!(#private::typed(#array))));

        let mut all = quote!(&#arguments);
        if into {
            let inputs = 0..signature.parameters.len();
            let targets = given.iter().map(|Parameter { name, element, .. }| {
                quote!(#private::target::<#element, _>(&mut #name))
            });
            all = quote!(&[#(#arguments[#inputs],)* #(#targets),*]);
        }
        let call = match signature.called {
            Macro::Rowwise => {
                let axes = optional(along.then(|| quote!(#axes)));
                quote!(#private::rowwise::<#count>(#kernel, #axes, #all))
            }
            _ => quote!(#private::elementwise::<#count>(#kernel, #all)),
        };
        let trailing = given.iter().map(
            |Parameter { name, element, .. }| quote!(mut #name: impl #library::Target<#element>),
        );
        Entry {
            leading: along.then(|| quote!(#axes: &[::core::primitive::usize],)),
            trailing: into.then(|| quote!(#(#trailing),*)),
            returns,
            launch: quote!(#call.map(|[#(#arrays),*]| #typed)),
        }
    }
}
