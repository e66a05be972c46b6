//! Splits C++ into its declarations at namespace scope, without preprocessing it.

use std::ops::Range;

use crate::compile::tokens::{Token, tokens};

const ATTRIBUTES: &str = "__align__ alignas __attribute__ __declspec decltype __launch_bounds__ \
    __maxnreg__ __cluster_dims__ __builtin_align__ noexcept _Pragma";

/// Words that may stand where a declaration's name would.
const KEYWORDS: &str = "enum struct class union final static_assert operator void int float double";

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

    /// The named namespaces that it is in, from the outermost.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.scopes
            .iter()
            .filter_map(|scope| if let Scope::Named(name) = scope { Some(&**name) } else { None })
    }

    /// Its tokens outside all angle brackets, up to any initialiser.
    pub fn head(&self) -> Vec<&'a str> {
        let mut angles = 0;
        let outside = self.outline.iter().map(|token| token.text).filter(|&text| {
            let was_outside = angles == 0;
            angles = 0.max(angles + i32::from(text == "<") - i32::from(text == ">"));
            was_outside && angles == 0
        });
        outside.take_while(|&text| text != "=").collect()
    }

    /// The names by which other code may mean it, and perhaps a few more. `source` is what it was
    /// found in.
    pub fn names(&self, source: &'a str) -> Vec<&'a str> {
        let (head, mut names) = (self.head(), Vec::new());
        let inside = || tokens(&source[self.range.clone()]).map(|token| token.text);
        if self.is_function() {
            // A member that is defined outside its class goes with the class.
            let called = head.windows(2).filter(|two| two[1] == "(").map(|two| two[0]);
            let classes = head.windows(3).filter(|it| it[1..] == [":", ":"]).map(|it| it[0]);
            let is_member =
                head.windows(3).any(|it| matches!(it, [":" | "~", _, "("] | [":", "operator", _]));
            names.extend(called.chain(classes.filter(|_| is_member)));
        } else {
            // Neither a base class nor a template's argument is declared here.
            let body = head.iter().position(|&text| text == "{").unwrap_or(0);
            names.extend(self.variable_names().filter(|name| {
                head[body..].contains(name) || head.last() != Some(&"{") && self.find("=").is_some()
            }));
            let all: Vec<_> = inside().take_while(|&text| text != "{").collect();
            names.extend(all.windows(3).filter(|it| it[..2] == ["(", "*"]).map(|it| it[2]));
            // A specialisation, and a member that is defined outside its class.
            names.extend(head.last());
            names
                .extend(head.windows(4).last().filter(|it| it[1..3] == [":", ":"]).map(|it| it[0]));
        }
        if let Some(at) =
            head.iter().position(|it| matches!(*it, "struct" | "class" | "union" | "enum"))
        {
            let tag = head[at + 1..].iter().take_while(|it| !matches!(**it, "{" | ":"));
            let is_definition = head.contains(&"{") || source[self.range.clone()].ends_with('}');
            names.extend(tag.filter(|_| is_definition));
            if head[at] == "enum" {
                let all: Vec<_> = inside().collect();
                names
                    .extend(all.windows(2).filter(|it| matches!(it[0], "{" | ",")).map(|it| it[1]));
            }
        }
        names.retain(|name| name.starts_with(|it: char| it.is_alphabetic() || it == '_'));
        names.retain(|name| !KEYWORDS.split(' ').any(|keyword| keyword == *name));
        names
    }

    /// The name in each declarator, as `a` and `b` in `float a[2] = {…}, b`.
    pub fn variable_names(&self) -> impl Iterator<Item = &'a str> {
        let (mut angles, mut is_in_value) = (0, false);
        let is_separator = move |token: &Token| {
            is_in_value |= angles <= 0 && token.text == "=";
            // In a value, `<` may compare or shift.
            angles += i32::from(token.text == "<" && !is_in_value)
                - i32::from(token.text == ">" && angles > 0);
            let separates = angles <= 0 && token.text == ",";
            is_in_value &= !separates;
            separates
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
            "{" if is_function(&outline) && !initialises_a_member(&outline) => {
                Some(skip_brackets(&mut code, source))
            }
            "(" if ATTRIBUTES.split(' ').any(|word| word == last) => {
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

/// Whether a brace after `outline` belongs to a constructor's list, as in `A() : x{1}`.
fn initialises_a_member(outline: &[Token]) -> bool {
    let has_list =
        outline.windows(3).any(|it| it[0].text == "(" && it[1].text == ":" && it[2].text != ":");
    has_list && outline.last().is_some_and(|last| last.is_name() || last.text == ">")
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
