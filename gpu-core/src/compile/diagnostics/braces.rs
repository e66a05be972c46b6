//! Finds a brace that has no partner.

use super::position::{Position, locate};
use crate::compile::Snippet;
use crate::compile::tokens::{Token, tokens};

/// What is wrong and where, if the braces of the user's text surely do not pair up.
pub(super) fn unpaired(snippets: &[Snippet]) -> Option<(&'static str, Position)> {
    let (mut open, mut stray) = (Vec::new(), Vec::new());
    for snippet in snippets {
        for token in tokens(snippet.text) {
            match token.text {
                "{" => open.push((snippet, token.start)),
                "}" if open.pop().is_none() => stray.push((snippet, token.start)),
                _ if may_hide_a_brace(token) => return None,
                _ => {}
            }
        }
    }
    // With both kinds, a header may open what the file that includes it closes.
    let (message, &(snippet, offset)) = match (&open[..], &stray[..]) {
        ([.., last], []) => ("this `{` is never closed", last),
        ([], [first, ..]) => ("this `}` closes nothing", first),
        _ => return None,
    };
    Some((message, locate(snippet, offset)))
}

fn may_hide_a_brace(token: Token) -> bool {
    let count = |brace| token.parts().filter(|part| part.text == brace).count();
    match token.directive() {
        Some(("define", _)) => count("{") != count("}"),
        Some((keyword, _)) => keyword.starts_with("if"),
        None => false,
    }
}
