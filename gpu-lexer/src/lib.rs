//! Just enough of C++'s lexer to tell code from comments, literals and directives.
//!
//! This is a part of `kernelsmith` that both its macros and its core need. It has no stable API.

mod code;
mod scan;

use std::ops::Range;

pub use code::{Code, function_name, mentions};
use scan::Scanner;

/// A word, a number, a literal, one mark, or a whole directive with its continuation lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// Its spelling.
    pub text: &'a str,
    /// Its offset in the source.
    pub start: usize,
    /// Whether it is one of the [parts](Self::parts) of a directive.
    pub is_in_directive: bool,
    is_first_part: bool,
}

/// The operand of an `#include`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Include<'a> {
    /// The header's name, without its quotes or angle brackets.
    pub name: &'a str,
    /// The offset of the name in the source.
    pub start: usize,
    /// Whether it stands in quotes.
    pub is_quoted: bool,
}

impl<'a> Token<'a> {
    /// The offset just after it.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Its place in the source.
    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Whether it is an identifier or a keyword.
    pub fn is_name(&self) -> bool {
        self.is_word() && !self.text.as_bytes()[0].is_ascii_digit()
    }

    /// Whether it is a name or a number.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(scan::is_letter) && !self.text.ends_with('"')
    }

    /// Whether it is the `#` that is the first part of a directive.
    pub fn opens_directive(&self) -> bool {
        self.is_first_part
    }

    /// The tokens within a whole directive, from its `#` on. Any other token is its own one part.
    pub fn parts(&self) -> impl Iterator<Item = Token<'a>> + use<'a> {
        let (whole, is_directive) = (*self, self.is_directive());
        let inner = Scanner::within_directive(if is_directive { whole.text } else { "" });
        let inner = inner.map(move |part| Token {
            text: &whole.text[part.clone()],
            start: whole.start + part.start,
            is_in_directive: true,
            is_first_part: part.start == 0,
        });
        (!is_directive).then_some(whole).into_iter().chain(inner)
    }

    fn is_directive(&self) -> bool {
        !self.is_in_directive && self.text.as_bytes()[0] == b'#'
    }

    /// The keyword of a whole directive, and what follows it.
    pub fn directive(&self) -> Option<(&'a str, &'a str)> {
        if !self.is_directive() {
            return None;
        }
        let mut parts = self.parts().skip(1).peekable();
        let keyword = parts.next_if(Token::is_word).map_or("", |keyword| keyword.text);
        Some((keyword, parts.next().map_or("", |first| &self.text[first.start - self.start..])))
    }

    /// The header that a whole directive includes.
    pub fn include(&self) -> Option<Include<'a>> {
        let ("include", operand) = self.directive()? else { return None };
        let (name, _) = operand.strip_prefix(['"', '<'])?.lines().next()?.split_once(['"', '>'])?;
        let start = self.end() - operand.len() + 1;
        Some(Include { name, start, is_quoted: operand.starts_with('"') })
    }

    /// The number and the file that a whole `#line` directive gives to the next line.
    pub fn line_mark(&self) -> Option<(usize, &'a str)> {
        let ("line", operands) = self.directive()? else { return None };
        let mut operands = tokens(operands).map(|operand| operand.text);
        let number = operands.next()?.parse().ok()?;
        Some((number, operands.next()?.strip_prefix('"')?.strip_suffix('"')?))
    }
}

/// The tokens of `source`, without its comments. It never fails: the compiler judges the source.
pub fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    Scanner::new(source).map(|range| Token {
        start: range.start,
        text: &source[range],
        is_in_directive: false,
        is_first_part: false,
    })
}

/// As [`tokens`], with each directive split into its parts.
pub fn flat_tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(source).flat_map(|token| token.parts())
}

/// As [`tokens`], each with the line on which it starts, from 1.
pub fn tokens_with_lines(source: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
    tokens(source).scan((1, 0), |(line, counted), token| {
        *line += source[*counted..token.start].matches('\n').count();
        *counted = token.start;
        Some((*line, token))
    })
}

/// How a token changes the depth of brackets.
pub fn nesting(text: &str) -> i32 {
    i32::from(matches!(text, "(" | "[" | "{")) - i32::from(matches!(text, ")" | "]" | "}"))
}

/// Whether the token at `at` follows `.`, `->` or `::`.
pub fn is_member(tokens: &[Token<'_>], at: usize) -> bool {
    let before = |back: usize| at.checked_sub(back).map_or("", |at| tokens[at].text);
    matches!([before(2), before(1)], [_, "."] | ["-", ">"] | [":", ":"])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts<'a>(tokens: impl Iterator<Item = Token<'a>>) -> Vec<&'a str> {
        tokens.map(|token| token.text).collect()
    }

    #[test]
    fn hides_what_is_not_code() {
        let source = "a /* #if\n */ 1'000 '\"' // b \\\n c\n#define X \\\n y /* \n */\nR\"x(\")x\" \"\\\"{\";";
        let expected =
            ["a", "1'000", "'\"'", "#define X \\\n y /* \n */", "R\"x(\")x\"", "\"\\\"{\"", ";"];
        assert_eq!(texts(tokens(source)), expected);
        assert_eq!(texts(tokens("u8R\"(\" a)\" größe")), ["u8R\"(\" a)\"", "größe"]);
    }

    #[test]
    fn directives_split_into_parts() {
        let flat: Vec<_> = flat_tokens("a\n#define S(x) \\\n #x // y\nb").collect();
        let expected = ["a", "#", "define", "S", "(", "x", ")", "#", "x", "b"];
        assert_eq!(texts(flat.iter().copied()), expected);
        assert_eq!(flat.iter().filter(|token| token.is_in_directive).count(), 8);
        assert_eq!(flat.iter().filter(|token| token.opens_directive()).count(), 1);
    }

    #[test]
    fn includes_and_line_marks_are_read_through_comments() {
        let source = "// #include <a>\n# /* x */ include /* y */ <b/c.h> // d\n#line 7 \"e\"";
        let [(2, include), (3, mark)] = tokens_with_lines(source).collect::<Vec<_>>()[..] else {
            panic!("there are two directives");
        };
        let start = source.find("b/c").unwrap();
        assert_eq!(include.include(), Some(Include { name: "b/c.h", start, is_quoted: false }));
        assert_eq!((mark.line_mark(), mark.include()), (Some((7, "e")), None));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 4000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn tokens_are_ordered_parts_of_any_text(source in "[#/*\"'\\\\R()é€1a \r\n]{0,24}") {
            for all in [tokens(&source).collect::<Vec<_>>(), flat_tokens(&source).collect()] {
                let mut end = 0;
                for token in all {
                    prop_assert!(token.start >= end && !token.text.is_empty());
                    end = token.end();
                    prop_assert_eq!(&source[token.range()], token.text);
                }
            }
        }
    }
}
