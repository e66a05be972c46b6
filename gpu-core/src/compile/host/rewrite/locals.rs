//! Gives local arrays a margin, so that the checked device sees overruns through a pointer.
//!
//! `float x[4];` becomes `float ks_bare_x[4]; KS_GUARD(x, false)`, and the macro declares `x` anew.
//! Its second argument tells whether the array has an initialiser.

use super::Edit;
use super::tokens::{Token, bracketed};

/// Words that show a statement to be something else than a declaration of automatic variables.
const OTHER_STATEMENTS: &str = "return else do case default goto delete new throw typedef using \
    static extern constexpr thread_local __shared__ __constant__ __device__";

/// The edits for the statement that `tokens` starts with, if it declares only local arrays.
pub(super) fn guard(tokens: &[Token<'_>]) -> Option<Vec<Edit>> {
    let is_of_type = |token: &&Token<'_>| {
        !token.is_in_directive
            && (token.is_word() || matches!(token.text, ":" | "<" | ">" | "," | "*"))
    };
    let head = &tokens[..tokens.iter().take_while(is_of_type).count()];
    let [kind @ .., last_of_kind, _] = head else { return None };
    let count = |text| head.iter().filter(|token| token.text == text).count();
    let is_declaration = kind.first().unwrap_or(last_of_kind).is_word()
        && (last_of_kind.is_word() || matches!(last_of_kind.text, "*" | ">"))
        && count("<") == count(">")
        && !head.iter().any(|token| OTHER_STATEMENTS.split(' ').any(|word| word == token.text));
    if !is_declaration {
        return None;
    }

    let (mut edits, mut guards, mut rest) = (Vec::new(), String::new(), &tokens[head.len() - 1..]);
    loop {
        let (name, after) = rest.split_first().filter(|(name, _)| name.is_word())?;
        rest = &after[bracketed(after, "[", "]")?..];
        rest = rest.split_first().filter(|(first, _)| first.text == "=").map_or(rest, |two| two.1);
        let initialiser = bracketed(rest, "{", "}").unwrap_or(0);
        rest = &rest[initialiser..];
        edits.push((name.range(), format!("ks_bare_{}", name.text)));
        guards += &format!(" KS_GUARD({}, {})", name.text, initialiser > 0);
        let (separator, after) = rest.split_first()?;
        match separator.text {
            "," => rest = after,
            ";" => {
                edits.push((separator.range(), format!(";{guards}")));
                return Some(edits);
            }
            _ => return None,
        }
    }
}
