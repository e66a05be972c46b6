//! Expands a source's own macros, to see what it declares.
//!
//! No `#if` is decided, since each device decides its own. The branches follow one another, and a
//! macro that depends on one stays as it is, unless it shapes declarations.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::compile::tokens::{Token, nesting, tokens};

/// Macros that multiply beyond these bounds stay as they are.
const MOST_PIECES: usize = 4 << 20;
const MOST_DEPTH: usize = 64;

/// A source without its directives.
#[derive(Default)]
pub(super) struct Expansion<'a> {
    pub text: String,
    /// Every definition of each macro, from its name on.
    pub definitions: HashMap<&'a str, Vec<&'a str>>,
    /// The token, or the use of a macro, that each run of `text` came from.
    pub origins: Vec<Origin>,
}

pub(super) struct Origin {
    pub expanded: Range<usize>,
    pub source: Range<usize>,
    /// Whether every device expands it to this.
    pub is_exact: bool,
}

impl<'a> Expansion<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut expander = Expander { source, budget: MOST_PIECES, ..Expander::default() };
        let (mut all, mut run) = (tokens(source).peekable(), Vec::new());
        while let Some(token) = all.next() {
            if token.directive().is_none() {
                run.push(token);
            } else if token.line_mark().is_none() {
                expander.code(&std::mem::take(&mut run));
                expander.directive(&token, all.peek());
            }
        }
        expander.code(&run);
        expander.result
    }

    /// The origins of a range of `text`.
    pub fn origins_of(&self, range: &Range<usize>) -> &[Origin] {
        let first = self.origins.partition_point(|it| it.expanded.end <= range.start);
        let end = self.origins.partition_point(|it| it.expanded.start < range.end);
        &self.origins[first..end.max(first)]
    }

    /// The part of the source that a range of `text` came from.
    pub fn source_of(&self, range: &Range<usize>) -> Range<usize> {
        let origins = self.origins_of(range);
        let ends = origins.first().zip(origins.last());
        ends.map_or(0..0, |(first, last)| first.source.start..last.source.end)
    }
}

#[derive(Clone)]
struct Piece<'a> {
    text: Cow<'a, str>,
    /// Whether it follows the last with no space, as the second half of `+=` does.
    touches: bool,
}

fn pieces<'a>(tokens: &[Token<'a>]) -> Vec<Piece<'a>> {
    let piece = |(at, token): (usize, &Token<'a>)| Piece {
        text: token.text.into(),
        touches: at > 0 && tokens[at - 1].end() == token.start,
    };
    tokens.iter().enumerate().map(piece).collect()
}

#[derive(Clone)]
struct Macro<'a> {
    parameters: Option<Vec<&'a str>>,
    is_variadic: bool,
    body: Vec<Piece<'a>>,
    is_certain: bool,
}

/// An open `#if`.
struct Condition {
    depth: i32,
    is_guard: bool,
    is_skipped: bool,
}

#[derive(Default)]
struct Expander<'a> {
    source: &'a str,
    result: Expansion<'a>,
    macros: HashMap<&'a str, Macro<'a>>,
    conditions: Vec<Condition>,
    /// The macros that are being expanded.
    active: Vec<&'a str>,
    depth: i32,
    budget: usize,
    is_exact: bool,
}

impl<'a> Expander<'a> {
    fn directive(&mut self, directive: &Token<'a>, next: Option<&Token<'a>>) {
        let (keyword, rest) = directive.directive().unwrap_or_default();
        let first_word = |text: &'a str| tokens(text).next().map_or("", |word| word.text);
        let name = first_word(rest);
        let is_certain = self.conditions.iter().all(|condition| condition.is_guard);
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let defined = next.and_then(Token::directive).filter(|it| it.0 == "define");
                let is_guard = keyword == "ifndef"
                    && defined.is_some_and(|it| first_word(it.1) == name)
                    && !self.macros.contains_key(name);
                let is_skipped = tokens(rest).map(|token| token.text).eq(["0"]);
                self.conditions.push(Condition { depth: self.depth, is_guard, is_skipped });
            }
            // Each branch may open the same function in its own way, and only one can count.
            "else" | "elif" => {
                if let Some(open) = self.conditions.last_mut() {
                    (open.is_guard, open.is_skipped) = (false, open.depth != self.depth);
                }
            }
            "endif" => drop(self.conditions.pop()),
            "undef" if is_certain => drop(self.macros.remove(name)),
            "undef" => self.macros.get_mut(name).into_iter().for_each(|it| it.is_certain = false),
            "define" => {
                self.result.definitions.entry(name).or_default().push(rest);
                let parts: Vec<_> = directive.parts().skip(2).collect();
                self.macros.insert(name, define(&parts, is_certain));
            }
            _ => {}
        }
    }

    fn code(&mut self, run: &[Token<'a>]) {
        if self.conditions.iter().any(|condition| condition.is_skipped) {
            return;
        }
        let (input, mut at, mut output) = (pieces(run), 0, Vec::new());
        while at < run.len() {
            self.is_exact = true;
            let taken = self.step(&input[at..], &mut output);
            let source = run[at].start..run[at + taken - 1].end();
            let last = self.result.origins.last().map_or(0, |it| it.source.end);
            let (text, gap) = (&mut self.result.text, &self.source[last..source.start]);
            text.push_str(if gap.contains('\n') { "\n" } else { &" "[..gap.len().min(1)] });
            let start = text.len();
            for (number, piece) in output.drain(..).enumerate() {
                text.extend([if number == 0 || piece.touches { "" } else { " " }, &piece.text]);
                self.depth += nesting(&piece.text);
            }
            let expanded = start..text.len();
            text.push_str(if taken > 1 { " " } else { "" });
            self.result.origins.push(Origin { expanded, source, is_exact: self.is_exact });
            at += taken;
        }
    }

    fn expand(&mut self, mut input: &[Piece<'a>], output: &mut Vec<Piece<'a>>) {
        while !input.is_empty() {
            input = &input[self.step(input, output)..];
        }
    }

    /// Expands the token or the use of a macro that `input` starts with, and gives its length.
    fn step(&mut self, input: &[Piece<'a>], output: &mut Vec<Piece<'a>>) -> usize {
        let shapes =
            |it: &Macro| it.body.iter().any(|it| matches!(&*it.text, ";" | "{" | "}" | "#"));
        let found = self
            .macros
            .get_key_value(&*input[0].text)
            .filter(|(name, it)| (it.is_certain || shapes(it)) && !self.active.contains(name));
        let call = found.filter(|_| self.budget > 0 && self.active.len() < MOST_DEPTH);
        let call = call.and_then(|(name, it)| Some((*name, it.clone(), arguments(it, input)?)));
        let Some((name, definition, (arguments, length))) = call else {
            output.push(input[0].clone());
            return 1;
        };
        self.is_exact &= definition.is_certain;
        self.active.push("");
        let replaced = self.substitute(&definition, &arguments);
        self.budget = self.budget.saturating_sub(replaced.len() + 1);
        self.active.pop();
        self.active.push(name);
        self.expand(&replaced, output);
        self.active.pop();
        length
    }

    fn substitute(&mut self, definition: &Macro<'a>, arguments: &[&[Piece<'a>]]) -> Vec<Piece<'a>> {
        let (body, mut result, mut at) = (&definition.body, Vec::<Piece>::new(), 0);
        let text = |at: usize| body.get(at).map_or("", |piece| &piece.text);
        let pastes = |at: usize| text(at) == "#" && text(at + 1) == "#";
        let argument = |at: usize| {
            let position = definition.parameters.as_ref()?.iter().position(|it| *it == text(at))?;
            Some(arguments.get(position).copied().unwrap_or_default())
        };
        let mut was_empty = false;
        while at < body.len() {
            let is_pasted = pastes(at) && at + 2 < body.len();
            at += 2 * usize::from(is_pasted);
            let start = result.len();
            match (argument(at), argument(at + 1)) {
                (None, Some(quoted)) if text(at) == "#" => {
                    let words: Vec<_> = quoted.iter().map(|piece| &*piece.text).collect();
                    result.push(Piece {
                        text: format!("{:?}", words.concat()).into(),
                        touches: false,
                    });
                    at += 1;
                }
                (Some(given), _) if is_pasted || pastes(at + 1) => result.extend_from_slice(given),
                (Some(given), _) => self.expand(given, &mut result),
                (None, _) => result.push(body[at].clone()),
            }
            let is_empty = result.len() == start;
            if let Some(first) = result.get_mut(start) {
                first.touches = body[at].touches && argument(at).is_none() && !is_pasted;
            }
            if is_pasted && !was_empty && start > 0 {
                if result[start - 1].text != "," && !is_empty {
                    let right = result.remove(start);
                    result[start - 1].text.to_mut().push_str(&right.text);
                } else if result[start - 1].text == "," && is_empty {
                    result.pop();
                }
            }
            (was_empty, at) = (is_empty && (was_empty || !is_pasted), at + 1);
        }
        result
    }
}

/// Reads a `#define` from its name on.
fn define<'a>(parts: &[Token<'a>], is_certain: bool) -> Macro<'a> {
    let is_function =
        matches!(parts, [name, open, ..] if open.text == "(" && open.start == name.end());
    let head =
        parts.iter().position(|part| !is_function || part.text == ")").map_or(0, |at| at + 1);
    let list = parts.get(2..head).unwrap_or_default();
    let mut parameters: Vec<_> = list.iter().filter(|it| it.is_name()).map(|it| it.text).collect();
    let dots = list.iter().position(|part| part.text == ".");
    if dots.is_some_and(|at| at == 0 || list[at - 1].text == ",") {
        parameters.push("__VA_ARGS__");
    }
    let (parameters, body) = (is_function.then_some(parameters), pieces(&parts[head..]));
    Macro { parameters, is_variadic: dots.is_some(), body, is_certain }
}

/// The arguments of the macro whose name `input` starts with, and the length of its use.
fn arguments<'a, 'b>(
    definition: &Macro<'a>,
    input: &'b [Piece<'a>],
) -> Option<(Vec<&'b [Piece<'a>]>, usize)> {
    let Some(parameters) = &definition.parameters else { return Some((Vec::new(), 1)) };
    input.get(1).filter(|open| open.text == "(")?;
    let (mut found, mut start, mut depth) = (Vec::new(), 2, 0);
    for (at, piece) in input.iter().enumerate().skip(2) {
        let is_last = definition.is_variadic && found.len() + 1 >= parameters.len();
        if depth == 0 && (piece.text == ")" || piece.text == "," && !is_last) {
            found.push(&input[start..at]);
            start = at + 1;
        }
        depth += i32::from(piece.text == "(") - i32::from(piece.text == ")");
        if depth < 0 {
            return Some((found, at + 1));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(source: &str) -> String {
        tokens(&Expansion::of(source).text).map(|token| token.text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn macros_expand_as_in_c() {
        for (source, expected) in [
            ("#define A(x, y) x##_##y(#x)\nA(k, f32)", "k_f32 ( \"k\" )"),
            (
                "#define C_(a, b) a##b\n#define C(a, b) C_(a, b)\n#define N 4\nC(k, N) C_(k, N)",
                "k4 kN",
            ),
            ("#define V(f, ...) g(f, ##__VA_ARGS__)\nV(1) V(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )"),
            ("#define A A B\n#define B A\nA", "A A"),
            ("#define F(x) x\nF F(1", "F F ( 1"),
            ("#define N 1\nN\n#undef N\nN", "1 N"),
        ] {
            assert_eq!(expanded(source), expected, "{source}");
        }
    }

    #[test]
    fn conditions_stay_open() {
        assert_eq!(
            expanded("#if A\n#define N 1\n#endif\n#ifndef G\n#define G\n#define M 2\n#endif\nN M"),
            "N 2"
        );
        assert_eq!(
            expanded("#if A\nf() {\n#else\ng() {\n#endif\n}\n#if 0\nh(\n#else\ni\n#endif"),
            "f ( ) { } i"
        );
    }

    #[test]
    fn macros_that_multiply_end() {
        let levels = (0..60).map(|level| format!("#define A{} A{level} A{level}\n", level + 1));
        assert!(Expansion::of(&(levels.collect::<String>() + "A60")).text.len() < 8 * MOST_PIECES);
    }
}
