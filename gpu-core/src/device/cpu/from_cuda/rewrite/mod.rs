//! Rewrites the CUDA C that no macro can turn into C++. Every line stays where it was.

mod architecture;
mod kernels;
mod locals;
mod names;
mod shared;
mod syntax;

use std::ops::Range;

use super::SourceFile;
use super::headers::{self, StandIn};
use crate::compile::Program;
use crate::compile::tokens::{Include, Token, flat_tokens, tokens};
use architecture::Guards;
use kernels::Kernels;
use locals::Locals;
pub(super) use locals::Tracking;

/// Text that takes the place of a range of the source.
type Edit = (Range<usize>, String);

/// More words than any declaration starts with.
const MOST_SPECIFIERS: usize = 32;

/// Source for the host's compiler.
#[derive(Default)]
pub(super) struct Rewritten {
    /// What must come before the shim.
    pub preface: String,
    pub source: String,
    /// The files that it includes.
    pub files: Vec<SourceFile>,
    pub kernels: Kernels,
    /// Whether it has statements for a GPU alone, and so can only be read as a GPU reads it.
    pub needs_architecture: bool,
    has_volatile: bool,
    knows_the_cpu: bool,
}

/// The edits that a source can do without. Each keeps some valid sources from compiling.
#[derive(Clone, Copy)]
pub(super) struct Extras {
    pub tracking: Tracking,
    pub launch_bounds: bool,
    /// Whether declarations for a GPU alone are enough to read the source as a GPU does.
    pub architecture: bool,
}

/// What a pair of braces holds.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Namespace,
    Statements,
    /// Members or initial values.
    Other,
}

pub(super) fn for_host(source: &str, extras: Extras) -> Rewritten {
    let tokens: Vec<_> = flat_tokens(source).collect();
    let mut rewritten = Rewritten { kernels: Kernels::new(&tokens), ..Rewritten::default() };
    let (mut edits, mut statement, mut has_users_text) = (Vec::new(), 0, false);
    let (mut scopes, mut is_users, mut starts_statement) = (Vec::new(), false, false);
    let mut locals = Locals::new(&tokens, extras.tracking);
    let mut guards = Guards::default();
    for (at, token) in tokens.iter().enumerate() {
        let scope = scopes.last().copied().unwrap_or(Scope::Namespace);
        if token.opens_directive() {
            guards.directive(
                syntax::directive(&tokens[at + 1..]),
                is_users,
                scope != Scope::Namespace,
            );
        } else if is_users {
            guards.mention(token);
        }
        if !token.is_in_directive {
            if starts_statement && scope == Scope::Statements && is_users {
                edits.extend(locals.declare(&tokens[at..]).into_iter().flatten());
            }
            match scope {
                Scope::Namespace => locals.leave_function(),
                _ if is_users => edits.extend(locals.mention(&tokens, at)),
                _ => {}
            }
            starts_statement = matches!(token.text, ";" | "{" | "}");
            has_users_text |= is_users;
            if starts_statement {
                if scope == Scope::Namespace && has_users_text && extras.launch_bounds {
                    edits.extend(rewritten.kernels.declare(&tokens[statement..at]));
                }
                (statement, has_users_text) = (at + 1, false);
            }
        }
        match (token.text, &tokens[at + 1..]) {
            ("{", _) if !token.is_in_directive => scopes.push(opened_scope(&tokens[..at], scope)),
            ("}", _) if !token.is_in_directive => drop(scopes.pop()),
            ("#", [line, _, file, ..]) if line.text == "line" && file.text.starts_with('"') => {
                is_users = !file.text.contains(Program::GENERATED);
            }
            ("#", [include, ..]) if include.text == "include" && token.opens_directive() => {
                edits.extend(rewritten.include(source, token.start));
            }
            ("extern", _) => {
                let is_global = !token.is_in_directive && scope == Scope::Namespace;
                edits.extend(shared::bind_dynamic(&tokens, at, is_global).into_iter().flatten());
            }
            ("asm" | "__asm__" | "__asm", rest) => edits.extend(refuse_assembly(token, rest)),
            ("volatile", [next, ..]) if is_users && next.text != "(" => {
                rewritten.has_volatile = true
            }
            ("KERNELSMITH_CPU", _) if is_users => rewritten.knows_the_cpu = true,
            _ => edits.extend(mend_specifier(&tokens, at)),
        }
    }
    rewritten.needs_architecture = guards.hides_statements();
    if rewritten.needs_architecture || extras.architecture {
        edits.extend(guards.as_on_a_gpu());
    }
    Rewritten { source: apply(source, edits), ..rewritten }
}

fn opened_scope(before: &[Token<'_>], outer: Scope) -> Scope {
    let code = before.iter().rev().filter(|token| !token.is_in_directive);
    let head: Vec<_> = code.take_while(|token| !matches!(token.text, ";" | "{" | "}")).collect();
    match head[..] {
        [language, keyword, ..] if keyword.text == "extern" && language.text.starts_with('"') => {
            Scope::Namespace
        }
        _ if head.iter().any(|token| token.text == "namespace") => Scope::Namespace,
        [last, ..] if matches!(last.text, ")" | "else" | "do" | "const" | "noexcept") => {
            Scope::Statements
        }
        [] if outer == Scope::Statements => Scope::Statements,
        _ => Scope::Other,
    }
}

impl Rewritten {
    /// Whether the user's code may count on other threads running between its `volatile` accesses.
    /// Code that has a path for the CPU is spared the cost.
    pub fn needs_lockstep(&self) -> bool {
        self.has_volatile && !self.knows_the_cpu
    }

    /// The edit for the `#include` at `start`.
    fn include(&mut self, source: &str, start: usize) -> Option<Edit> {
        let Include { name, start: offset, is_quoted } =
            tokens(&source[start..]).next()?.include()?;
        let range = start..start + offset + name.len() + 1;
        if source[range.clone()].contains('\n') {
            return None;
        }
        let text = match headers::find(name) {
            Some(StandIn::Supplied(files)) => {
                let new = files.iter().filter(|file| !self.files.contains(file));
                self.files.extend(new.copied().collect::<Vec<_>>());
                format!("#include \"{}\"", files[0].0)
            }
            // The host's headers come first, where the shim's macros cannot disturb them.
            Some(StandIn::Host(host)) => {
                self.preface += &format!("#define KS_HAS_NEW\n#include <new>\n#include <{host}>\n");
                String::new()
            }
            Some(StandIn::HostAsCuda(host)) => {
                self.preface += &format!("#define KS_HAS_NEW\n#include <new>\n#include <{host}>\n");
                "namespace cuda::std { using namespace ::std; }".into()
            }
            None if is_quoted && !name.starts_with("cub/") && name != "mma.h" => return None,
            None => format!("#error {}", headers::refusal(name)),
        };
        Some((range, text))
    }
}

/// CUDA's keywords become specifiers, which C++ does not allow twice, nor before an `alignas`.
fn mend_specifier(tokens: &[Token<'_>], at: usize) -> Option<Edit> {
    let token = &tokens[at];
    let (clashing, replacement): (&[&str], _) = match token.text {
        "inline" | "__inline__" | "__forceinline__" => (&["__global__"], ""),
        "alignas" => (&["__shared__", "__constant__", "__managed__"], "__align__"),
        _ => return None,
    };
    let is_near = |other: &&Token<'_>| other.is_word() && !other.is_in_directive;
    let before = tokens[..at].iter().rev().take(MOST_SPECIFIERS).take_while(is_near);
    let after = tokens[at..].iter().take(MOST_SPECIFIERS).take_while(is_near);
    let mut specifiers = before.chain(after);
    let clashes = !token.is_in_directive && specifiers.any(|other| clashing.contains(&other.text));
    clashes.then(|| (token.range(), format!("{replacement:0$}", token.text.len())))
}

/// Hands an `asm` statement to a macro that refuses it. An empty one only restrains the optimiser.
fn refuse_assembly(keyword: &Token<'_>, rest: &[Token<'_>]) -> Vec<Edit> {
    let is_qualifier = |token: &&Token<'_>| matches!(token.text, "volatile" | "__volatile__");
    let qualifier = rest.first().filter(is_qualifier);
    let is_empty = match &rest[usize::from(qualifier.is_some())..] {
        [open, text, next, ..] if open.text == "(" => {
            text.text == "\"\"" && !next.text.starts_with('"')
        }
        _ => true,
    };
    if is_empty {
        return Vec::new();
    }
    let dropped = qualifier.map(|qualifier| (qualifier.range(), String::new()));
    dropped.into_iter().chain([(keyword.range(), "KS_PTX".into())]).collect()
}

fn apply(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        // Only malformed source makes edits overlap, and the compiler will report it.
        if let Some(between) = source.get(copied..range.start) {
            result.extend([between, &text]);
            copied = range.end;
        }
    }
    result + &source[copied..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ALL: Extras = Extras { tracking: Tracking::All, launch_bounds: true, architecture: true };

    fn users(text: &str) -> String {
        format!("#line 1 \"{}\"\n{text}", Program::label(0))
    }

    #[test]
    fn comments_strings_members_and_other_statements_stay() {
        let source = users(
            r#"// extern __shared__ int a[];
            struct Pair { int items[2]; };
            extern "C" __global__ void k() {
                __shared__ int b[4];
                static const int c[1] = {1};
                puts("extern __shared__ c[]; asm(x)");
                asm volatile("" ::: "memory");
                if (b) b[0] = {}; else b[1] = {};
                return b[2];
            }"#,
        );
        assert_eq!(for_host(&source, ALL).source, source);
    }

    #[test]
    fn only_the_users_local_arrays_are_guarded() {
        let text = "void k() { ks::Pack<int, 2> a[2][N], b[] = {{1}, {2}}; }";
        let guarded = for_host(&users(text), ALL).source;
        assert!(guarded.contains("; KS_GUARD(a, false) KS_GUARD(b, true)"), "{guarded}");
        assert_eq!(for_host(text, ALL).source, text);
    }

    #[test]
    fn variables_with_no_initialiser_are_watched() {
        let text = "void k() { int e, g = h(&e), *i, j[2]; S s; s.x; }";
        let watched = for_host(&users(text), ALL).source;
        for expected in ["; KS_WATCH(i, true) KS_GUARD(j, false)", "ks_cpu::observed(s).x"] {
            assert!(watched.contains(expected), "{watched}");
        }
        assert!(!watched.contains("KS_WATCH(e") && !watched.contains("KS_WATCH(g"), "{watched}");
        assert!(
            !for_host(&users(text), Extras { tracking: Tracking::Arrays, ..ALL })
                .source
                .contains("KS_WATCH")
        );
    }

    /// A scan of the rest of the source from each repeat would take many minutes.
    #[test]
    fn long_repeats_pass_through() {
        for repeated in
            ["extern ", "extern x[] ", "inline ", "alignas ", "int a[; ", "int a[1] = {f() {; "]
        {
            let source = users(&format!("void k() {{ {}", repeated.repeat(50_000)));
            assert!(for_host(&source, ALL).source == source, "{repeated}");
        }
    }

    #[test]
    fn mutated_sources_keep_their_lines() {
        crate::compile::fuzzing::sources(|text| {
            let source = users(text);
            let rewritten = for_host(&source, ALL).source;
            assert_eq!(rewritten.matches('\n').count(), source.matches('\n').count());
        });
    }

    proptest! {
        #[test]
        fn any_text_keeps_its_lines(
            text in r#"(extern |__shared__ |namespace |#include |asm|cub/|é|x |\[|\]|[(){}<>=;#"'/*\\\n,])*"#
        ) {
            let source = users(&format!("void k() {{ {text}"));
            let rewritten = for_host(&source, ALL).source;
            prop_assert_eq!(rewritten.matches('\n').count(), source.matches('\n').count());
        }
    }
}
