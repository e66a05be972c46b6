//! Rewrites the CUDA C that no macro can turn into C++. Every line stays where it was.

mod architecture;
mod kernels;
mod locals;
mod names;
mod shared;
mod syntax;

use std::collections::BTreeSet;
use std::ops::Range;

use super::headers::{self, StandIn};
use crate::compile::tokens::{Code, Include, Token, flat_tokens, tokens};
use crate::compile::{Program, intern};
use crate::device::cpu::host::SourceFile;
use architecture::Guards;
pub(in crate::device::cpu) use architecture::{Reading, for_nvrtc};
use kernels::Kernels;
use locals::Locals;

/// Text that takes the place of a range of the source.
type Edit = (Range<usize>, String);

/// More words than any declaration starts with.
const MOST_SPECIFIERS: usize = 32;
/// More tokens than matter before any brace.
const MOST_IN_A_HEADING: usize = 256;

/// Source for the host's compiler.
#[derive(Default)]
pub(super) struct Rewritten {
    /// What must come before the shim.
    pub preface: String,
    pub source: String,
    /// The files that it includes.
    pub files: Vec<SourceFile>,
    pub kernels: Kernels,
    /// The toolkit's headers that it includes, and that are left out.
    pub absent: BTreeSet<String>,
    /// Whether leaving one out could change an `#if`.
    tests_the_toolkit: bool,
    /// Whether it has statements for some GPUs alone.
    hides_statements: bool,
    has_volatile: bool,
    knows_the_cpu: bool,
}

/// What a pair of braces holds.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Namespace,
    Statements,
    /// Those of a `switch`, between which it may jump.
    Cases,
    /// Members or initial values.
    Other,
}

/// The edits that track locals and keep launch bounds keep a few valid sources from compiling.
pub(super) fn for_host(
    program: &Program,
    reading: Reading,
    tracks_locals: bool,
    keeps_bounds: bool,
) -> Rewritten {
    let source = &program.source;
    let tokens: Vec<_> = flat_tokens(source).collect();
    let is_toolkits = |name: &str| {
        ["CUB_", "THRUST_", "CCCL_", "_LIBCUDACXX", "__CUDA_FP8"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let tests_the_toolkit =
        tokens.iter().any(|token| token.is_in_directive && is_toolkits(token.text));
    let mut rewritten =
        Rewritten { kernels: Kernels::new(&tokens), tests_the_toolkit, ..Rewritten::default() };
    let (mut edits, mut statement, mut has_users_text) = (Vec::new(), 0, false);
    let (mut scopes, mut is_users, mut starts_statement) = (Vec::new(), false, false);
    let mut locals = Locals::new(&tokens, tracks_locals);
    let (mut guards, mut is_in_label) = (Guards::default(), false);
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
            if starts_statement && matches!(scope, Scope::Statements | Scope::Cases) && is_users {
                is_in_label |= matches!(token.text, "case" | "default");
                edits.extend(
                    locals.declare(&tokens[at..], scope == Scope::Cases).into_iter().flatten(),
                );
            }
            match scope {
                Scope::Namespace => locals.leave_function(),
                _ if is_users => edits.extend(locals.mention(&tokens, at)),
                _ => {}
            }
            let is_colon = |at: usize| tokens.get(at).is_some_and(|token| token.text == ":");
            let ends_label = is_in_label && is_colon(at) && !is_colon(at - 1) && !is_colon(at + 1);
            is_in_label &= !ends_label;
            starts_statement = matches!(token.text, ";" | "{" | "}") || ends_label;
            has_users_text |= is_users;
            if starts_statement {
                if scope == Scope::Namespace && has_users_text && keeps_bounds {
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
                edits.extend(rewritten.include(program, token.start));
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
    rewritten.hides_statements = guards.hides_statements();
    edits.extend(guards.edits(reading, program.is_for_nvcc));
    Rewritten { source: apply(source, edits), ..rewritten }
}

fn opened_scope(before: &[Token<'_>], outer: Scope) -> Scope {
    let code = before.iter().rev().filter(|token| !token.is_in_directive).map(|token| token.text);
    let head: Vec<_> =
        code.take_while(|text| !matches!(*text, ";" | "{" | "}")).take(MOST_IN_A_HEADING).collect();
    let has_trailing_type =
        head.windows(3).any(|it| matches!(it, [">", "-", ")" | "const" | "mutable" | "noexcept"]));
    let is_in_code = outer != Scope::Namespace && outer != Scope::Other;
    match head[..] {
        [language, "extern", ..] if language.starts_with('"') => Scope::Namespace,
        _ if head.contains(&"namespace") => Scope::Namespace,
        [")", ..] if head.contains(&"switch") => Scope::Cases,
        [")" | "else" | "do" | "const" | "noexcept" | "mutable" | "override", ..] => {
            Scope::Statements
        }
        // A lambda with no parameters, a labelled block and a plain one.
        ["]", "&" | "=" | "[", ..]
            if !head.contains(&"new")
                && head.windows(2).any(|it| matches!(it, ["[", "=" | "(" | "," | "return"])) =>
        {
            Scope::Statements
        }
        [":", ..] | [] if is_in_code => Scope::Statements,
        _ if has_trailing_type && (!is_in_code || head.contains(&"]")) => Scope::Statements,
        _ => Scope::Other,
    }
}

/// The directives that hide the user's macros from some of the shim's headers, and those that bring
/// them back. NVRTC has no such directives, so the headers that it reads give their own names a prefix.
fn shield<'a>(program: &Program, headers: impl IntoIterator<Item = &'a str>) -> (String, String) {
    let code = Code::of(headers.into_iter().filter(|_| !program.macros.is_empty()));
    let is_setting = |name: &str| name.starts_with('_') || name == "NDEBUG";
    let clashing: BTreeSet<_> =
        code.names().filter(|it| program.macros.contains(*it) && !is_setting(it)).collect();
    let hide = |name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
    let show = |name| format!("#pragma pop_macro(\"{name}\")\n");
    (clashing.iter().map(hide).collect(), clashing.iter().map(show).collect())
}

impl Rewritten {
    /// Whether the user's code may count on other threads running between its `volatile` accesses.
    /// Code that has a path for the CPU is spared the cost.
    pub fn needs_lockstep(&self) -> bool {
        self.has_volatile && !self.knows_the_cpu
    }

    /// The edit for the `#include` at `start`.
    fn include(&mut self, program: &Program, start: usize) -> Option<Edit> {
        let source = &program.source;
        let Include { name, start: offset, is_quoted } =
            tokens(&source[start..]).next()?.include()?;
        let range = start..start + offset + name.len() + 1;
        if source[range.clone()].contains('\n') {
            return None;
        }
        let text = match headers::find(name) {
            Some(StandIn::Supplied(files)) => {
                let (hide, show) = shield(program, files.iter().map(|file| file.1));
                let shielded = (
                    intern(&format!("shielded_{}", files[0].0)),
                    intern(&format!("{hide}#include \"{}\"\n{show}", files[0].0)),
                );
                let new = files.iter().chain([&shielded]).filter(|file| !self.files.contains(file));
                self.files.extend(new.copied().collect::<Vec<_>>());
                format!("#include \"{}\"", shielded.0)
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
            None if headers::is_of_the_toolkit(name) && !self.tests_the_toolkit => {
                self.absent.insert(name.into());
                "namespace nvcuda::wmma {} namespace cub {}".into()
            }
            None if is_quoted && !headers::is_of_the_toolkit(name) => return None,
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

    fn rewritten(source: &str) -> String {
        for_host(
            &Program { source: source.into(), ..Program::default() },
            Reading::Modern,
            true,
            true,
        )
        .source
    }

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
        assert_eq!(rewritten(&source), source);
    }

    #[test]
    fn only_the_users_local_arrays_are_guarded() {
        let text = "void k() { ks::Pack<int, 2> a[2][N], b[] = {{1}, {2}}; }";
        let guarded = rewritten(&users(text));
        assert!(guarded.contains("; KS_GUARD(a, false) KS_GUARD(b, true)"), "{guarded}");
        assert_eq!(rewritten(text), text);
    }

    #[test]
    fn variables_with_no_initialiser_are_watched() {
        let text = "void k() { int e, g = h(&e), *i, j[2]; S s; s.x; }";
        let watched = rewritten(&users(text));
        for expected in ["; KS_WATCH(i, true) KS_GUARD(j, false)", "ks_cpu::observed(s).x"] {
            assert!(watched.contains(expected), "{watched}");
        }
        assert!(!watched.contains("KS_WATCH(e") && !watched.contains("KS_WATCH(g"), "{watched}");
    }

    /// A scan of the rest of the source from each repeat would take many minutes.
    #[test]
    fn long_repeats_pass_through() {
        for repeated in
            ["extern ", "extern x[] ", "inline ", "alignas ", "int a[; ", "int a[1] = {f() {; "]
        {
            let source = users(&format!("void k() {{ {}", repeated.repeat(50_000)));
            assert!(rewritten(&source) == source, "{repeated}");
        }
    }

    #[test]
    fn mutated_sources_keep_their_lines() {
        crate::compile::fuzzing::sources(|text| {
            let source = users(text);
            let result = rewritten(&source);
            assert_eq!(result.matches('\n').count(), source.matches('\n').count());
        });
    }

    proptest! {
        #[test]
        fn any_text_keeps_its_lines(
            text in r#"(extern |__shared__ |namespace |#include |asm|cub/|é|x |\[|\]|[(){}<>=;#"'/*\\\n,])*"#
        ) {
            let source = users(&format!("void k() {{ {text}"));
            let result = rewritten(&source);
            prop_assert_eq!(result.matches('\n').count(), source.matches('\n').count());
        }
    }
}
