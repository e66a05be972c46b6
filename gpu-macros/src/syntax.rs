//! The grammar that all the kernel macros share.
//!
//! It accepts more than any one macro does, so that `validate` can explain a mistake and the
//! kernel can still get a stub.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Generics, Ident, Result, Token, Type, Visibility, token};

/// One call of a macro.
pub struct Call {
    /// The `$crate` of the wrapper.
    pub library: TokenTree,
    pub functions: Vec<Result<Function>>,
}

/// One kernel, as it is written.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub unsafety: Option<Token![unsafe]>,
    pub keyword: Token![fn],
    pub name: Ident,
    pub generics: Generics,
    pub parameters: Vec<Binding>,
    pub returns: Returns,
    pub body: Option<Block>,
}

/// `name: Type`, after any attributes.
pub struct Binding {
    pub attributes: Vec<Attribute>,
    pub mutability: Option<Token![mut]>,
    pub name: Ident,
    pub ty: Type,
}

/// What follows the parameters.
pub enum Returns {
    Nothing,
    /// `-> (z: T, …)`.
    Named(Span, Vec<Binding>),
    /// `-> T`.
    Type(Box<Type>),
}

/// The braces of a kernel, and what is between them.
pub struct Block {
    pub span: Span,
    pub tokens: TokenStream,
}

impl Parse for Call {
    fn parse(input: ParseStream) -> Result<Self> {
        let library = input.parse()?;
        input.parse::<Token![;]>()?;
        let mut functions = Vec::new();
        while !input.is_empty() {
            let attempt = input.fork();
            let function = attempt.parse();
            match function {
                Ok(_) => input.advance_to(&attempt),
                Err(_) => skip_function(input)?,
            }
            functions.push(function);
        }
        Ok(Self { library, functions })
    }
}

/// Moves past a malformed kernel, so that those after it are still defined.
fn skip_function(input: ParseStream) -> Result<()> {
    while !input.is_empty() {
        match input.parse()? {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => break,
            TokenTree::Punct(mark) if mark.as_char() == ';' => break,
            _ => {}
        }
    }
    Ok(())
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        let unsafety = input.parse()?;
        let keyword = input.parse()?;
        let name = input.parse()?;
        let mut generics: Generics = input.parse()?;
        // syn accepts this and Rust does not, so no stub could be made.
        if let Some(unnamed) = generics.type_params().find(|generic| generic.ident == "_") {
            return Err(Error::new(unnamed.ident.span(), "name this type, as in `<T>`"));
        }
        let (_, parameters) = bindings(input)?;
        let returns = input.parse()?;
        generics.where_clause = input.parse()?;
        let body = match input.parse::<Option<Token![;]>>()? {
            Some(_) => None,
            None => Some(input.parse()?),
        };
        Ok(Self {
            attributes,
            visibility,
            unsafety,
            keyword,
            name,
            generics,
            parameters,
            returns,
            body,
        })
    }
}

fn bindings(input: ParseStream) -> Result<(Span, Vec<Binding>)> {
    let list;
    let parentheses = syn::parenthesized!(list in input);
    let bindings = Punctuated::<Binding, Token![,]>::parse_terminated(&list)?;
    Ok((parentheses.span.join(), bindings.into_iter().collect()))
}

impl Parse for Binding {
    fn parse(input: ParseStream) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let mutability = input.parse()?;
        let name: Ident = input.parse()?;
        if input.parse::<Option<Token![:]>>()?.is_none() {
            return Err(Error::new(name.span(), "write a parameter as in Rust: `name: Type`"));
        }
        Ok(Self { attributes, mutability, name, ty: input.parse()? })
    }
}

impl Parse for Returns {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.parse::<Option<Token![->]>>()?.is_none() {
            return Ok(Self::Nothing);
        }
        if input.peek(token::Paren) && lists_names(&input.fork())? {
            let (span, outputs) = bindings(input)?;
            return Ok(if outputs.is_empty() { Self::Nothing } else { Self::Named(span, outputs) });
        }
        Ok(Self::Type(input.parse()?))
    }
}

/// Tells `(z: T)` from the types `(T, T)` and `(T::Sum)`.
fn lists_names(input: ParseStream) -> Result<bool> {
    let list;
    syn::parenthesized!(list in input);
    Ok(list.is_empty()
        || list.peek(Token![#])
        || list.peek(Token![mut])
        || list.peek2(Token![:]) && !list.peek2(Token![::]))
}

impl Parse for Block {
    fn parse(input: ParseStream) -> Result<Self> {
        let content;
        let braces = syn::braced!(content in input);
        Ok(Self { span: braces.span.join(), tokens: content.parse()? })
    }
}

/// Looks through parentheses, and the invisible ones around a `$type:ty`.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(group) => bare(&group.elem),
        _ => ty,
    }
}

/// The name of a type that is a single word.
pub fn word(ty: &Type) -> Option<&Ident> {
    match bare(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}
