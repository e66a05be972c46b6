//! Finds the `__device__` and `__constant__` variables that a source defines.

use std::ops::Range;

use crate::compile::tokens::{Token, tokens};

const SPACES: [&str; 3] = ["__device__", "__constant__", "__managed__"];
const ATTRIBUTES: [&str; 4] = ["__align__", "alignas", "__attribute__", "decltype"];

/// A variable at namespace scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    /// Its name, with any namespaces.
    pub name: String,
    /// Its name in compiled code.
    pub symbol: String,
    /// Whether compilers may assume that it keeps its first value.
    pub is_const: bool,
}

/// Lists the variables in `source`, and gives them symbols by dropping their `static`.
pub(crate) fn expose(source: &mut String) -> Vec<Variable> {
    let mut scan = Scan::default();
    scan.run(source);
    scan.edits.sort_by_key(|(range, _)| range.start);
    scan.edits.dedup();
    for (range, text) in scan.edits.into_iter().rev() {
        source.replace_range(range, text);
    }
    scan.variables
}

enum Scope {
    Named(String),
    /// The offset of the keyword.
    Unnamed(usize),
    ExternC,
}

#[derive(Default)]
struct Scan {
    scopes: Vec<Scope>,
    variables: Vec<Variable>,
    edits: Vec<(Range<usize>, &'static str)>,
}

impl Scan {
    fn run(&mut self, source: &str) {
        let mut tokens = tokens(source).filter(|token| token.directive().is_none());
        // What is inside brackets is left out.
        let mut statement: Vec<Token> = Vec::new();
        while let Some(token) = tokens.next() {
            let last = statement.last().map_or("", |token| token.text);
            match token.text {
                ";" => self.declaration(&statement),
                "}" => drop(self.scopes.pop()),
                "{" if scope(&statement).map(|scope| self.scopes.push(scope)).is_some() => {}
                "{" if is_function(&statement) => skip_brackets(&mut tokens),
                "(" if ATTRIBUTES.contains(&last) => {
                    skip_brackets(&mut tokens);
                    statement.pop();
                    continue;
                }
                other => {
                    if matches!(other, "(" | "[" | "{") {
                        skip_brackets(&mut tokens);
                    }
                    statement.push(token);
                    continue;
                }
            }
            statement.clear();
        }
    }

    fn declaration(&mut self, statement: &[Token]) {
        let head = statement.split(|token| token.text == "=").next().unwrap_or_default();
        let find = |word: &str| head.iter().find(|token| token.text == word);
        let has_space = SPACES.iter().any(|space| find(space).is_some());
        if !has_space || is_function(statement) || find("template").is_some() {
            return;
        }
        let mut after_star = head.iter().rev().take_while(|token| token.text != "*");
        let is_const = after_star.any(|token| matches!(token.text, "const" | "constexpr"));
        let is_c = find("\"C\"").is_some() || matches!(self.scopes.last(), Some(Scope::ExternC));
        if let Some(keyword) = find("static") {
            self.edits.push((keyword.start..keyword.end(), "      "));
        }

        let mut angles = 0;
        let is_separator = |token: &Token| {
            angles += i32::from(token.text == "<") - i32::from(token.text == ">");
            angles <= 0 && token.text == ","
        };
        for declarator in statement.split(is_separator) {
            let before_value = declarator.iter().take_while(|token| token.text != "=");
            if let Some(name) = before_value.filter(|token| token.is_name()).last() {
                self.add(name.text, is_c, is_const);
            }
        }
    }

    fn add(&mut self, name: &str, is_c: bool, is_const: bool) {
        let (mut path, mut mangled) = (String::new(), String::new());
        for scope in &self.scopes {
            let inner = match scope {
                Scope::Named(name) => {
                    path += &format!("{name}::");
                    name
                }
                Scope::Unnamed(start) => {
                    self.edits.push((*start..start + "namespace".len(), "inline namespace ks_"));
                    "ks_"
                }
                Scope::ExternC => continue,
            };
            mangled.extend(inner.split("::").map(|part| format!("{}{part}", part.len())));
        }
        let symbol = match is_c || mangled.is_empty() {
            true => name.to_owned(),
            false => format!("_ZN{mangled}{}{name}E", name.len()),
        };
        self.variables.push(Variable { name: path + name, symbol, is_const });
    }
}

/// The scope that a brace after `statement` opens, if it can hold variables.
fn scope(statement: &[Token]) -> Option<Scope> {
    if statement.last()?.text == "\"C\"" {
        return Some(Scope::ExternC);
    }
    let keyword = statement.iter().position(|token| token.text == "namespace")?;
    Some(match &statement[keyword + 1..] {
        [] => Scope::Unnamed(statement[keyword].start),
        name => Scope::Named(name.iter().map(|token| token.text).collect()),
    })
}

fn is_function(statement: &[Token]) -> bool {
    let is_template = statement.iter().any(|token| token.text == "template");
    let mut head = statement.iter().take_while(|token| is_template || token.text != "=");
    head.any(|token| matches!(token.text, "(" | "operator"))
}

fn skip_brackets<'a>(tokens: &mut impl Iterator<Item = Token<'a>>) {
    let mut depth = 1;
    tokens.find(|token| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        depth == 0
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_variables_and_nothing_else() {
        let mut source = String::from(
            r#"
            #define X __device__ int no;
            // __device__ int no;
            __device__ int declared(int);
            template <int N = 2> __device__ int twice() { __shared__ int no; return N; }
            struct S { __device__ S() {} int no; };
            __device__ S& operator+=(S& a, S b) { return a; }
            static __constant__ __align__(16) float a[sizeof(S)] = {1, 2}, b = f(1, 2);
            namespace x::y { __device__ Pair<int, int> c{1, 2}; extern "C" { __device__ int d; } }
            namespace { __device__ const float* e; }
            __device__ const int f = 1;"#,
        );
        let found = expose(&mut source);
        let found: Vec<_> = found.iter().map(|it| (&*it.name, &*it.symbol, it.is_const)).collect();
        let expected = [
            ("a", "a", false),
            ("b", "b", false),
            ("x::y::c", "_ZN1x1y1cE", false),
            ("x::y::d", "d", false),
            ("e", "_ZN3ks_1eE", false),
            ("f", "f", true),
        ];
        assert_eq!(found, expected);
        assert!(!source.contains("static") && source.contains("inline namespace ks_ {"));
    }
}
