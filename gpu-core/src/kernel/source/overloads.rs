//! Adds overloads to the built-ins that a source calls, so that every device accepts the same calls.

use std::collections::HashSet;

use crate::compile::tokens::flat_tokens;

/// The names that `texts` call and do not declare. The user's own overloads get no rivals.
pub(super) struct Calls<'a>(HashSet<&'a str>);

impl<'a> Calls<'a> {
    pub fn of(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let tokens: Vec<_> = texts.into_iter().flat_map(flat_tokens).collect();
        let (mut called, mut declared) = (HashSet::new(), HashSet::new());
        for (at, name) in tokens.iter().enumerate().filter(|(_, token)| token.is_name()) {
            let before = at.checked_sub(1).map(|at| &tokens[at]);
            let follows_a_type = before.is_some_and(|it| {
                it.is_name()
                    && it.is_in_directive == name.is_in_directive
                    && !matches!(it.text, "return" | "else" | "do")
            });
            if follows_a_type {
                declared.insert(name.text);
            } else if tokens.get(at + 1).is_some_and(|next| next.text == "(") {
                called.insert(name.text);
            }
        }
        Self(&called - &declared)
    }

    /// `header` without the entries that are not called, or nothing if none is. An entry is a line
    /// that starts with a macro, whose first argument is the built-in's name.
    pub fn select(&self, header: &str) -> Option<String> {
        let is_called = |name: &str| {
            self.0
                .iter()
                .filter_map(|it| it.strip_prefix(name))
                .any(|scope| matches!(scope, "" | "_block" | "_system"))
        };
        let verdict = |line: &str| {
            let (_, arguments) = line.strip_prefix("KS_")?.split_once('(')?;
            arguments.split([',', ')']).next().map(is_called)
        };
        let kept = header.lines().filter(|line| verdict(line) != Some(false));
        let is_needed = header.lines().any(|line| verdict(line) == Some(true));
        is_needed.then(|| kept.flat_map(|line| [line, "\n"]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_called_and_not_declared_is_kept() {
        let header = "#define KS_A(name)\nKS_A(sin)\nKS_A(pow, 2)\nKS_A(atomicOr)\n";
        let select = |text| Calls::of([text]).select(header);
        assert_eq!(select("return pow(x, 2);").unwrap(), "#define KS_A(name)\nKS_A(pow, 2)\n");
        assert_eq!(select("atomicOr_block(p, 1)").unwrap(), "#define KS_A(name)\nKS_A(atomicOr)\n");
        for text in ["sinf(x) // sin(x)", "int pow(int, int); y = pow(x, 2);", "#define sin(x) x"] {
            assert_eq!(select(text), None, "{text}");
        }
    }
}
