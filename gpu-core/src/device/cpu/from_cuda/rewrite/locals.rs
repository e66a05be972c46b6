//! Shows the user's local variables to the checked device.
//!
//! An array gets a margin, so that overruns through a pointer are seen: `float x[4];` becomes
//! `float ks_bare_x[4]; KS_GUARD(x, false)`, and the macro declares `x` anew. Its second argument
//! tells whether the array has an initialiser.
//!
//! Any other variable with no initialiser is watched until something writes it: `float x;` becomes
//! `float x, *ks_declared_x; KS_WATCH(x, true)`. The pointer keeps an expression such as `a * x;`
//! from compiling. The second argument tells whether to watch `x` if it is a struct.

use std::collections::HashSet;

use super::Edit;
use super::names::{Definitions, leading_to};
use super::syntax::callee;
use crate::compile::tokens::Token;

/// Words that show a statement to be something else than a declaration of automatic variables.
const OTHER_STATEMENTS: &str = "return else do case default goto delete new throw typedef using \
    static extern constexpr thread_local __shared__ __constant__ __device__";

pub(super) struct Locals<'a> {
    is_tracking: bool,
    /// Whether a `goto` may pass any declaration.
    has_jumps: bool,
    /// [`OTHER_STATEMENTS`], and the macros that hold one.
    other_statements: HashSet<&'a str>,
    shuffles: HashSet<&'a str>,
    /// Writing one reads its neighbours.
    has_bit_fields: bool,
    /// The variables of the current function.
    watched: HashSet<&'a str>,
    /// How many parentheses are open since those of a shuffle's arguments.
    depth_in_shuffle: usize,
}

struct Declarator<'a> {
    name: Token<'a>,
    is_array: bool,
    has_initialiser: bool,
}

impl<'a> Locals<'a> {
    pub fn new(tokens: &[Token<'a>], is_tracking: bool) -> Self {
        let tokens = if is_tracking { tokens } else { &[] };
        let words = tokens.iter().map(|token| token.text);
        Self {
            is_tracking,
            has_jumps: tokens.iter().any(|token| token.text == "goto"),
            other_statements: leading_to(tokens, OTHER_STATEMENTS.split(' '), Definitions::Macros),
            shuffles: leading_to(tokens, words.filter(|it| it.contains("shfl")), Definitions::All),
            has_bit_fields: tokens.windows(5).any(is_bit_field),
            watched: HashSet::new(),
            depth_in_shuffle: 0,
        }
    }

    pub fn leave_function(&mut self) {
        self.watched.clear();
        self.depth_in_shuffle = 0;
    }

    /// The edits for the statement that `tokens` starts with, if it declares local variables.
    pub fn declare(&mut self, tokens: &[Token<'a>], is_among_cases: bool) -> Option<Vec<Edit>> {
        if !self.is_tracking {
            return None;
        }
        let mut rest = &tokens[self.type_length(tokens)?..];
        let (mut declarators, mut used) = (Vec::new(), HashSet::new());
        let end = loop {
            let (declarator, length) = declarator(rest)?;
            let after_name = rest[..length].iter().filter(|it| it.start > declarator.name.start);
            used.extend(after_name.map(|token| token.text));
            declarators.push(declarator);
            match rest[length].text {
                "," => rest = &rest[length + 1..],
                _ => break rest[length],
            }
        };

        let (mut edits, mut proofs, mut macros) = (Vec::new(), String::new(), String::new());
        // The macros follow the statement, and so come too late for a variable that it uses.
        declarators.retain(|declarator| !used.contains(declarator.name.text));
        for Declarator { name, is_array, has_initialiser } in declarators {
            if (is_among_cases || self.has_jumps && precedes_a_label(tokens)) && !has_initialiser {
                self.watched.extend((!is_array).then_some(name.text));
                proofs += &format!(", *ks_declared_{}", name.text);
                macros +=
                    &format!(" KS_WATCH_PAST_LABELS({}, {})", name.text, !self.has_bit_fields);
            } else if is_array {
                edits.push((name.range(), format!("ks_bare_{}", name.text)));
                macros += &format!(" KS_GUARD({}, {has_initialiser})", name.text);
            } else if !has_initialiser {
                self.watched.insert(name.text);
                proofs += &format!(", *ks_declared_{}", name.text);
                macros += &format!(" KS_WATCH({}, {})", name.text, !self.has_bit_fields);
            }
        }
        edits.push((end.range(), format!("{proofs};{macros}")));
        Some(edits)
    }

    /// The edit for `tokens[at]`, if it uses a watched variable in a way that needs one.
    pub fn mention(&mut self, tokens: &[Token<'a>], at: usize) -> Option<Edit> {
        let token = &tokens[at];
        let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
        let before = text(at.wrapping_sub(1));
        match token.text {
            "(" if self.depth_in_shuffle > 0 || self.shuffles.contains(callee(&tokens[..at])) => {
                self.depth_in_shuffle += 1;
            }
            ")" => self.depth_in_shuffle = self.depth_in_shuffle.saturating_sub(1),
            _ => {}
        }
        let is_member =
            before == "." || matches!((text(at.wrapping_sub(2)), before), ("-", ">") | (":", ":"));
        if is_member || !self.watched.contains(token.text) {
            return None;
        }
        let function = match text(at + 1) {
            // Lanes that only receive a value pass one too, and need not have set it.
            _ if self.depth_in_shuffle > 0 => "excused",
            "." => "observed",
            _ => return None,
        };
        Some((token.range(), format!("ks_cpu::{function}({})", token.text)))
    }

    /// How many tokens come before the first name that a declaration declares.
    fn type_length(&self, tokens: &[Token<'_>]) -> Option<usize> {
        let mut angles = 0;
        let is_of_type = |token: &&Token<'_>| {
            angles += i32::from(token.text == "<") - i32::from(token.text == ">");
            let is_mark = matches!(token.text, ":" | "<" | ">" | "*");
            !token.is_in_directive
                && (token.is_word() || is_mark || token.text == "," && angles > 0)
        };
        let head = &tokens[..tokens.iter().take_while(is_of_type).count()];
        let [kind @ .., last_of_kind, _] = head else { return None };
        let is_declaration = kind.first().unwrap_or(last_of_kind).is_word()
            && (last_of_kind.is_word() || matches!(last_of_kind.text, "*" | ">"))
            && !matches!(last_of_kind.text, "struct" | "class" | "union" | "enum")
            && angles == 0
            && !head.iter().any(|token| self.other_statements.contains(token.text));
        is_declaration.then_some(head.len() - 1)
    }
}

/// Whether the block that `tokens` lie in has a label further on.
fn precedes_a_label(tokens: &[Token<'_>]) -> bool {
    let mut depth = 0;
    let mut block = tokens.windows(4).take_while(|four| {
        depth += i32::from(four[0].text == "{") - i32::from(four[0].text == "}");
        depth >= 0
    });
    block.any(|it| {
        matches!(it[0].text, ";" | "{" | "}")
            && it[1].is_name()
            && it[2].text == ":"
            && it[3].text != ":"
    })
}

fn is_bit_field(tokens: &[Token<'_>]) -> bool {
    let [kind, name, colon, width, next] = tokens else { return false };
    let is_number = width.text.starts_with(|letter: char| letter.is_ascii_digit());
    [kind, name, width].iter().all(|token| token.is_word())
        && colon.text == ":"
        && !matches!(kind.text, "case" | "struct" | "class")
        && (is_number || matches!(next.text, ";" | ","))
}

/// The declarator that `tokens` starts with, and the position of the `,` or `;` after it.
fn declarator<'a>(tokens: &[Token<'a>]) -> Option<(Declarator<'a>, usize)> {
    let stars = tokens.iter().take_while(|token| token.text == "*").count();
    let name = *tokens.get(stars).filter(|name| name.is_word())?;
    let next = tokens.get(stars + 1)?.text;
    if !matches!(next, "[" | "=" | "{" | "(" | "," | ";") {
        return None;
    }
    let (mut depth, mut has_initialiser) = (0, false);
    for (at, token) in tokens.iter().enumerate().skip(stars + 1) {
        has_initialiser |= depth == 0 && matches!(token.text, "=" | "{" | "(");
        match token.text {
            _ if token.is_in_directive || depth < 0 => return None,
            "," | ";" if depth == 0 => {
                return Some((Declarator { name, is_array: next == "[", has_initialiser }, at));
            }
            // Stopping at any `;`, and at a call with a body, keeps a malformed source linear.
            ";" => return None,
            "{" if tokens[at - 1].text == ")" => return None,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ if depth == 0 && !has_initialiser => return None,
            _ => {}
        }
    }
    None
}
