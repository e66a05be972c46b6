//! Keeps what `__global__` and `__launch_bounds__` say of a function, which C++ has no words for.
//!
//! `template <int N> __global__ void __launch_bounds__(N, 2) k(…)` is preceded by a declaration of
//! `ks_bounds_k`, with the same template parameters, whose return type holds the bound.

use std::collections::HashSet;

use super::Edit;
use super::names::{Definitions, leading_to};
use super::syntax::{bracketed, callee};
use crate::compile::tokens::{Token, function_name};

/// What is known of a source's functions, by their unqualified names.
#[derive(Default)]
pub(in crate::device::cpu::from_cuda) struct Kernels {
    plain_functions: HashSet<String>,
    bounded: HashSet<String>,
    /// A specialisation has bounds of its own, or none.
    specialised: HashSet<String>,
}

impl Kernels {
    pub(super) fn new(tokens: &[Token<'_>]) -> Self {
        let markers = leading_to(tokens, ["__global__"], Definitions::Macros);
        let (mut functions, mut marked) = (HashSet::new(), HashSet::new());
        let (mut in_code, mut in_directive, mut is_void) = (false, false, false);
        for (token, next) in tokens.iter().zip(tokens.iter().skip(1)) {
            let is_marked = if token.is_in_directive { &mut in_directive } else { &mut in_code };
            let ends_heading = matches!(token.text, ";" | "{") || token.opens_directive();
            *is_marked = markers.contains(token.text) || *is_marked && !ends_heading;
            if *is_marked {
                marked.insert(token.text);
            } else if is_void && next.text == "(" {
                functions.insert(token.text);
            }
            is_void = token.text == "void" || is_void && token.is_word();
        }
        let plain_functions = functions.difference(&marked).map(|&name| name.into()).collect();
        Self { plain_functions, ..Self::default() }
    }

    /// Whether `entry` names a function that no declaration makes `__global__`.
    pub fn lacks_global(&self, entry: &str) -> bool {
        function_name(entry).is_some_and(|name| self.plain_functions.contains(name.text))
    }

    /// An expression for the most threads that a block of `entry` may have, if it sets a limit.
    pub fn bound(&self, entry: &str) -> Option<String> {
        let cast = entry.strip_prefix("static_cast<").and_then(|rest| rest.split_once(">("));
        let path = cast.map_or(Some(entry), |(_, rest)| rest.strip_suffix(')'))?;
        let name = function_name(path)?;
        let (before, after) = path.split_at(name.start);
        // A cast chooses among overloads, which one name cannot tell apart.
        let is_known = self.bounded.contains(name.text)
            && !self.specialised.contains(name.text)
            && !before.contains('(');
        is_known.then(|| format!("decltype({before}ks_bounds_{after}())::threads"))
    }

    /// The edit for `heading`, a declaration up to its `;` or `{`, if it has launch bounds.
    pub(super) fn declare(&mut self, heading: &[Token<'_>]) -> Option<Edit> {
        let first = heading.iter().position(|token| !token.is_in_directive)?;
        let is_conditional = |two: &[Token<'_>]| two[0].opens_directive() && two[1].text != "line";
        let code: Vec<_> = heading.iter().filter(|it| !it.is_in_directive).copied().collect();
        let position = |word| code.iter().position(|token| token.text == word);
        let template = match position("template") {
            Some(at) => &code[at..=at + template_parameters(&code[at + 1..])?],
            None => &[],
        };
        let name = declared_name(&code)?;
        if matches!(template, [_keyword, _open, _close]) {
            self.specialised.insert(name.into());
            return None;
        }
        let arguments = &code[position("__launch_bounds__")? + 1..];
        let arguments = &arguments[..bracketed(arguments, "(", ")")?];
        if heading[first..].windows(2).any(is_conditional) {
            return None;
        }
        self.bounded.insert(name.into());
        let (template, arguments) = (on_one_line(template), on_one_line(arguments));
        let text =
            format!("{template} ks_cpu::Bound<ks_cpu::first{arguments}> ks_bounds_{name}(); ");
        let start = code[0].start;
        (!text.contains('\n')).then_some((start..start, text))
    }
}

/// How many tokens the `<…>` at the start of `tokens` takes up.
fn template_parameters(tokens: &[Token<'_>]) -> Option<usize> {
    let (mut angles, mut parentheses) = (0, 0);
    let last = tokens.iter().position(|token| {
        parentheses += i32::from(token.text == "(") - i32::from(token.text == ")");
        if parentheses == 0 {
            angles += i32::from(token.text == "<") - i32::from(token.text == ">");
        }
        angles <= 0
    });
    last.filter(|&last| last > 0).map(|last| last + 1)
}

/// The name before the last parentheses that are not an attribute's.
fn declared_name<'a>(heading: &[Token<'a>]) -> Option<&'a str> {
    let mut depth = 0;
    let openings = heading.iter().enumerate().filter(|(_, token)| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 1 && token.text == "("
    });
    let names = openings.map(|(at, _)| callee(&heading[..at]));
    names.filter(|name| !name.ends_with("__") && *name != "noexcept").last()
}

fn on_one_line(tokens: &[Token<'_>]) -> String {
    let mut end = 0;
    let spaced = tokens.iter().flat_map(|token| {
        let touches = std::mem::replace(&mut end, token.range().end) == token.start;
        [if touches { "" } else { " " }, token.text]
    });
    spaced.collect()
}
