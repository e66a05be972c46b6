//! Rewrites the CUDA C that no macro can turn into C++. Every line stays where it was.

use std::ops::Range;

use super::tokens::{self, Token};

type Edit = (Range<usize>, String);

/// Turns each `extern __shared__ T x[];` into a reference to the block's dynamic shared memory.
pub(super) fn for_host(source: &str) -> String {
    let tokens = tokens::split(source);
    let mut edits = Vec::new();
    // For each open brace, whether what it holds is still at file scope.
    let mut scopes = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "{" if !token.is_in_directive => scopes.push(opens_namespace(&tokens[..at])),
            "}" if !token.is_in_directive => drop(scopes.pop()),
            "extern" => {
                let is_global = !token.is_in_directive && !scopes.contains(&false);
                edits.extend(dynamic_shared(&tokens, at, is_global).into_iter().flatten());
            }
            _ => {}
        }
    }
    apply(source, edits)
}

fn opens_namespace(before: &[Token<'_>]) -> bool {
    let mut head = before.iter().rev().take_while(|token| token.is_word() || token.text == ":");
    head.any(|token| token.text == "namespace")
        || matches!(before, [.., first, last] if first.text == "extern" && last.text.starts_with('"'))
}

/// The edits for the declaration that holds `tokens[keyword]`, if it is of shared memory.
fn dynamic_shared(tokens: &[Token<'_>], keyword: usize, is_global: bool) -> Option<Vec<Edit>> {
    let belongs = |token: &&Token<'_>| {
        token.is_in_directive == tokens[keyword].is_in_directive
            && !matches!(token.text, ";" | "{" | "}" | "#")
    };
    let first = keyword - tokens[..keyword].iter().rev().take_while(belongs).count();
    let end = keyword + tokens[keyword..].iter().take_while(belongs).count();
    let shared = tokens[first..end].iter().find(|token| token.text == "__shared__")?;

    let storage = if is_global { "static thread_local" } else { "      " };
    let mut edits = vec![
        (tokens[keyword].start..tokens[keyword].end(), storage.into()),
        (shared.start..shared.end(), " ".repeat(shared.text.len())),
    ];
    let mut rest = &tokens[keyword..end];
    let starts_array = |three: &[Token<'_>]| three[0].is_word() && three[1].text == "[";
    while let Some(at) = rest.windows(3).position(starts_array) {
        let name = rest[at];
        rest = &rest[at + 1..];
        let mut depth = 0;
        let bounds = rest.iter().take_while(|token| {
            depth += i32::from(token.text == "[");
            let is_inside = depth > 0;
            depth -= i32::from(token.text == "]");
            is_inside
        });
        let length = bounds.count();
        let after = rest[length - 1].end();
        // The label marks the reference as the shim's own, so that it does not count as shared.
        let label = if is_global { format!(" __asm__(\"ks_cpu_{after}\")") } else { String::new() };
        edits.push((name.start..name.end(), format!("(&{})", name.text)));
        edits.push((after..after, format!("{label} = ks_cpu::DynamicShared()")));
        rest = &rest[length..];
    }
    Some(edits)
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

    #[test]
    fn comments_strings_and_other_declarations_stay() {
        let source = r#"// extern __shared__ int a[];
            extern "C" __global__ void k() { __shared__ int b[4]; puts("extern __shared__ c[];"); }"#;
        assert_eq!(for_host(source), source);
    }

    proptest! {
        #[test]
        fn any_text_keeps_its_lines(
            source in r#"(extern |__shared__ |namespace |é|x|\[|\]|[{};#"'/*\\\n,])*"#
        ) {
            prop_assert_eq!(for_host(&source).matches('\n').count(), source.matches('\n').count());
        }
    }
}
