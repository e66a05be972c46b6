//! Splits C++ into its declarations at namespace scope, without preprocessing it.

use std::ops::Range;

use crate::compile::tokens::{Token, tokens};

const ATTRIBUTES: [&str; 5] =
    ["__align__", "alignas", "__attribute__", "decltype", "__launch_bounds__"];

/// What a declaration is inside.
#[derive(Clone)]
pub(crate) enum Scope {
    Named(String),
    /// The offset of the keyword.
    Unnamed(usize),
    ExternC,
}

/// A function, a type, a variable or a use of a macro that makes some.
pub(crate) struct Declaration<'a> {
    pub scopes: Vec<Scope>,
    /// Its tokens, without attributes. An opening bracket stands for all that it encloses.
    pub outline: Vec<Token<'a>>,
    pub range: Range<usize>,
}

impl<'a> Declaration<'a> {
    pub fn find(&self, word: &str) -> Option<&Token<'a>> {
        self.outline.iter().find(|token| token.text == word)
    }

    pub fn is_function(&self) -> bool {
        is_function(&self.outline)
    }

    /// The name in each declarator, as `a` and `b` in `float a[2] = {…}, b`.
    pub fn variable_names(&self) -> impl Iterator<Item = &'a str> {
        let mut angles = 0;
        let is_separator = move |token: &Token| {
            angles += i32::from(token.text == "<") - i32::from(token.text == ">");
            angles <= 0 && token.text == ","
        };
        self.outline.split(is_separator).filter_map(|declarator| {
            let before_value = declarator.iter().take_while(|token| token.text != "=");
            Some(before_value.filter(|token| token.is_name()).last()?.text)
        })
    }
}

/// The declarations of `source`, in order.
pub(crate) fn declarations(source: &str) -> Vec<Declaration<'_>> {
    let mut code = tokens(source).filter(|token| token.directive().is_none()).peekable();
    let (mut found, mut scopes, mut outline) = (Vec::new(), Vec::new(), Vec::<Token>::new());
    let mut first = None;
    while let Some(token) = code.next() {
        let start = *first.get_or_insert(token.start);
        let last = outline.last().map_or("", |token| token.text);
        let end = match token.text {
            ";" => Some(token.end()),
            "}" => scopes.pop().and(None),
            "{" if scope(&outline).map(|scope| scopes.push(scope)).is_some() => None,
            "{" if is_function(&outline) => Some(skip_brackets(&mut code, source)),
            "(" if ATTRIBUTES.contains(&last) => {
                skip_brackets(&mut code, source);
                outline.pop();
                continue;
            }
            "(" | "[" | "{" => {
                let end = skip_brackets(&mut code, source);
                outline.push(token);
                // No function starts with its name, so this is a macro, which needs no `;`.
                let is_macro = outline.len() == 2 && token.text == "(";
                let ends_line = code
                    .peek()
                    .is_some_and(|next| next.is_name() && source[end..next.start].contains('\n'));
                if !(is_macro && ends_line) {
                    continue;
                }
                Some(end)
            }
            _ => {
                outline.push(token);
                continue;
            }
        };
        let outline = std::mem::take(&mut outline);
        found.extend(end.map(|end| Declaration {
            scopes: scopes.clone(),
            outline,
            range: start..end,
        }));
        first = None;
    }
    found
}

/// The scope that a brace after `outline` opens, if it is one that holds declarations.
fn scope(outline: &[Token]) -> Option<Scope> {
    if outline.last()?.text == "\"C\"" {
        return Some(Scope::ExternC);
    }
    let keyword = outline.iter().position(|token| token.text == "namespace")?;
    Some(match &outline[keyword + 1..] {
        [] => Scope::Unnamed(outline[keyword].start),
        name => Scope::Named(name.iter().map(|token| token.text).collect()),
    })
}

fn is_function(outline: &[Token]) -> bool {
    let mut angles = 0;
    let mut head = outline.iter().take_while(|token| {
        angles += i32::from(token.text == "<") - i32::from(token.text == ">");
        !matches!(token.text, "{" | "typedef" | "using") && (angles > 0 || token.text != "=")
    });
    head.any(|token| matches!(token.text, "(" | "operator"))
}

/// Moves past the bracket that closes the one just read, and gives its end.
fn skip_brackets<'a>(code: &mut impl Iterator<Item = Token<'a>>, source: &str) -> usize {
    let mut depth = 1;
    let closer = code.find(|token| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        depth == 0
    });
    closer.map_or(source.len(), |token| token.end())
}
