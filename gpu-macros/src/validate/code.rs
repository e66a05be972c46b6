//! The rules for a kernel's body, and for the attributes that hold CUDA C.

use proc_macro2::Span;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Generics, Ident, LitStr, Meta, Result, Token, Type};

use crate::kernel::{Code, Fold, Form, Macro, State};
use crate::names;
use crate::snippet::Snippet;
use crate::syntax::{Block, Function, bare, word};

/// Whether an attribute is ours, and so must not reach the Rust function.
pub(super) fn owns(attribute: &Attribute) -> bool {
    ["preamble", "launch_bounds", "file", "source", "name"]
        .iter()
        .any(|name| attribute.path().is_ident(name))
}

pub(super) fn check(called: Macro, function: &Function) -> Result<Code> {
    let mut preambles = Vec::new();
    let mut launch_bounds = None;
    for attribute in function.attributes.iter().filter(|attribute| owns(attribute)) {
        let path = attribute.path();
        let refuse = |message| Err(Error::new_spanned(path, message));
        if path.is_ident("preamble") {
            preambles.push(attribute_value(attribute)?);
        } else if !path.is_ident("launch_bounds") {
            return refuse(
                "binding existing source is not supported; call it from a `#[preamble]`",
            );
        } else if called != Macro::Raw {
            return refuse("only a `raw_kernel!` has launch bounds; the library sizes this launch");
        } else if launch_bounds.replace(attribute_value(attribute)?).is_some() {
            return refuse("`launch_bounds` is given twice");
        }
    }
    let Some(block) = &function.body else {
        return Err(Error::new(function.name.span(), "this kernel needs a body"));
    };
    let form = match called {
        Macro::Elementwise => Form::Elementwise { body: statements(block)? },
        Macro::Raw => Form::Raw { body: statements(block)?, launch_bounds },
        Macro::Reduction | Macro::Scan => {
            let fields =
                |input: ParseStream| fold(input, block.span, &function.generics, &preambles);
            Form::Fold(Box::new(fields.parse2(block.tokens.clone())?))
        }
    };
    Ok(Code { preambles, form })
}

fn attribute_value(attribute: &Attribute) -> Result<Snippet> {
    match &attribute.meta {
        Meta::NameValue(pair) => Snippet::from_expression(&pair.value),
        other => {
            let name = other.path().require_ident()?;
            Err(Error::new_spanned(other, format!("write `#[{name} = \"…\"]`")))
        }
    }
}

fn statements(block: &Block) -> Result<Snippet> {
    if block.tokens.is_empty() {
        return Err(Error::new(block.span, "the body is empty; write CUDA C in a string literal"));
    }
    let only_snippet = |input: ParseStream| {
        let snippet = input.parse()?;
        if !input.is_empty() {
            return Err(input.error("the body is one string literal, with nothing after it"));
        }
        Ok(snippet)
    };
    only_snippet.parse2(block.tokens.clone())
}

fn fold(
    input: ParseStream,
    body: Span,
    generics: &Generics,
    preambles: &[Snippet],
) -> Result<Fold> {
    const FIELDS: &str = "`map`, `reduce`, `identity`, `state` or `finish`";
    let (mut state, mut map, mut reduce, mut identity, mut finish) = (None, None, None, None, None);
    while !input.is_empty() {
        let field: Ident = input
            .parse()
            .map_err(|error| Error::new(error.span(), format!("expected a field: {FIELDS}")))?;
        input.parse::<Token![:]>()?;
        let repeated = match field.to_string().as_str() {
            "state" => state.replace(state_type(input, generics, preambles)?).is_some(),
            "map" => map.replace(input.parse()?).is_some(),
            "reduce" => reduce.replace(input.parse()?).is_some(),
            "identity" => identity.replace(input.parse()?).is_some(),
            "finish" => finish.replace(input.parse()?).is_some(),
            _ => {
                let message = format!("unknown field `{field}`; expected {FIELDS}");
                return Err(Error::new(field.span(), message));
            }
        };
        if repeated {
            return Err(Error::new(field.span(), format!("`{field}` is given twice")));
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    let required = |snippet: Option<Snippet>, field: &str, example: &str| {
        snippet.ok_or_else(|| {
            Error::new(body, format!("`{field}` is missing; a sum has `{field}: \"{example}\"`"))
        })
    };
    Ok(Fold {
        state,
        map: required(map, "map", "x")?,
        reduce: required(reduce, "reduce", "a + b")?,
        identity: required(identity, "identity", "0")?,
        finish,
    })
}

fn state_type(input: ParseStream, generics: &Generics, preambles: &[Snippet]) -> Result<State> {
    if input.peek(LitStr) {
        return Ok(State::C(input.parse()?));
    }
    let ty: Type = input.parse()?;
    if let Type::Macro(call) = bare(&ty) {
        return Ok(State::C(Snippet::Macro(call.mac.clone())));
    }
    if let Some(name) = word(&ty)
        && generics.type_params().all(|generic| generic.ident != *name)
        && preambles.iter().any(|preamble| preamble.defines_struct(name))
    {
        return Ok(State::C(Snippet::Name(name.clone())));
    }
    names::check_element(&ty)?;
    Ok(State::Rust(ty))
}
