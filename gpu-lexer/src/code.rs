//! Answers questions about C++ without preprocessing it. Comments and strings have no say.

use crate::{Token, flat_tokens, tokens};

/// Some pieces of source, ready for many questions.
pub struct Code<'a> {
    tokens: Vec<Token<'a>>,
    headers: Vec<&'a str>,
}

impl<'a> Code<'a> {
    /// Reads `texts`, with the bodies of their macros.
    pub fn of(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut code = Self { tokens: Vec::new(), headers: Vec::new() };
        for token in texts.into_iter().flat_map(tokens) {
            match token.include() {
                Some(include) => code.headers.push(include.name),
                None => code.tokens.extend(token.parts()),
            }
        }
        code
    }

    /// Every identifier and keyword, in order.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter(|token| token.is_name()).map(|token| token.text)
    }

    /// Whether it includes a header whose path ends with `header`.
    pub fn includes(&self, header: &str) -> bool {
        self.headers.iter().any(|path| std::path::Path::new(path).ends_with(header))
    }

    /// Whether it holds the tokens of `phrase` in a row, such as `ks::f16`.
    pub fn says(&self, phrase: &str) -> bool {
        let phrase: Vec<_> = tokens(phrase).map(|token| token.text).collect();
        let Some(first) = phrase.first() else { return true };
        self.around(first)
            .any(|(_, after)| texts(after).take(phrase.len() - 1).eq(phrase[1..].iter().copied()))
    }

    /// Whether it holds `name`, other than as a member or in a namespace.
    pub fn uses(&self, name: &str) -> bool {
        self.around(name)
            .any(|(before, _)| !matches!(last_two(before), [_, "."] | ["-", ">"] | [":", ":"]))
    }

    /// Whether it [uses](Self::uses) `name`, and neither calls nor declares it.
    pub fn reads_outer_variable(&self, name: &str) -> bool {
        let is_type = |token: &Token| token.is_name() && !matches!(token.text, "return" | "else");
        let is_other = |(before, after): (&[Token], &[Token])| {
            let is_member = matches!(last_two(before), [_, "."] | ["-", ">"] | [":", ":"]);
            let is_reference = matches!(last_two(before), ["auto", "&" | "*"]);
            let is_called = texts(after).next() == Some("(");
            !is_member && (is_called || is_reference || before.last().is_some_and(is_type))
        };
        self.uses(name) && !self.around(name).any(is_other)
    }

    /// Whether it holds `name` outside all brackets and directives, as a global's declaration does.
    pub fn has_at_top_level(&self, name: &str) -> bool {
        let mut depth = 0;
        self.tokens.iter().filter(|token| !token.is_in_directive).any(|token| {
            depth += i32::from(matches!(token.text, "(" | "{" | "["));
            depth -= i32::from(matches!(token.text, ")" | "}" | "]"));
            depth == 0 && token.text == name
        })
    }

    /// Whether it holds `name(`, other than as a member or in a namespace.
    pub fn calls(&self, name: &str) -> bool {
        self.uses(name) && self.around(name).any(|(_, after)| texts(after).next() == Some("("))
    }

    /// Whether it declares a `name` that can be called, or with parentheses around its value.
    pub fn declares_function(&self, name: &str) -> bool {
        self.around(name).any(|(before, after)| {
            let follows_type = before.last().is_some_and(|word| {
                word.is_name() && !matches!(word.text, "return" | "else" | "do")
            });
            let next: Vec<_> = texts(after).take(2).collect();
            follows_type && matches!(next[..], ["(" | ";" | "{", _] | ["=", "["])
        })
    }

    /// Whether it holds `struct name {` or `} name;`.
    pub fn defines_struct(&self, name: &str) -> bool {
        self.around(name).any(|(before, after)| match texts(after).next() {
            Some("{") => statement(before).any(|word| matches!(word, "struct" | "class")),
            Some(";") => matches!(last_two(before), [_, "}"]),
            _ => false,
        })
    }

    /// Whether it makes `name` the name of a struct, a union or an alias.
    pub fn declares_type(&self, name: &str) -> bool {
        self.around(name).any(|(before, after)| {
            let latest: Vec<_> = statement(before).take(5).collect();
            let is_introduced = matches!(
                latest[..],
                ["struct" | "union" | "using", ..]
                    | [")", _, "(", "alignas" | "__align__", "struct"]
            );
            let is_alias = texts(after).next() == Some(";")
                && (matches!(last_two(before), [_, "}"])
                    || statement(before).any(|word| word == "typedef"));
            is_introduced || is_alias
        })
    }

    /// Whether these statements are sure to run `name = …;` before anything else mentions `name`.
    pub fn assigns_first(&self, name: &str) -> bool {
        self.around(name).next().is_some_and(|(before, after)| {
            let depth = |open, close| -> isize {
                texts(before)
                    .map(|text| isize::from(text == open) - isize::from(text == close))
                    .sum()
            };
            let may_be_skipped = texts(before)
                .any(|text| matches!(text, "#" | "return" | "continue" | "break" | "goto"));
            let mut rest = texts(after).take_while(|text| *text != ";");
            statement(before).next().is_none()
                && [depth("{", "}"), depth("(", ")")] == [0; 2]
                && !may_be_skipped
                && rest.next() == Some("=")
                && rest.next().is_some_and(|text| text != "=" && text != name)
                && rest.all(|text| text != name)
        })
    }

    /// The tokens before and after each `name`.
    fn around(&self, name: &str) -> impl Iterator<Item = (&[Token<'a>], &[Token<'a>])> {
        let places = self.tokens.iter().enumerate().filter(move |(_, token)| token.text == name);
        places.map(|(at, _)| (&self.tokens[..at], &self.tokens[at + 1..]))
    }
}

fn texts<'a>(tokens: &[Token<'a>]) -> impl DoubleEndedIterator<Item = &'a str> {
    tokens.iter().map(|token| token.text)
}

fn last_two<'a>(tokens: &[Token<'a>]) -> [&'a str; 2] {
    [1, 0].map(|back| texts(tokens).nth_back(back).unwrap_or(""))
}

/// The statement that is still open at the end of `tokens`, backwards.
fn statement<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    texts(tokens).rev().take_while(|text| !matches!(*text, ";" | "{" | "}"))
}

/// Whether `text` holds the identifier `name`, in its code or in a directive.
pub fn mentions(text: &str, name: &str) -> bool {
    flat_tokens(text).any(|token| token.text == name)
}

/// The function's own name in an expression such as `a::name<T>` or `static_cast<F>(name)`.
pub fn function_name(expression: &str) -> Option<Token<'_>> {
    let mut angles = 0;
    let outside = tokens(expression).filter(|token| {
        angles += i32::from(token.text == "<") - i32::from(token.text == ">");
        angles == 0 && token.is_name()
    });
    outside.last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_have_no_say() {
        let text = "#include <a/b.h>\nstruct Foo { ks :: f16 n; };\n";
        let answers = |text: &str| {
            let code = Code::of([text]);
            let types = [code.defines_struct("Foo"), code.declares_type("Foo")];
            (code.includes("b.h"), code.says("ks::f16"), code.uses("n"), types, mentions(text, "n"))
        };
        assert_eq!(answers(text), (true, true, true, [true; 2], true));
        let commented = format!("// {}", text.replace('\n', "\n// "));
        for hidden in [format!("/* {text} */"), format!("R\"({text})\""), commented] {
            assert_eq!(answers(&hidden), (false, false, false, [false; 2], false), "{hidden}");
        }
    }

    #[test]
    fn only_whole_names_count() {
        let code = Code::of(["#include <ab.h>\nks::f16x2 a.n, b->n, c::n, next; struct Food {};"]);
        assert!(!code.includes("b.h") && !code.says("ks::f16") && !code.uses("n"));
        assert!(!code.declares_type("Foo") && !code.defines_struct("Foo"));
    }

    #[test]
    fn only_a_sure_assignment_comes_first() {
        for text in ["z = x;", "int t = x; if (t) { t = 1; } z = t; z += z;"] {
            assert!(Code::of([text]).assigns_first("z"), "{text}");
        }
        for text in [
            "y = x;",
            "z += x;",
            "z = z + 1;",
            "z = 1 + z;",
            "z == x;",
            "z.a = x;",
            "if (x) z = x;",
            "if (x) { y = 1; z = x; }",
            "if (x) return; z = x;",
            "for (; z = x;) {}",
            "y = z; z = x;",
            "#if A\ny = 1; z = x;\n#endif",
            "if (x) {} else z = x;",
        ] {
            assert!(!Code::of([text]).assigns_first("z"), "{text}");
        }
    }

    #[test]
    fn outer_variables_differ_from_members_calls_and_locals() {
        let reads = |text: &str| Code::of([text]).reads_outer_variable("x");
        assert!(["a * x", "a.x + x", "x[0]", "return x;", "a.x(x)"].into_iter().all(reads));
        assert!(
            !["a.x", "x(a)", "[](float x) { return x; }(a)", "auto& x = a;"].into_iter().any(reads)
        );
        assert!(Code::of(["void f(int y) {} const int x = 1;"]).has_at_top_level("x"));
        assert!(!Code::of(["struct S { int x; }; void f(int x);"]).has_at_top_level("x"));
    }

    #[test]
    fn types_are_declared_in_several_ways() {
        for text in
            ["typedef int T;", "using T = int;", "struct alignas(8) T {};", "typedef struct {} T;"]
        {
            assert!(Code::of([text]).declares_type("T"), "{text}");
        }
        assert!(!Code::of(["T x; int T;"]).declares_type("T"));
    }
}
