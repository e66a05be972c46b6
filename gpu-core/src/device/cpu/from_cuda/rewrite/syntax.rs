//! Small pieces of C++'s syntax: brackets, calls and directives.

use crate::compile::tokens::Token;

/// How many of `tokens` the groups at its start take up, as in `[a[0]][2]`. `None` if there are none,
/// or if one is still open where the statement ends.
pub(super) fn bracketed(tokens: &[Token<'_>], open: &str, close: &str) -> Option<usize> {
    let mut depth = 0;
    let inside = tokens.iter().take_while(|token| token.text != ";").take_while(|token| {
        depth += i32::from(token.text == open);
        let is_inside = depth > 0;
        depth -= i32::from(token.text == close);
        is_inside
    });
    let count = inside.count();
    (count > 0 && depth <= 0).then_some(count)
}

/// The name that ends `tokens`, but for its template arguments.
pub(super) fn callee<'a>(tokens: &[Token<'a>]) -> &'a str {
    const MOST_TOKENS: usize = 32;
    let mut angles = 0;
    let name = tokens.iter().rev().take(MOST_TOKENS).find(|token| {
        let is_outside = angles == 0 && token.text != ">";
        angles += i32::from(token.text == ">") - i32::from(token.text == "<");
        is_outside
    });
    name.map_or("", |name| name.text)
}

/// Each directive without its `#`.
pub(super) fn directives<'a, 'b>(tokens: &'b [Token<'a>]) -> impl Iterator<Item = &'b [Token<'a>]> {
    let openings = tokens.iter().enumerate().filter(|(_, token)| token.opens_directive());
    openings.map(|(at, _)| directive(&tokens[at + 1..]))
}

/// Those of `rest`, the tokens after a `#`, that belong to its directive.
pub(super) fn directive<'a, 'b>(rest: &'b [Token<'a>]) -> &'b [Token<'a>] {
    let belongs = |token: &&Token<'_>| token.is_in_directive && !token.opens_directive();
    &rest[..rest.iter().take_while(belongs).count()]
}
