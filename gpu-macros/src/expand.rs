//! Emits the Rust side of a kernel: its function, and the type of the same name beside it.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, GenericParam, Generics, Ident, Result, WherePredicate, parse_quote};

use crate::folds::Folds;
use crate::kernel::{Code, Macro, Parameter, Role, Signature};
use crate::maps::Maps;
use crate::syntax::{Call, word};
use crate::{describe, names, validate};

/// Expands one call of a macro.
pub fn call(called: Macro, input: TokenStream) -> TokenStream {
    let Call { library, functions } = match syn::parse2(input) {
        Ok(call) => call,
        Err(error) => return error.into_compile_error(),
    };
    let kernels = functions.into_iter().map(|function| match function {
        Ok(function) => {
            let (signature, code) = validate::kernel(called, &function);
            Expansion::new(&library, &signature, &code).items()
        }
        Err(error) => error.into_compile_error(),
    });
    kernels.collect()
}

struct Expansion<'a> {
    library: &'a TokenTree,
    private: TokenStream,
    signature: &'a Signature,
    /// With an error, every function is a stub, so that its callers add no errors of their own.
    code: &'a Result<Code>,
    generics: Generics,
    /// Whether the function being written chooses its kernel as it runs.
    is_tuned: bool,
}

/// One way to launch a kernel.
pub struct Entry {
    /// The parameter that comes before the user's.
    pub leading: Option<TokenStream>,
    /// The parameters that come after them.
    pub trailing: Option<TokenStream>,
    /// The type inside the `Result`.
    pub returns: TokenStream,
    /// An expression that launches the locals `kernel` and `arguments`.
    pub launch: TokenStream,
}

/// A local variable that no name of the user's can collide with.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// One item as it is, and several as a tuple.
pub fn one_or_tuple(items: impl Iterator<Item = TokenStream>) -> TokenStream {
    match &items.collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        items => quote!((#(#items),*)),
    }
}

impl<'a> Expansion<'a> {
    fn new(library: &'a TokenTree, signature: &'a Signature, code: &'a Result<Code>) -> Self {
        let generics = bounded(&signature.generics, library);
        Self {
            library,
            private: quote!(#library::__private),
            signature,
            code,
            generics,
            is_tuned: false,
        }
    }

    fn items(&self) -> TokenStream {
        let Signature { attributes, name, .. } = self.signature;
        let errors = self.code.as_ref().err().map(syn::Error::to_compile_error);
        let function = self.function(name, &self.main_entry());
        let companion = names::check_kernel_name(name).is_ok().then(|| self.companion());
        quote! {
            #errors
            #(#attributes)*
            #function
            #companion
        }
    }

    /// A type and not a module, because a module cannot see the types of an enclosing function.
    fn companion(&self) -> TokenStream {
        let Self { library, generics, .. } = self;
        let Signature { attributes, visibility, name, .. } = self.signature;
        let named = |names: &'static [&str]| {
            let is_named = move |it: &&Attribute| names.iter().any(|name| it.path().is_ident(name));
            attributes.iter().filter(is_named)
        };
        let shared: Vec<_> = named(&["cfg", "allow"]).collect();
        let hidden = named(&["doc"]).filter(|it| it.meta.require_list().is_ok_and(is_hidden));
        let methods = self.other_entries().into_iter().map(|(name, summary, entry)| {
            let deprecated = named(&["deprecated"]);
            let function = self.function(&format_ident!("{name}"), &entry);
            quote!(#[doc = #summary] #(#deprecated)* #function)
        });
        let tuned = self.code.as_ref().ok().and_then(|code| code.tuning.as_ref()).map(|tuning| {
            let (generics, private) = (tuning.others(generics), self.private.clone());
            let function = Self { generics, private, is_tuned: true, ..*self }
                .function(&format_ident!("tuned"), &tuning.entry(self.signature, library));
            quote! {
                /// Launches the fastest candidate. The first argument gives the launch for each.
                ///
                /// # Safety
                /// As for the kernel itself, with every candidate.
                #function
            }
        });
        let description = match self.code {
            Ok(code) => describe::kernel(self.signature, code, &self.private),
            Err(_) => quote!(::core::unreachable!()),
        };
        let summary = format!("More ways to use the kernel `{}`.", name.unraw());
        let where_clause = &generics.where_clause;
        quote! {
            #[doc = #summary]
            #(#shared)*
            #(#hidden)*
            #[allow(non_camel_case_types, dead_code)]
            #visibility enum #name {}

            #(#shared)*
            impl #name {
                /// The kernel itself, to read its source or to compile it before its first call.
                #[allow(dead_code)]
                #visibility fn kernel #generics () -> #library::Kernel #where_clause {
                    #description
                }

                #(#methods)*
                #tuned
            }
        }
    }

    fn maps(&self) -> Maps<'_> {
        Maps { library: self.library, private: &self.private, signature: self.signature }
    }

    /// The parameters as the caller passes them. A window takes an array, as a slice does.
    fn passed(&self) -> impl Iterator<Item = Parameter> {
        let windows = self.code.as_ref().map_or(&[][..], Code::windows);
        self.signature.parameters.iter().enumerate().map(|(at, parameter)| {
            let is_window = windows.iter().any(|window| window.parameter == at);
            Parameter {
                role: if is_window { Role::Whole } else { parameter.role },
                ..parameter.clone()
            }
        })
    }

    fn main_entry(&self) -> Entry {
        let Self { library, private, .. } = self;
        let [kernel, arguments, launch] = ["kernel", "arguments", "launch"].map(local);
        match self.signature.called {
            Macro::Elementwise | Macro::Rowwise => self.maps().entry(false, false),
            Macro::Reduction => self.folds().reduction(),
            Macro::Scan => self.folds().scan(false, false, false),
            Macro::Raw => Entry {
                leading: Some(quote!(#launch: #library::Launch,)),
                trailing: None,
                returns: quote!(()),
                launch: quote!(#private::raw(#kernel, #launch, &#arguments)),
            },
        }
    }

    /// The functions of the companion type, with their names and docs.
    fn other_entries(&self) -> Vec<(&'static str, &'static str, Entry)> {
        match self.signature.called {
            Macro::Elementwise | Macro::Rowwise => self.maps().methods(),
            Macro::Raw => Vec::new(),
            Macro::Reduction => self.folds().reduction_methods(),
            Macro::Scan => self.folds().scan_methods(),
        }
    }

    fn folds(&self) -> Folds<'_> {
        Folds { library: self.library, private: &self.private, signature: self.signature }
    }

    fn function(&self, name: &Ident, entry: &Entry) -> TokenStream {
        let Self { library, generics, .. } = self;
        let Signature { visibility, unsafety, .. } = self.signature;
        let Entry { leading, trailing, returns, launch } = entry;
        // A stub's names may repeat.
        let trailing = trailing.as_ref().filter(|_| self.code.is_ok());
        let declarations = self.passed().map(|parameter| self.declaration(&parameter));
        let where_clause = &generics.where_clause;
        let body = match self.code {
            Ok(_) => self.body(launch),
            Err(_) => quote!(::core::unreachable!()),
        };
        quote! {
            #[allow(dead_code, clippy::too_many_arguments, clippy::type_complexity)]
            #visibility #unsafety fn #name #generics (#leading #(#declarations,)* #trailing)
                -> #library::Result<#returns> #where_clause
            {
                #body
            }
        }
    }

    fn declaration(
        &self,
        Parameter { name, role, element, is_optional }: &Parameter,
    ) -> TokenStream {
        let Self { library, private, .. } = self;
        let (pattern, ty) = match role {
            // These name no `impl` type, which a `None` would leave unknown.
            Role::Whole if *is_optional => {
                (quote!(#name), quote!(::core::option::Option<&#library::ArrayRef<#element>>))
            }
            Role::WholeMut if *is_optional => (
                quote!(#name),
                quote!(::core::option::Option<&mut dyn #private::Writable<#element>>),
            ),
            Role::Value if self.signature.called == Macro::Raw => (quote!(#name), quote!(#element)),
            Role::Value => (quote!(#name), quote!(impl #library::Input<#element>)),
            Role::Whole => (quote!(#name), quote!(impl #library::Source<#element>)),
            Role::InPlace | Role::WholeMut => {
                (quote!(mut #name), quote!(impl #library::Target<#element>))
            }
            Role::Texture => (quote!(#name), quote!(&#library::Texture<#element>)),
            Role::Output | Role::Refused => (quote!(_), quote!(impl ::core::marker::Sized)),
        };
        // A stub's names may repeat.
        if self.code.is_ok() { quote!(#pattern: #ty) } else { quote!(_: #ty) }
    }

    fn body(&self, launch: &TokenStream) -> TokenStream {
        let Self { private, signature, .. } = self;
        let name = &signature.name;
        let generics = signature.generics.params.iter().filter_map(|generic| match generic {
            GenericParam::Type(generic) => Some(&generic.ident),
            GenericParam::Const(generic) => Some(&generic.ident),
            GenericParam::Lifetime(_) => None,
        });
        let values =
            self.passed().map(|Parameter { name, role, element, is_optional }| match role {
                Role::Whole if is_optional => quote!(#private::optional(#name)),
                Role::WholeMut if is_optional => {
                    quote!(#private::optional(#name.map(|it| #private::Writable::elements(&*it))))
                }
                Role::Value if signature.called == Macro::Raw => quote!(#private::scalar(&#name)),
                Role::Value => quote!(#private::input::<#element, _>(&#name)),
                Role::Whole => quote!(#private::source::<#element, _>(&#name)),
                Role::Texture => quote!(#private::texture(#name)),
                _ => quote!(#private::target::<#element, _>(&mut #name)),
            });
        let [kernel, arguments] = ["kernel", "arguments"].map(local);
        // The launch is sound because the description and the arguments come from one signature.
        // What a raw kernel does with them is left to the caller of its `unsafe fn`.
        let chosen =
            (!self.is_tuned).then(|| quote!(let #kernel = #name::kernel::<#(#generics),*>();));
        quote! {
            #chosen
            let #arguments = [#(#values),*];
            unsafe { #launch }
        }
    }
}

fn is_hidden(list: &syn::MetaList) -> bool {
    list.parse_args::<Ident>().is_ok_and(|word| word == "hidden")
}

/// Gives the bound `Element` to each type that has no other.
fn bounded(generics: &Generics, library: &TokenTree) -> Generics {
    let in_where_clause = |name: &Ident| {
        generics.where_clause.iter().flat_map(|clause| &clause.predicates).any(|predicate| {
            matches!(predicate, WherePredicate::Type(it) if word(&it.bounded_ty) == Some(name))
        })
    };
    let mut generics = generics.clone();
    for generic in generics.type_params_mut() {
        if generic.bounds.is_empty() && !in_where_clause(&generic.ident) {
            generic.bounds.push(parse_quote!(#library::Element));
        }
    }
    generics
}
