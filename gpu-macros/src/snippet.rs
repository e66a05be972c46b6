//! A piece of CUDA C in a macro call, and where it was written.

use std::path::Path;

use kernelsmith_lexer::{Code, tokens};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Ident, Lit, LitStr, Result};

use crate::files::File;

const EXPECTED: &str = "write CUDA C in a string literal, as in \"z = x + y;\"";

/// CUDA C, as the user gave it.
pub enum Snippet {
    Literal(LitStr),
    /// A macro that expands to a string, such as `include_str!` or `concat!`.
    Macro(syn::Macro),
    /// The bare name of a struct that a preamble defines, or of a function to bind.
    Name(Ident),
    /// The contents of a `#[file]`.
    File(File),
}

impl Parse for Snippet {
    fn parse(input: ParseStream) -> Result<Self> {
        let start = input.span();
        // Parsing an expression would swallow what follows a literal, and blame the literal.
        if input.peek(LitStr) {
            return Self::from_literal(input.parse()?);
        }
        let expression = input.parse().map_err(|_| Error::new(start, EXPECTED))?;
        Self::from_expression(&expression)
    }
}

impl Snippet {
    pub fn from_expression(expression: &Expr) -> Result<Self> {
        match expression {
            Expr::Group(group) => Self::from_expression(&group.expr),
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Self::from_literal(text.clone()),
            Expr::Macro(call) => Ok(Self::Macro(call.mac.clone())),
            _ => Err(Error::new_spanned(expression, EXPECTED)),
        }
    }

    fn from_literal(text: LitStr) -> Result<Self> {
        if !text.suffix().is_empty() {
            return Err(Error::new(text.span(), "a string of CUDA C takes no suffix"));
        }
        if text.value().contains('\0') {
            return Err(Error::new(text.span(), "CUDA C cannot hold a NUL; write `\\\\0` for C's"));
        }
        Ok(Self::Literal(text))
    }

    /// Whether this is a literal that declares a type called `name`.
    pub fn defines_type(&self, name: &Ident) -> bool {
        let Self::Literal(text) = self else { return false };
        Code::of([&*text.value()]).declares_type(&name.unraw().to_string())
    }

    /// Where this is, if it is a literal that uses `name` other than as a member.
    pub fn use_of(&self, name: &str) -> Option<Span> {
        let Self::Literal(literal) = self else { return None };
        Code::of([&*literal.value()]).uses(name).then(|| literal.span())
    }

    /// Where this is, if it is a literal that starts with `word`, apart from an `extern "C"`.
    pub fn start_with(&self, word: &str) -> Option<Span> {
        let Self::Literal(literal) = self else { return None };
        let text = literal.value();
        let first =
            tokens(&text).map(|token| token.text).find(|it| !["extern", "\"C\""].contains(it));
        (first == Some(word)).then(|| literal.span())
    }

    /// An expression for the core's `Snippet`.
    pub fn describe(&self, private: &TokenStream) -> TokenStream {
        let (text, literal, Place { file, line, column }) = match self {
            Self::Literal(text) => {
                let spelling = text.token().to_string();
                (quote!(#text), quote!(#spelling), Place::of(text.span()))
            }
            Self::Macro(call) => match Place::of_included(call) {
                // A file spells its own text.
                Some(place) => (quote!(#call), quote!(#call), place),
                None => (quote!(#call), quote!(""), Place::of(call.path.span())),
            },
            Self::File(file) => return file.describe(private),
            Self::Name(name) => {
                let text = name.unraw().to_string();
                (quote!(#text), quote!(""), Place::of(name.span()))
            }
        };
        quote! {
            #private::Snippet {
                text: #text, literal: #literal, file: #file, line: #line, column: #column,
            }
        }
    }
}

/// What messages call the file that `include_str!("…")` reads.
pub fn included_name(call: &syn::Macro) -> Option<String> {
    let name = call.path.segments.last().map(|it| &it.ident).filter(|it| *it == "include_str")?;
    let path = call.parse_body::<LitStr>().ok()?.value();
    Some(Path::new(&name.span().file()).with_file_name(path).to_string_lossy().into_owned())
}

struct Place {
    /// An expression for the file's name.
    file: TokenStream,
    line: u32,
    column: u32,
}

impl Place {
    fn of(span: Span) -> Self {
        let start = span.start();
        Self {
            file: span.file().to_token_stream(),
            line: start.line as u32,
            column: start.column as u32 + 1,
        }
    }

    /// The top of the file that a call of `include_str!` reads.
    fn of_included(call: &syn::Macro) -> Option<Self> {
        let name = &call.path.segments.last()?.ident;
        if name != "include_str" {
            return None;
        }
        let file = match included_name(call) {
            Some(file) => file.to_token_stream(),
            None => call.parse_body::<Expr>().ok()?.to_token_stream(),
        };
        Some(Self { file, line: 1, column: 1 })
    }
}
