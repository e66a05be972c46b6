//! `#[derive(Element)]`: describes a struct's layout, from which the core declares it in CUDA C.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, Meta, Path, Result, Token, Type};

use crate::syntax::bare;
use crate::{crate_name, describe, names};

pub fn element(input: &DeriveInput) -> TokenStream {
    let (library, named) = match given_library(input) {
        Ok(Some(path)) => (path.into_token_stream(), Ok(())),
        other => {
            let name = Ident::new(&crate_name::find(), Span::call_site());
            (quote!(::#name), other.map(drop))
        }
    };
    let private = quote!(#library::__private);
    let (description, errors) = match named.and_then(|()| description(input, &private)) {
        Ok(description) => (description, None),
        // The stub spares each use of the type an error of its own.
        Err(error) => (
            describe::element_type(&syn::parse_quote!(u8), &private),
            Some(error.into_compile_error()),
        ),
    };
    let name = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    // A generic type may not be `Send` or `Sync`, and then its stub would add errors.
    let element = input.generics.params.is_empty().then(|| {
        quote! {
            #[automatically_derived] unsafe impl #private::Passed<#name> for #name {}
            #[automatically_derived] impl #library::Input<#name> for #name {}
            #[automatically_derived] impl #library::Element for #name {}
        }
    });
    // `Described` holds because the layout is the compiler's own and every field is an element.
    quote! {
        #errors
        #[automatically_derived]
        unsafe impl #generics #private::Described for #name #arguments #where_clause {
            const KS_TYPE: &'static #private::ElementType = #description;
        }
        #element
    }
}

/// The path in `#[element(crate = path)]`.
fn given_library(input: &DeriveInput) -> Result<Option<Path>> {
    let mut library = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("element")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("crate") {
                return Err(option.error("the only option is `crate = path`"));
            }
            library = Some(option.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(library)
}

fn description(input: &DeriveInput, private: &TokenStream) -> Result<TokenStream> {
    let refuse = |message| Err(Error::new(input.ident.span(), message));
    let Data::Struct(data) = &input.data else {
        return refuse("only a struct can derive `Element`: a kernel may store any bits in one");
    };
    if !matches!(data.fields, Fields::Named(_)) || data.fields.is_empty() {
        return refuse("an element needs named fields, by which CUDA C can reach them");
    }
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "an element cannot be generic"));
    }
    check_representation(input)?;
    names::check_c_type_name(&input.ident)?;
    let fields = data.fields.iter().map(|it| field(it, private)).collect::<Result<Vec<_>>>()?;
    let name = input.ident.unraw().to_string();
    Ok(quote! {
        &#private::ElementType::of::<Self>(
            #name,
            #name,
            #private::Kind::Struct(const { &[#(#fields),*] }),
        )
    })
}

fn check_representation(input: &DeriveInput) -> Result<()> {
    let mut is_c = false;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        for hint in attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            if hint.path().is_ident("packed") {
                let message = "an element cannot be packed: a GPU faults on misaligned fields";
                return Err(Error::new_spanned(hint, message));
            }
            is_c |= hint.path().is_ident("C");
        }
    }
    if !is_c {
        let message = "add `#[repr(C)]`, so that Rust and CUDA C lay the fields out alike";
        return Err(Error::new(input.ident.span(), message));
    }
    Ok(())
}

fn field(field: &Field, private: &TokenStream) -> Result<TokenStream> {
    let ident = field.ident.as_ref().expect("the fields are named");
    names::check_c_name(ident)?;
    let mut element = bare(&field.ty);
    let mut lengths = Vec::new();
    while let Type::Array(array) = element {
        let length = &array.len;
        let check = quote_spanned! {length.span()=>
            ::core::assert!(length != 0, "CUDA C has no arrays of length 0")
        };
        lengths.push(quote_spanned!(length.span()=> { let length = #length; #check; length }));
        element = bare(&array.elem);
    }
    names::check_element(element)?;
    let name = ident.unraw().to_string();
    let element = describe::element_type(element, private);
    Ok(quote! {
        #private::Field {
            name: #name,
            offset: ::core::mem::offset_of!(Self, #ident),
            element: #element,
            lengths: &[#(#lengths),*],
        }
    })
}
