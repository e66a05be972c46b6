//! Finds the folds of a snippet, and cuts it into a pass for each.
//!
//! A pass is the snippet up to the statement that holds its fold, and then returns the fold's term.
//! Every edit keeps each token in its line and column, so errors still point at the user's text.

use std::ops::Range;

use super::statements::{Clause, Obstacle, Statements};
use crate::compile::Snippet;
use crate::compile::tokens::{Token, flat_tokens, is_member, nesting};
use crate::kernel::definition::{Kernel, Role};

/// A total's name has two digits, so that it is no longer than the name that it replaces.
const MOST_FOLDS: usize = 100;
const RULES: [(&str, Rule); 4] = [
    ("row_sum", Rule::Sum),
    ("row_min", Rule::Min),
    ("row_max", Rule::Max),
    ("row_fold", Rule::General),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Sum,
    Min,
    Max,
    /// `row_fold(term, identity, expression in a and b)`.
    General,
}

/// Why a snippet cannot be cut into passes.
#[derive(Debug)]
pub(super) struct Mistake {
    pub snippet: Snippet,
    pub offset: usize,
    pub message: String,
}

/// One call of a fold. Its fields count tokens.
pub(super) struct Fold {
    pub rule: Rule,
    name: usize,
    arguments: Vec<Range<usize>>,
    /// The closing parenthesis.
    end: usize,
    /// The first token that its pass leaves out.
    cut: usize,
    /// How many blocks its pass must close.
    pub blocks: usize,
}

pub(super) struct Passes {
    body: Snippet,
    code: Statements,
    /// In the order in which their totals are found: one that is inside another comes first.
    pub folds: Vec<Fold>,
    /// The statements that only the last pass runs.
    stores: Vec<Range<usize>>,
}

/// The member that holds the total of a fold.
pub(super) fn total_name(number: usize) -> String {
    format!("ks_t_{number:02}")
}

impl Passes {
    pub fn of(kernel: Kernel, body: &Snippet) -> Result<Self, Mistake> {
        let code = Statements::of(body.text);
        let mut passes = Self { body: *body, code, folds: Vec::new(), stores: Vec::new() };
        for (name, rule) in RULES {
            if !is_the_users(kernel, body, name)? {
                passes.find_folds(name, rule)?;
            }
        }
        passes.folds.sort_by_key(|fold| fold.end);
        if let Some(extra) = passes.folds.get(MOST_FOLDS) {
            let message = format!("a snippet can have at most {MOST_FOLDS} folds");
            return Err(passes.mistake(extra.name, message));
        }
        passes.find_stores(kernel)?;
        Ok(passes)
    }

    fn mistake(&self, token: usize, message: String) -> Mistake {
        Mistake { snippet: self.body, offset: self.code.tokens[token].start, message }
    }

    fn find_folds(&mut self, name: &str, rule: Rule) -> Result<(), Mistake> {
        let code = &self.code;
        for clause in &code.clauses {
            let is_call = |&at: &usize| {
                code.text(at) == name && code.text(at + 1) == "(" && !is_member(&code.tokens, at)
            };
            for at in clause.tokens.clone().filter(is_call) {
                let fold = self.read_fold(clause, at, rule);
                self.folds
                    .push(fold.map_err(|cause| self.mistake(at, format!("`{name}` {cause}")))?);
            }
        }
        Ok(())
    }

    fn read_fold(&self, clause: &Clause, name: usize, rule: Rule) -> Result<Fold, &'static str> {
        let code = &self.code;
        let is_function = |open: usize| {
            let inside = open..code.after(open);
            code.text(open) == "{"
                && inside.end > name
                && inside.into_iter().any(|at| code.text(at) == ";")
        };
        let in_function = (clause.tokens.start..name).any(is_function);
        if let Some(obstacle) = clause.obstacle.or(in_function.then_some(Obstacle::Function)) {
            return Err(explain(obstacle));
        }

        let end = code.after(name + 1) - 1;
        let commas = self.separators(name + 2..end);
        let starts = [name + 1].into_iter().chain(commas.clone());
        let arguments: Vec<_> =
            starts.zip(commas.into_iter().chain([end])).map(|(mark, end)| mark + 1..end).collect();
        let wanted = if rule == Rule::General { 3 } else { 1 };
        if code.text(end) != ")"
            || arguments.len() != wanted
            || arguments.iter().any(Range::is_empty)
        {
            return Err(match rule {
                Rule::General => {
                    "takes a value, an identity and an expression in `a` and `b`, as in \
                     `row_fold(x, 1, a * b)`"
                }
                _ => "takes one value, as in `row_sum(x * x)`",
            });
        }

        let earlier = self.separators(clause.tokens.start..name).pop();
        let cut = earlier.unwrap_or(clause.statement);
        let mut depth = 0;
        for at in cut..name {
            depth += nesting(code.text(at));
            if depth > 0 && (code.changes(at) || code.text(at) == ";") {
                return Err("follows an assignment inside its own expression; make that \
                            assignment a statement of its own");
            }
        }
        Ok(Fold { rule, name, arguments, end, cut, blocks: clause.blocks })
    }

    /// The outermost commas of `range`, but for those among the arguments of a template.
    fn separators(&self, range: Range<usize>) -> Vec<usize> {
        let code = &self.code;
        let (mut commas, mut open_angles) = (Vec::new(), Vec::new());
        for at in code.outermost(range) {
            let is_arrow = at > 0 && code.spells(at - 1, ["-", ">"]);
            let follows_type = || matches!(code.text(at + 1), "(" | "{" | ":" | ">" | "&" | "*");
            let declares =
                || code.tokens.get(at + 1).is_some_and(Token::is_name) && code.assigns(at + 2);
            match code.text(at) {
                "," => commas.push(at),
                "<" => open_angles.push(commas.len()),
                ">" if !is_arrow && (follows_type() || declares()) => {
                    commas.truncate(open_angles.pop().unwrap_or(commas.len()));
                }
                _ if code.assigns(at) => open_angles.clear(),
                _ => {}
            }
        }
        commas
    }

    /// Finds what would have an effect in each pass that ran it.
    fn find_stores(&mut self, kernel: Kernel) -> Result<(), Mistake> {
        let code = &self.code;
        let is_written = |name: &str| {
            let mut parameters = kernel.definition.parameters.iter();
            parameters.any(|parameter| parameter.name == name && parameter.role == Role::WholeMut)
        };
        let has_effect = |&at: &usize| {
            let (name, next) = (code.text(at), code.text(at + 1));
            let is_call = next == "(" && (name == "printf" || is_atomic(name));
            (is_call || is_written(name) && next != ".") && !is_member(&code.tokens, at)
        };
        let is_repeated = |at: &usize| {
            self.folds.iter().any(|fold| *at < fold.cut || (fold.name..fold.end).contains(at))
        };
        for clause in &code.clauses {
            let Range { start, end } = clause.tokens;
            let mut effects = (start..end).filter(has_effect).filter(is_repeated);
            let Some(effect) = effects.next() else { continue };
            let is_in_term =
                |at: usize| self.folds.iter().any(|fold| (fold.name..fold.end).contains(&at));
            let is_leading = effect == start || effect == start + 2 && code.changes(start);
            let own_changes = usize::from(is_written(code.text(effect)));
            let changes = (start..end).filter(|&at| code.changes(at)).count();
            let blamed = effects.find(|&at| is_in_term(at));
            if !is_leading || changes != own_changes || blamed.is_some() {
                let blamed = blamed.unwrap_or(effect);
                let message = format!(
                    "`{}` is used before a fold, where the code runs once for each fold; move it \
                     after the last fold, or make it a statement that only stores",
                    code.text(blamed)
                );
                return Err(self.mistake(blamed, message));
            }
            self.stores.push(start..end);
        }
        Ok(())
    }

    /// The snippet with every total known.
    pub fn last(&self) -> String {
        let mut text = Edited::new(self);
        text.use_totals(&self.folds);
        text.finish()
    }

    /// The snippet as far as a fold, ending in `return (term)`.
    pub fn up_to(&self, number: usize) -> String {
        let (fold, mut text) = (&self.folds[number], Edited::new(self));
        text.use_totals(&self.folds[..number]);
        let stores = self.stores.iter().filter(|store| store.end <= fold.cut);
        stores.for_each(|store| text.blank(store.clone()));
        text.blank(fold.cut..fold.name);
        text.replace(fold.name, ";return");
        text.blank(fold.arguments[0].end..fold.end);
        text.bytes.truncate(self.code.tokens[fold.end].end());
        text.finish()
    }

    /// Nothing but one argument of a fold.
    pub fn argument(&self, fold: &Fold, number: usize) -> String {
        let (argument, mut text) = (&fold.arguments[number], Edited::new(self));
        text.blank(0..argument.start);
        text.bytes.truncate(self.code.tokens[argument.end - 1].end());
        text.finish()
    }
}

/// A copy of the snippet in which tokens are overwritten.
struct Edited<'a> {
    bytes: Vec<u8>,
    tokens: &'a [Token<'static>],
}

impl<'a> Edited<'a> {
    fn new(passes: &'a Passes) -> Self {
        Self { bytes: passes.body.text.into(), tokens: &passes.code.tokens }
    }

    fn blank(&mut self, tokens: Range<usize>) {
        for token in &self.tokens[tokens] {
            let letters = self.bytes[token.range()].iter_mut().filter(|byte| **byte != b'\n');
            letters.for_each(|byte| *byte = b' ');
        }
    }

    fn replace(&mut self, token: usize, text: &str) {
        self.blank(token..token + 1);
        self.bytes[self.tokens[token].start..][..text.len()].copy_from_slice(text.as_bytes());
    }

    fn use_totals(&mut self, folds: &[Fold]) {
        for (number, fold) in folds.iter().enumerate() {
            self.replace(fold.name, &total_name(number));
            self.blank(fold.arguments[0].end..fold.end);
        }
    }

    fn finish(self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

fn explain(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Branch => {
            "is in a branch, and every element must reach a fold; move it before the branch, and \
             choose inside it, as in `row_sum(x > 0 ? x : 0)`"
        }
        Obstacle::Loop => {
            "is in a loop, and every element must reach a fold exactly once; move it out of the loop"
        }
        Obstacle::Function => {
            "is in a function or a macro, and a fold must stand in the snippet itself; pass its \
             total in"
        }
        Obstacle::Jump => {
            "follows a `continue`, `break`, `return` or `goto`, and every element must reach a \
             fold; move it before that, and choose inside it, as in `row_sum(x > 0 ? x : 0)`"
        }
    }
}

fn is_atomic(name: &str) -> bool {
    name.strip_prefix("atomic").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Whether the user has a function, a macro or a parameter of this name, to which a fold yields.
/// Otherwise no preamble or macro may call it.
fn is_the_users(kernel: Kernel, body: &Snippet, name: &str) -> Result<bool, Mistake> {
    let headers = kernel.definition.headers.iter().map(|header| &header.content);
    let mut misplaced = None;
    for snippet in kernel.definition.preambles.iter().chain(headers).chain([body]) {
        let tokens: Vec<_> = flat_tokens(snippet.text).collect();
        let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
        for at in (0..tokens.len()).filter(|&at| text(at) == name && !is_member(&tokens, at)) {
            let is_outside = tokens[at].is_in_directive || !std::ptr::eq(snippet, body);
            let before = at.checked_sub(1).map(|at| tokens[at]).filter(Token::is_name);
            let follows_type = before.is_some_and(|word| match tokens[at].is_in_directive {
                true => word.text == "define",
                false => !matches!(word.text, "return" | "else"),
            });
            let is_lambda = [text(at + 1), text(at + 2)] == ["=", "["];
            if is_lambda || is_outside && text(at + 1) == "(" && follows_type {
                return Ok(true);
            }
            if is_outside && text(at + 1) == "(" {
                let message = format!("`{name}` {}", explain(Obstacle::Function));
                misplaced.get_or_insert(Mistake {
                    snippet: *snippet,
                    offset: tokens[at].start,
                    message,
                });
            }
        }
    }
    misplaced.filter(|_| !kernel.has_parameter(name)).map_or(Ok(kernel.has_parameter(name)), Err)
}
