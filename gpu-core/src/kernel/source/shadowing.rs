//! Finds a new variable that is read as if it were the one that it hides, as in `float x = x * 2;`.
//!
//! C++ accepts that, and gives some value. Whatever might write the variable first is let pass.

use std::collections::HashSet;

use crate::compile::tokens::{Token, flat_tokens, is_member, nesting};

const NUMBERS: &str = "bool char short int long float double signed unsigned size_t uint ushort \
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";
/// Words that show a statement to be something else than a declaration of automatic variables.
const NO_TYPES: &str = "return else do case default goto delete new throw typedef using static \
    extern __shared__ struct class union enum";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// What a snippet can see.
pub(super) struct Surroundings<'a> {
    /// Its parameters, with `i` and `n`.
    given: Vec<&'a str>,
    /// The generics, which are types with no constructor.
    types: Vec<&'a str>,
    macros: HashSet<&'a str>,
    /// What may write to an argument: macros, and the user's functions if any takes a reference.
    writers: HashSet<&'a str>,
}

#[derive(PartialEq)]
enum Use {
    Read,
    Assignment,
    /// It may be written, or the name may be another variable's.
    Unknown,
    Unevaluated,
}

struct Tokens<'a>(Vec<Token<'a>>);

impl<'a> Tokens<'a> {
    fn text(&self, at: usize) -> &'a str {
        self.0.get(at).map_or("", |token| token.text)
    }

    fn before(&self, at: usize, distance: usize) -> &'a str {
        self.text(at.wrapping_sub(distance))
    }

    fn is_name(&self, at: usize) -> bool {
        self.0.get(at).is_some_and(Token::is_name)
    }

    fn ends_operand(&self, at: usize) -> bool {
        self.0.get(at).is_some_and(|it| it.is_word() || matches!(it.text, ")" | "]"))
    }

    /// The first of `marks` from `start` on that is outside brackets, or the first unmatched bracket.
    fn end(&self, start: usize, marks: &[&str]) -> usize {
        let mut depth = 0;
        let is_end = |&at: &usize| {
            let text = self.text(at);
            depth += nesting(text);
            depth < 0 || (depth == 0 && marks.contains(&text))
        };
        (start..self.0.len()).find(is_end).unwrap_or(self.0.len())
    }

    /// The word before each parenthesis that is open at `at`, innermost first.
    fn callees(&self, at: usize) -> impl Iterator<Item = &'a str> {
        let mut depth = 0;
        let statement = (0..at).rev().take_while(|&at| !matches!(self.text(at), ";" | "{" | "}"));
        statement.filter_map(move |at| {
            depth += i32::from(self.text(at) == ")") - i32::from(self.text(at) == "(");
            (depth < 0).then(|| self.before(at, 1)).inspect(|_| depth = 0)
        })
    }
}

impl<'a> Surroundings<'a> {
    /// `texts` are all of the user's code.
    pub fn new(
        given: Vec<&'a str>,
        types: Vec<&'a str>,
        texts: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let all = Tokens(texts.into_iter().flat_map(flat_tokens).collect());
        let places = || 0..all.0.len();
        let macros: HashSet<_> =
            places().filter(|&at| all.before(at, 1) == "define").map(|at| all.text(at)).collect();
        let is_reference = |at: usize| {
            all.text(at) == "&"
                && all.before(at, 2) != "const"
                && matches!(all.text(at + 2), "," | ")")
        };
        let is_declared =
            |&at: &usize| all.is_name(at.wrapping_sub(1)) && all.before(at, 1) != "return";
        let mut writers = macros.clone();
        if places().any(is_reference) {
            writers.extend(places().filter(is_declared).map(|at| all.text(at)));
            writers.extend([">", ")"]);
        }
        Self { given, types, macros, writers }
    }

    /// The first read of a variable that nothing can have written.
    pub fn first_mistake(&self, snippet: &'a str) -> Option<Token<'a>> {
        let code = Tokens(flat_tokens(snippet).collect());
        let (mut conditions, mut members_end) = (0, 0);
        (0..code.0.len()).find_map(|at| {
            if code.0[at].opens_directive() {
                let keyword = code.text(at + 1);
                conditions += i32::from(keyword.starts_with("if")) - i32::from(keyword == "endif");
            }
            if matches!(code.text(at), "struct" | "class" | "union") && at >= members_end {
                members_end = code.end(at, &[";"]);
            }
            let starts_statement = match (code.before(at, 2), code.before(at, 1)) {
                ("for" | "if" | "while" | "switch", "(") | (_, "" | ";" | "{" | "}") => true,
                _ => code.0[at - 1].is_in_directive,
            };
            let is_plain = conditions == 0 && at >= members_end && !code.0[at].is_in_directive;
            (starts_statement && is_plain)
                .then(|| self.check_statement(&code, at))?
                .map(|at| code.0[at])
        })
    }

    fn check_statement(&self, code: &Tokens<'a>, start: usize) -> Option<usize> {
        let mut angles = 0;
        let is_of_type = |&at: &usize| {
            let text = code.text(at);
            angles += i32::from(text == "<") - i32::from(text == ">");
            let joins = text == ":" && (code.text(at + 1) == ":" || code.before(at, 1) == ":");
            code.is_name(at)
                || joins
                || matches!(text, "<" | ">")
                || (angles > 0 && (text == "," || code.0[at].is_word()))
        };
        let mut name = (start..code.0.len()).take_while(is_of_type).last()?;
        let kind = || (start..name).map(|at| code.text(at));
        let is_declaration = angles == 0
            && code.is_name(start)
            && kind().next_back().is_some_and(|last| last != ":")
            && !kind().any(|word| is_among(NO_TYPES, word) || self.macros.contains(word));
        let is_number = kind().all(|word| is_among(NUMBERS, word) || self.types.contains(&word));
        while is_declaration && code.is_name(name) {
            let end = code.end(name, &[",", ";"]);
            let is_given = self.given.contains(&code.text(name));
            let read = match code.text(name + 1) {
                // This is a way to silence a warning.
                "=" if !is_given && end == name + 3 => None,
                "=" | "(" | "{" => self.first_read(code, name, end),
                "," | ";" if is_given && is_number => {
                    self.first_read(code, name, code.end(name, &[]))
                }
                _ => None,
            };
            if read.is_some() || code.text(end) != "," {
                return read;
            }
            name = end + 1;
        }
        None
    }

    /// Where the variable that is declared at `name` is read before `end`, and before any write.
    fn first_read(&self, code: &Tokens<'a>, name: usize, mut end: usize) -> Option<usize> {
        let is_it = |&at: &usize| code.text(at) == code.text(name) && !is_member(&code.0, at);
        let may_write = |at| matches!(self.classify(code, at), Use::Assignment | Use::Unknown);
        let (scope_end, mut may_repeat) = (end, false);
        for at in name + 1..scope_end {
            let text = code.text(at);
            let opens_lambda = text == "[" && !code.ends_operand(at - 1);
            let may_hide_a_write = self.macros.contains(text) && code.text(name + 1) != "=";
            if at >= end || opens_lambda || may_hide_a_write || code.0[at].is_in_directive {
                break;
            }
            may_repeat |= matches!(text, "for" | "while" | "do" | "goto" | "switch");
            match is_it(&at).then(|| self.classify(code, at)) {
                Some(Use::Read) if may_repeat && (at..scope_end).filter(is_it).any(may_write) => {
                    break;
                }
                Some(Use::Read) => return Some(at),
                Some(Use::Assignment) => end = end.min(code.end(at, &[",", ";"])),
                Some(Use::Unknown) => break,
                Some(Use::Unevaluated) | None => {}
            }
        }
        None
    }

    fn classify(&self, code: &Tokens<'a>, at: usize) -> Use {
        let (before, after) = (code.before(at, 1), code.text(at + 1));
        let is_unevaluated = |word| matches!(word, "sizeof" | "decltype" | "alignof");
        let is_declared = (code.is_name(at - 1) && !matches!(before, "return" | "else" | "do"))
            || (before == ">" && after == "=");
        let is_addressed = before == "&" && !code.ends_operand(at - 2) && code.before(at, 2) != "&";
        let is_bound = before == "=" && code.before(at, 3) == "&";
        let may_write = |callee| callee != code.text(at) && self.writers.contains(callee);
        let is_lent = matches!(before, "(" | ",")
            && matches!(after, ")" | ",")
            && code.callees(at).next().is_some_and(may_write);
        // `float row_max = row_max(x)` names a fold.
        let is_called = after == "(" && !self.given.contains(&code.text(at));
        if is_unevaluated(before)
            || is_called
            || code.callees(at).any(is_unevaluated)
            || (code.before(at, 2), before) == ("void", ")")
        {
            Use::Unevaluated
        } else if is_declared || is_addressed || is_bound || is_lent {
            Use::Unknown
        } else if after == "=" && code.text(at + 2) != "=" {
            Use::Assignment
        } else {
            Use::Read
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREAMBLE: &str =
        "void set(float& to) { to = 1; }\n#define REPEAT if (true)\n#define SET x = 1";

    /// The text from the mistake on.
    fn mistake(snippet: &str) -> Option<&str> {
        let surroundings = Surroundings::new(vec!["x", "i"], vec!["T"], [PREAMBLE, snippet]);
        surroundings.first_mistake(snippet).map(|token| &snippet[token.start..])
    }

    #[test]
    fn a_read_of_the_new_variable_is_found() {
        for marked in [
            "float x = $x * 2; y = x;",
            "const T x = sqrt($x);",
            "float x($x), z;",
            "ks::complex<float> x{$x};",
            "float a = f(1, 2), x = a + $x;",
            "int x = 1 & $x;",
            "float x = $x;",
            "float x = $x.re;",
            "float t = 1; { float t = $t + 1; }",
            "for (int i = $i; i < 9; ++i) y += i;",
            "float x; y = $x;",
            "T x; x = $x + 1;",
            "float x; for (int k = 0; k < 3; ++k) $x += k;",
            "#define A 1\nfloat x = A * $x;",
        ] {
            let (before, after) = marked.split_once('$').unwrap();
            assert_eq!(mistake(&format!("{before}{after}")), Some(after), "{marked}");
        }
    }

    #[test]
    fn harmless_shadowing_passes() {
        for snippet in [
            "float x = 2; y = x;",
            "float t = x; { float x = t * 2; y = x; }",
            "for (int i = 0; i < 9; ++i) y += i;",
            "float x = p.x + q->x + ::x + sizeof(x) + sizeof x + decltype(x)(1);",
            "float x; x = 1; y = x;",
            "float x; if (a) x = 1; else x = 2; y = x;",
            "float x; set(x); y = x;",
            "float x; SET; y = x;",
            "float x; modff(a, &x); y = x;",
            "float x; float& r = x; r = 1; y = x;",
            "float x; for (int k = 0; k < 3; ++k) { if (k) y += x; x = k; }",
            "float x; { float x = 1; y = x; }",
            "float x; (void)x;",
            "{ float x; } y = x;",
            "float x = (x = 1, x + 1);",
            "auto x = [](float x) { return x; };",
            "struct P { float x; float get() { return x; } };",
            "Counter x; y = x.get();",
            "static int x; y = x;",
            "float t = 1; if (a) t = t + 1; else t = t * 2; REPEAT t = t + 1; done: t = t + 1;",
            "int t = t;",
            "#if 0\nfloat x = x * 2;\n#endif",
            "// float x = x * 2;",
        ] {
            assert_eq!(mistake(snippet), None, "{snippet}");
        }
    }

    #[test]
    fn no_source_makes_it_panic() {
        crate::compile::fuzzing::sources(|text| {
            assert!(mistake(text).is_none_or(|rest| text.ends_with(rest)));
        });
    }
}
