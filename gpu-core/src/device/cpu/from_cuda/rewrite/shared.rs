//! Turns each `extern __shared__ T x[];` into a reference to the block's dynamic shared memory.

use super::Edit;
use super::syntax::bracketed;
use crate::compile::tokens::Token;

/// The edits for the declaration that holds the `extern` at `keyword`, if it is of shared memory.
pub(super) fn bind_dynamic(
    tokens: &[Token<'_>],
    keyword: usize,
    is_global: bool,
) -> Option<Vec<Edit>> {
    // Stopping at the next `extern` keeps a source with many of them linear.
    let belongs = |token: &&Token<'_>| {
        token.is_in_directive == tokens[keyword].is_in_directive
            && !matches!(token.text, ";" | "{" | "}" | "#" | "extern")
    };
    let first = keyword - tokens[..keyword].iter().rev().take_while(belongs).count();
    let end = keyword + 1 + tokens[keyword + 1..].iter().take_while(belongs).count();
    let shared = tokens[first..end].iter().find(|token| token.text == "__shared__")?;

    let storage = if is_global { "static thread_local" } else { "      " };
    let mut edits = vec![
        (tokens[keyword].range(), storage.into()),
        (shared.range(), " ".repeat(shared.text.len())),
    ];
    let mut rest = &tokens[keyword..end];
    while let Some(at) = rest.windows(2).position(|two| two[0].is_word() && two[1].text == "[") {
        let name = rest[at];
        let last = at + bracketed(&rest[at + 1..], "[", "]")?;
        let after = rest[last].range().end;
        // The label marks the reference as the shim's own, so that it does not count as shared.
        let label = if is_global { format!(" __asm__(\"ks_cpu_{after}\")") } else { String::new() };
        edits.push((name.range(), format!("(&{})", name.text)));
        edits.push((after..after, format!("{label} = ks_cpu::DynamicShared()")));
        rest = &rest[last + 1..];
    }
    Some(edits)
}
