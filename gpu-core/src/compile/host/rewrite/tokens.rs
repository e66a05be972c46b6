//! The tokens of a source, with those of its directives among them.

use crate::compile::tokens::tokens;

/// A word, a literal or one mark of punctuation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_in_directive: bool,
}

impl Token<'_> {
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')
    }
}

pub(super) fn split(source: &str) -> Vec<Token<'_>> {
    let mut all = Vec::new();
    for outer in tokens(source) {
        let Some(directive) = outer.text.strip_prefix('#') else {
            all.push(Token { text: outer.text, start: outer.start, is_in_directive: false });
            continue;
        };
        all.push(Token { text: "#", start: outer.start, is_in_directive: true });
        // A `#` within a macro would start another directive for the lexer.
        let masked = directive.replace('#', "@");
        all.extend(tokens(&masked).filter(|inner| inner.text != "\\").map(|inner| {
            let start = outer.start + 1 + inner.start;
            Token { text: &source[start..start + inner.text.len()], start, is_in_directive: true }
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
