//! Finds the snippets whose results follow from the totals alone, such as a variance or a loss.
//!
//! Their last pass needs only one element of each row.

use crate::compile::tokens::{Token, flat_tokens};

/// What could make a statement do more than give its targets a value.
const OBSTACLES: [&str; 14] = [
    "{", "}", "[", "&", "if", "for", "while", "do", "switch", "continue", "break", "return",
    "goto", "static",
];

/// Whether `last_pass` is only assignments, and none of `results` depends on a name in `varying`.
pub(super) fn is_uniform<'a>(
    last_pass: &'a str,
    mut varying: Vec<&'a str>,
    results: &[&str],
) -> bool {
    let tokens: Vec<_> = flat_tokens(last_pass).collect();
    let steps = |pair: &[Token]| pair[0].text == pair[1].text && matches!(pair[0].text, "+" | "-");
    if tokens.iter().any(|it| it.is_in_directive || OBSTACLES.contains(&it.text))
        || tokens.windows(2).any(steps)
    {
        return false;
    }
    for statement in tokens.split(|token| token.text == ";").filter(|it| !it.is_empty()) {
        let text = |at: usize| statement.get(at).map_or("", |token| token.text);
        let assigns = |&at: &usize| {
            text(at) == "=" && text(at + 1) != "=" && !matches!(text(at - 1), "=" | "!" | "<" | ">")
        };
        let targets: Vec<_> = (1..statement.len()).filter(assigns).map(|at| at - 1).collect();
        let is_plain = |&at: &usize| {
            statement[at].is_name() && !matches!(text(at.wrapping_sub(1)), "." | ">" | "*")
        };
        let shifts = (2..statement.len()).any(|at| {
            text(at) == "=" && matches!([text(at - 2), text(at - 1)], ["<", "<"] | [">", ">"])
        });
        // A comma outside brackets may declare a variable with no `=`.
        let mut depth = 0;
        let declares_otherwise = (0..statement.len()).any(|at| {
            depth += i32::from(text(at) == "(") - i32::from(text(at) == ")");
            depth == 0 && text(at) == "," && text(at + 2) != "="
        });
        let starts_plainly =
            targets.first().is_some_and(|&first| statement[..first].iter().all(Token::is_name));
        if !starts_plainly || !targets.iter().all(is_plain) || shifts || declares_otherwise {
            return false;
        }
        if statement.iter().any(|token| varying.contains(&token.text)) {
            varying.extend(targets.into_iter().map(text));
        }
    }
    !results.iter().any(|result| varying.contains(result))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_uniform_only_if_no_element_can_reach_it() {
        let is_it = |text| is_uniform(text, vec!["x", "i"], &["y"]);
        for text in [
            "y = total / n;",
            "float d = x - total / n; y = sqrtf(other);",
            "const float a = t, b = a >= 1; y = max(a, b)",
        ] {
            assert!(is_it(text), "{text}");
        }
        for text in [
            "y = x;",
            "float d = x; float e = d; y = e;",
            "y = i == 3 ? total : 0;",
            "if (i == 3) y = total;",
            "float d(x); y = d;",
            "float d(x), e = 1; y = d;",
            "float e = 1, d(x); y = d;",
            "y = total; y += x;",
            "y = total; y <<= i;",
            "Pair p = total; p.a = x; y = p.a;",
            "float d = 0; float e = modff(x, &d); y = d;",
            "int d = 0; int e = i ? d++ : 0; y = d;",
            "y = total; printf(\"each\");",
            "#define d x\ny = d;",
        ] {
            assert!(!is_it(text), "{text}");
        }
    }
}
