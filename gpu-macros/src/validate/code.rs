//! The rules for a kernel's body.

use std::mem::take;

use proc_macro2::Span;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Generics, Ident, LitStr, Result, Token, Type, TypePath};

use super::attributes::Attributes;
use super::bindings;
use crate::files::Headers;
use crate::kernel::{Code, Fold, Form, Macro, State};
use crate::names;
use crate::snippet::Snippet;
use crate::syntax::{Block, Function, Returns, bare};

pub(super) fn check(called: Macro, function: &Function) -> Result<Code> {
    let mut given = Attributes::read(called, &function.attributes)?;
    let (preambles, folders) = (take(&mut given.preambles), take(&mut given.include_folders));
    let body = || {
        let missing = || Error::new(function.name.span(), "this kernel needs a body");
        function.body.as_ref().ok_or_else(missing)
    };
    let form = match called {
        Macro::Elementwise => {
            Form::Elementwise { body: statements(body()?)?, windows: bindings::windows(function)? }
        }
        Macro::Rowwise => {
            Form::Rowwise { body: statements(body()?)?, per_row: bindings::per_row(function)? }
        }
        Macro::Raw => given.raw_form(function, function.body.as_ref().map(statements))?,
        Macro::Reduction | Macro::Scan => {
            let block = body()?;
            let fields =
                |input: ParseStream| fold(input, block.span, &function.generics, &preambles);
            let fold = fields.parse2(block.tokens.clone())?;
            check_finish(called, function, &fold)?;
            check_named_results(called, function, &fold)?;
            Form::Fold(Box::new(fold))
        }
    };
    let source = match &form {
        Form::Bound { source, .. } => Some(source),
        Form::Raw { body, .. } | Form::Elementwise { body, .. } | Form::Rowwise { body, .. } => {
            Some(body)
        }
        _ => None,
    };
    let headers = Headers::of(preambles.iter().chain(source), folders);
    Ok(Code { preambles, headers, form, tuning: None })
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

/// In `finish` a built-in would silently win over a parameter of its name.
fn check_finish(called: Macro, function: &Function, fold: &Fold) -> Result<()> {
    let Some(finish) = &fold.finish else { return Ok(()) };
    for parameter in &function.parameters {
        let name = parameter.name.unraw().to_string();
        let meaning = match (name.as_str(), called) {
            ("n", _) => "the count",
            ("i", Macro::Scan) => "the index",
            _ => continue,
        };
        if let Some(span) = finish.use_of(&name) {
            let message = format!(
                "`finish` has names of its own, so its `{name}` is {meaning} and not the parameter \
                 `{name}`; rename the parameter"
            );
            return Err(Error::new(span, message));
        }
    }
    Ok(())
}

/// Named results give the state no type, and get no value but from `finish`.
fn check_named_results(called: Macro, function: &Function, fold: &Fold) -> Result<()> {
    let (Macro::Reduction, Returns::Named(span, results)) = (called, &function.returns) else {
        return Ok(());
    };
    if let Some(result) = results.iter().find(|it| it.name.unraw() == "a" || it.name.unraw() == "n")
    {
        let message = "`finish` has its own `a` and `n`; rename this result";
        return Err(Error::new(result.name.span(), message));
    }
    if fold.state.is_none() || fold.finish.is_none() {
        let message = format!(
            "named results need a `state`, and a `finish` that assigns them, as in \"{} = a;\"",
            results[0].name.unraw()
        );
        return Err(Error::new(*span, message));
    }
    Ok(())
}

fn state_type(input: ParseStream, generics: &Generics, preambles: &[Snippet]) -> Result<State> {
    if input.peek(LitStr) {
        return Ok(State::C(input.parse()?));
    }
    let ty: Type = input.parse()?;
    if let Type::Macro(call) = bare(&ty) {
        return Ok(State::C(Snippet::Macro(call.mac.clone())));
    }
    if let Type::Path(TypePath { qself: None, path }) = bare(&ty)
        && let [only] = Vec::from_iter(&path.segments)[..]
        && generics.type_params().all(|generic| generic.ident != only.ident)
        && (names::is_vector(&only.ident)
            || preambles.iter().any(|preamble| preamble.defines_type(&only.ident)))
    {
        return Ok(State::C(if only.arguments.is_none() {
            Snippet::Name(only.ident.clone())
        } else {
            Snippet::Literal(LitStr::new(&only.to_token_stream().to_string(), only.ident.span()))
        }));
    }
    names::check_element(&ty)?;
    Ok(State::Rust(ty))
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;
    use crate::syntax::Call;

    fn mistake(called: Macro, parameter: &str, finish: &str) -> Option<String> {
        let parameter = Ident::new(parameter, Span::call_site());
        let call: Call = syn::parse2(quote! {
            library; fn total(x: f32, #parameter: f32) -> f32 {
                map: "x", reduce: "a + b", identity: "0", finish: #finish
            }
        })
        .unwrap();
        check(called, call.functions[0].as_ref().unwrap()).err().map(|error| error.to_string())
    }

    #[test]
    fn finish_cannot_mistake_a_built_in_for_a_parameter() {
        for called in [Macro::Reduction, Macro::Scan] {
            assert!(mistake(called, "n", "a / n").unwrap().contains("its `n` is the count"));
            assert_eq!(mistake(called, "n", "min(a.n, next)"), None);
            assert_eq!(mistake(called, "weight", "a / n"), None);
        }
        assert!(mistake(Macro::Scan, "i", "a / (i + 1)").unwrap().contains("is the index"));
    }
}
