//! Emits the static description of a kernel, from which the core generates its source.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Type};

use crate::kernel::{Code, Fold, Form, Macro, Role, Settings, Signature, State, Window};
use crate::snippet::Snippet;
use crate::{folds, names};

/// The body of `name::kernel()`.
pub fn kernel(signature: &Signature, code: &Code, private: &TokenStream) -> TokenStream {
    let definition = definition(signature, code, private);
    let instance = instance(signature, code, private);
    quote! {
        static __DEFINITION: #private::Definition = #definition;
        #private::kernel(&__DEFINITION, const { &#instance })
    }
}

/// An expression for the `&'static ElementType` of `ty`.
pub fn element_type(ty: &Type, private: &TokenStream) -> TokenStream {
    quote!(#private::describe::<#ty>())
}

fn definition(signature: &Signature, code: &Code, private: &TokenStream) -> TokenStream {
    let name = signature.name.unraw().to_string();
    let parameters = signature.parameters.iter().chain(&signature.outputs).map(|parameter| {
        let name = parameter.name.unraw().to_string();
        let role = if parameter.role == Role::Texture { Role::Value } else { parameter.role };
        let role = format_ident!("{}", format!("{role:?}"));
        quote!(#private::Parameter { name: #name, role: #private::Role::#role })
    });
    let preambles = code.preambles.iter().map(|preamble| preamble.describe(private));
    let headers = code.headers.describe(private);
    let form = match &code.form {
        Form::Elementwise { body, windows } => {
            let body = body.describe(private);
            // The radii follow the generics among the instance's constants.
            let mut end = signature.generics.params.len();
            let windows = windows.iter().map(|Window { parameter, radii, edge }| {
                let start = end;
                end += radii.len();
                quote! {
                    #private::Window {
                        parameter: #parameter, edge: #private::Edge::#edge, radii: #start..#end,
                    }
                }
            });
            quote!(Elementwise { body: #body, windows: &[#(#windows),*] })
        }
        Form::Rowwise { body, per_row } => {
            let body = body.describe(private);
            quote!(Rowwise { body: #body, per_row: #per_row })
        }
        Form::Bound { source, name, settings } => {
            let (source, name) = (source.describe(private), name.describe(private));
            let settings = self::settings(settings, private);
            quote!(Bound { source: #source, name: #name, is_typed: true, settings: #settings })
        }
        Form::Raw { body, launch_bounds, settings } => {
            let settings = self::settings(settings, private);
            let body = body.describe(private);
            let launch_bounds = optional_snippet(launch_bounds.as_ref(), private);
            quote!(Raw { body: #body, launch_bounds: #launch_bounds, settings: #settings })
        }
        Form::Fold(fields) => {
            let fields = fold(fields, !signature.results.is_empty(), private);
            match signature.called {
                Macro::Scan => quote!(Scan(#fields)),
                _ => quote!(Reduction(#fields)),
            }
        }
    };
    quote! {
        #private::Definition {
            name: #name,
            parameters: &[#(#parameters),*],
            preambles: &[#(#preambles),*],
            headers: #headers,
            form: #private::Form::of(const { &#private::#form }),
            code: #private::CodeStore::new(),
        }
    }
}

fn settings(Settings { defines, options }: &Settings, private: &TokenStream) -> TokenStream {
    let defines = defines.iter().map(|define| define.describe(private));
    quote!(#private::Settings { defines: &[#(#defines),*], options: &[#(#options),*] })
}

fn fold(fold: &Fold, names_results: bool, private: &TokenStream) -> TokenStream {
    let state = match &fold.state {
        Some(State::C(name)) => Some(name),
        _ => None,
    };
    let [state, finish] = [state, fold.finish.as_ref()].map(|it| optional_snippet(it, private));
    let [map, reduce, identity] =
        [&fold.map, &fold.reduce, &fold.identity].map(|it| it.describe(private));
    quote! {
        #private::Fold {
            state: #state, map: #map, reduce: #reduce, identity: #identity, finish: #finish,
            names_results: #names_results,
        }
    }
}

fn instance(signature: &Signature, code: &Code, private: &TokenStream) -> TokenStream {
    let generics = signature.generics.params.iter().filter_map(|generic| match generic {
        GenericParam::Type(generic) => {
            let (ident, name) = (&generic.ident, generic.ident.unraw().to_string());
            let element = element_type(&syn::parse_quote!(#ident), private);
            Some(quote!(#private::Generic::Type(#name, #element)))
        }
        GenericParam::Const(generic) => {
            let (ident, name) = (&generic.ident, generic.ident.unraw().to_string());
            let c_type = names::c_type_of_constant(&generic.ty).ok()?;
            Some(quote!(#private::Generic::Constant(#name, #c_type, #ident as ::core::primitive::i128)))
        }
        GenericParam::Lifetime(_) => None,
    });
    let radii = code.windows().iter().flat_map(|window| &window.radii).enumerate();
    let generics = generics.chain(radii.map(|(number, radius)| {
        let name = format!("ks_radius_{number}");
        quote!(#private::Generic::Constant(#name, "int", { #[allow(unused_parens, unused_braces)] let radius = #radius; radius as ::core::primitive::i128 }))
    }));
    let parameters = (signature.parameters.iter().chain(&signature.outputs)).map(|parameter| {
        match parameter.role {
            Role::Texture => quote!(#private::TEXTURE),
            _ => element_type(&parameter.element, private),
        }
    });
    let state = match &code.form {
        Form::Fold(fold) => match &fold.state {
            Some(State::Rust(ty)) => Some(ty),
            _ => None,
        },
        _ => None,
    };
    let [state, result] =
        [state, signature.result.as_ref()].map(|ty| ty.map(|ty| element_type(ty, private)));
    let named = Some(&signature.results).filter(|results| !results.is_empty());
    let named = named.map(|results| folds::describe_results(results, private));
    let [state, result] = [state, result.or(named)].map(optional);
    quote! {
        #private::Instance {
            generics: &[#(#generics),*],
            parameters: &[#(#parameters),*],
            state: #state,
            result: #result,
        }
    }
}

fn optional_snippet(snippet: Option<&Snippet>, private: &TokenStream) -> TokenStream {
    optional(snippet.map(|snippet| snippet.describe(private)))
}

/// An expression for an `Option`.
pub fn optional(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
