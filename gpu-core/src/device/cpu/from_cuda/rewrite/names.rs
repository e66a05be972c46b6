//! Follows a word through the macros and functions that use it, without preprocessing.

use std::collections::{HashMap, HashSet};

use super::syntax::{callee, directives};
use crate::compile::tokens::Token;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Definitions {
    Macros,
    /// Macros and functions.
    All,
}

/// `words`, and every name whose definition holds one of those, however indirectly.
pub(super) fn leading_to<'a>(
    tokens: &[Token<'a>],
    words: impl IntoIterator<Item = &'a str>,
    definitions: Definitions,
) -> HashSet<&'a str> {
    let mut found: HashSet<_> = words.into_iter().collect();
    if found.is_empty() {
        return found;
    }
    let mut users = HashMap::<&str, Vec<&str>>::new();
    let mut note = |word: &Token<'a>, user| users.entry(word.text).or_default().push(user);
    for directive in directives(tokens) {
        if let [keyword, name, body @ ..] = directive
            && keyword.text == "define"
        {
            body.iter().for_each(|word| note(word, name.text));
        }
    }
    if definitions == Definitions::All {
        in_functions(tokens, note);
    }
    let mut pending = Vec::from_iter(found.iter().copied());
    while let Some(word) = pending.pop() {
        pending.extend(users.remove(word).into_iter().flatten().filter(|user| found.insert(user)));
    }
    found
}

/// Visits each token in the body of a function, with each name that its heading seems to call.
fn in_functions<'a>(tokens: &[Token<'a>], mut visit: impl FnMut(&Token<'a>, &'a str)) {
    const MOST_NAMES: usize = 4;
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_in_directive) {
        match token.text {
            "(" if depth == 0 && names.len() < MOST_NAMES => names.push(callee(&tokens[..at])),
            "{" if !names.is_empty() => depth += 1,
            "}" if depth > 1 => depth -= 1,
            ";" if depth > 0 => {}
            "}" | ";" => (names, depth) = (Vec::new(), 0),
            _ if depth > 0 && token.is_word() => names.iter().for_each(|name| visit(token, name)),
            _ => {}
        }
    }
}
