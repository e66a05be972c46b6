//! The tokens of a source, with those of its directives among them.

use crate::compile::tokens::tokens;

/// A word, a literal or one mark of punctuation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_in_directive: bool,
    is_first: bool,
}

impl Token<'_> {
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')
    }

    /// Whether it is the `#` that opens a directive.
    pub fn opens_directive(&self) -> bool {
        self.is_in_directive && self.is_first
    }
}

pub(super) fn split(source: &str) -> Vec<Token<'_>> {
    let mut all = Vec::new();
    for outer in tokens(source) {
        let Some(directive) = outer.text.strip_prefix('#') else {
            all.push(Token {
                text: outer.text,
                start: outer.start,
                is_in_directive: false,
                is_first: false,
            });
            continue;
        };
        all.push(Token { text: "#", start: outer.start, is_in_directive: true, is_first: true });
        // A `#` within a macro would start another directive for the lexer.
        let masked = directive.replace('#', "@");
        all.extend(tokens(&masked).filter(|inner| inner.text != "\\").map(|inner| {
            let start = outer.start + 1 + inner.start;
            Token {
                text: &source[start..start + inner.text.len()],
                start,
                is_in_directive: true,
                is_first: false,
            }
        }));
    }
    all
}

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
