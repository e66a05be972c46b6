//! Follows a snippet's statements far enough to say which of its tokens every element reaches.

use std::ops::Range;

use crate::compile::tokens::{Token, nesting, tokens};

/// What keeps a token from being run exactly once by every element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    Branch,
    Loop,
    Function,
    /// An earlier `continue`, `break`, `return` or `goto`.
    Jump,
}

/// An expression, a declaration or a condition, as a range of tokens.
pub(super) struct Clause {
    pub tokens: Range<usize>,
    /// The first token of its statement, which for a condition is the `if` or the `switch`.
    pub statement: usize,
    pub obstacle: Option<Obstacle>,
    /// How many blocks are open around it.
    pub blocks: usize,
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Scope {
    obstacle: Option<Obstacle>,
    blocks: usize,
    catches_break: bool,
    catches_continue: bool,
}

impl Scope {
    fn within(self, obstacle: Obstacle) -> Self {
        let is_loop = obstacle == Obstacle::Loop;
        Self {
            obstacle: self.obstacle.or(Some(obstacle)),
            catches_break: self.catches_break || is_loop,
            catches_continue: self.catches_continue || is_loop,
            ..self
        }
    }
}

/// A snippet's tokens and clauses. Code that is no C++ gives some clauses, and the compiler's error.
pub(super) struct Statements {
    pub tokens: Vec<Token<'static>>,
    pub clauses: Vec<Clause>,
    /// How many `#if`s are open.
    conditions: usize,
    has_jumped: bool,
}

impl Statements {
    /// Deeper statements are taken as one clause, so that no snippet overflows the stack.
    const MOST_NESTED: usize = 256;

    pub fn of(text: &'static str) -> Self {
        let tokens = tokens(text).collect();
        let mut all = Self { tokens, clauses: Vec::new(), conditions: 0, has_jumped: false };
        let mut at = 0;
        while at < all.tokens.len() {
            at = all.statement(at, Scope::default(), 0).max(at + 1);
        }
        all
    }

    /// The spelling of a token, or nothing past the end.
    pub fn text(&self, at: usize) -> &'static str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// The token after this one, or after all that it brackets.
    pub fn after(&self, at: usize) -> usize {
        let mut depth = 0;
        for next in at..self.tokens.len() {
            depth += nesting(self.text(next));
            if depth <= 0 {
                return next + 1;
            }
        }
        self.tokens.len().max(at)
    }

    /// The tokens of `range` that stand in none of its brackets, and the opening brackets.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = move |&at: &usize| Some(self.after(at)).filter(|&next| next > at);
        std::iter::successors(Some(range.start), next).take_while(move |&at| at < range.end)
    }

    /// Whether this token and the next are written as one, and are `pair`.
    pub fn spells(&self, at: usize, pair: [&str; 2]) -> bool {
        [self.text(at), self.text(at + 1)] == pair
            && self.tokens[at].end() == self.tokens[at + 1].start
    }

    /// Whether this token is the `=` of an assignment or an initialiser.
    pub fn assigns(&self, at: usize) -> bool {
        let follows = |back: usize, pair| at >= back && self.spells(at - back, pair);
        let compares = ["=", "!", "<", ">"].into_iter().any(|mark| follows(1, [mark, "="]));
        let shifts = follows(2, ["<", "<"]) || follows(2, [">", ">"]);
        self.text(at) == "=" && !self.spells(at, ["=", "="]) && (shifts || !compares)
    }

    /// Whether this token assigns, or begins a `++` or a `--`.
    pub fn changes(&self, at: usize) -> bool {
        self.assigns(at) || self.spells(at, ["+", "+"]) || self.spells(at, ["-", "-"])
    }

    /// Reads the statement that starts here, and returns where the next one does.
    fn statement(&mut self, at: usize, scope: Scope, depth: usize) -> usize {
        let Some(token) = self.tokens.get(at).copied() else { return at };
        if depth > Self::MOST_NESTED {
            let end = self.tokens.len();
            self.add(at..end, at, scope.within(Obstacle::Branch));
            return end;
        }
        if let Some((keyword, _)) = token.directive() {
            self.note_directive(keyword);
            return self.statement(at + 1, scope, depth + 1);
        }
        let (branch, looping) = (scope.within(Obstacle::Branch), scope.within(Obstacle::Loop));
        match token.text {
            "}" => at,
            "{" => {
                let (mut next, inner) = (at + 1, Scope { blocks: scope.blocks + 1, ..scope });
                while !matches!(self.text(next), "}" | "") {
                    next = self.statement(next, inner, depth + 1);
                }
                next + 1
            }
            "if" => {
                let body = self.condition(at, scope);
                let next = self.statement(body, branch, depth + 1);
                if self.text(next) == "else" {
                    return self.statement(next + 1, branch, depth + 1);
                }
                next
            }
            "switch" => {
                let body = self.condition(at, scope);
                self.statement(body, Scope { catches_break: true, ..branch }, depth + 1)
            }
            "do" => {
                let next = self.statement(at + 1, looping, depth + 1);
                self.condition(next, looping) + 1
            }
            "case" | "default" => {
                let colon = (at..self.tokens.len()).find(|&next| self.text(next) == ":");
                colon.map_or(self.tokens.len(), |colon| colon + 1)
            }
            "_Pragma" => self.statement(self.after(at + 1), scope, depth + 1),
            _ if self.heads_loop(at) => {
                let body = self.condition(at, looping);
                self.statement(body, looping, depth + 1)
            }
            _ => self.simple_statement(at, scope),
        }
    }

    /// Whether this is `for`, `while`, or a macro that is followed by a statement as they are.
    fn heads_loop(&self, at: usize) -> bool {
        let next = self.tokens.get(self.after(at + 1));
        let is_macro = self.tokens[at].is_name()
            && self.text(at + 1) == "("
            && next.is_some_and(|next| next.is_name() || next.text == "{");
        match self.text(at) {
            "for" | "while" => true,
            "decltype" | "alignas" | "__align__" | "__attribute__" | "return" => false,
            _ => is_macro,
        }
    }

    /// Reads the parentheses after a keyword, and returns the token after them.
    fn condition(&mut self, keyword: usize, scope: Scope) -> usize {
        let open = keyword + 1 + usize::from(self.text(keyword + 1) == "constexpr");
        let end = self.after(open);
        self.add(open..end, keyword, scope);
        end
    }

    fn simple_statement(&mut self, start: usize, scope: Scope) -> usize {
        // A keyword ends it too, since a label or a macro may stand before one.
        let ends = |&at: &usize| {
            matches!(self.text(at), ";" | "}")
                || at > start && matches!(self.text(at), "if" | "for" | "while" | "do" | "switch")
        };
        let end = self.outermost(start..self.tokens.len()).find(ends).unwrap_or(self.tokens.len());
        self.add(start..end, start, scope);
        let jumps = self.outermost(start..end).any(|at| match self.text(at) {
            "continue" => !scope.catches_continue,
            "break" => !scope.catches_break,
            text => matches!(text, "return" | "goto"),
        });
        self.has_jumped |= jumps;
        end + usize::from(self.text(end) == ";")
    }

    fn add(&mut self, range: Range<usize>, statement: usize, scope: Scope) {
        let range = range.start.min(self.tokens.len())..range.end.min(self.tokens.len());
        let keywords: Vec<_> =
            self.tokens[range.clone()].iter().flat_map(Token::directive).collect();
        let is_conditional =
            self.conditions > 0 || keywords.iter().any(|(keyword, _)| keyword.starts_with("if"));
        keywords.into_iter().for_each(|(keyword, _)| self.note_directive(keyword));
        let obstacle = (scope.obstacle)
            .or(is_conditional.then_some(Obstacle::Branch))
            .or(self.has_jumped.then_some(Obstacle::Jump));
        self.clauses.push(Clause { tokens: range, statement, obstacle, blocks: scope.blocks });
    }

    fn note_directive(&mut self, keyword: &str) {
        self.conditions += usize::from(keyword.starts_with("if"));
        self.conditions -= usize::from(keyword == "endif").min(self.conditions);
    }
}
