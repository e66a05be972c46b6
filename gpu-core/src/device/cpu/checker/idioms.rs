//! What only the source can tell of a finding: that it is an accepted idiom, or allowed at its line.

use crate::compile::tokens::{Token, nesting, tokens};
use crate::finding::FindingKind;

/// Whether the line has the comment `// kernelsmith: allow(kind, …)`.
pub(crate) fn is_allowed(line: &str, kind: FindingKind) -> bool {
    let list = line.split_once("kernelsmith: allow(").and_then(|(_, rest)| rest.split_once(')'));
    list.is_some_and(|(list, _)| list.split(',').any(|name| name.trim() == kind.name()))
}

/// Whether an atomic follows within a few statements of the read at `offset`, with no barrier between.
pub(crate) fn is_look(text: &str, offset: usize) -> bool {
    let mut statements = 0;
    let mut near = tokens(&text[offset..]).map(|token| token.text).take_while(|&word| {
        statements += usize::from(word == ";");
        statements < 3 && !word.starts_with("__sync") && word != "}"
    });
    near.any(|word| word.starts_with("atomic"))
}

/// Whether the line at `offset` decides when a loop around it ends. One order of the threads cannot
/// show that, as the first read may find what it waits for.
pub(crate) fn is_poll(text: &str, offset: usize) -> bool {
    let line = offset..text[offset..].find('\n').map_or(text.len(), |length| offset + length);
    let code: Vec<_> = tokens(text).collect();
    let word = |at: usize| code.get(at).map_or("", |token| token.text);
    let on_line = (0..code.len()).filter(|&at| line.contains(&code[at].start));
    let assigned: Vec<_> =
        on_line.filter(|&at| word(at + 1) == "=" && word(at + 2) != "=").map(word).collect();
    let covers =
        |first: usize, end: usize| code[first].start < line.end && code[end - 1].end() > line.start;
    (0..code.len()).any(|at| {
        let (condition, body) = match word(at) {
            "while" | "for" => (at + 1, statement_end(&code, at + 1)),
            "do" => (statement_end(&code, at + 1) + 1, at + 1),
            _ => return false,
        };
        let end = statement_end(&code, condition);
        let words: Vec<_> = (condition..end).map(word).collect();
        let test = if word(at) == "for" {
            words.split(|&it| it == ";").nth(1).unwrap_or_default()
        } else {
            &words[..]
        };
        let is_endless = matches!(test, [] | ["(", "true" | "1", ")"]);
        let is_in_body = body < code.len() && covers(body, statement_end(&code, body));
        condition < end && word(at) != "for" && covers(condition, end)
            || is_in_body
                && (is_endless || test.iter().any(|it| assigned.contains(it)) && word(at) != "for")
            || condition < end
                && word(at) == "for"
                && covers(condition, end)
                && test.iter().any(|it| ["*", "[", "("].contains(it))
    })
}

/// The position after the brackets, or else the simple statement, that begin at `start`.
fn statement_end(code: &[Token], start: usize) -> usize {
    let (mut depth, is_bracket) = (0, code.get(start).is_some_and(|token| nesting(token.text) > 0));
    let last = (start..code.len()).find(|&at| {
        depth += nesting(code[at].text);
        depth <= 0 && (is_bracket || matches!(code[at].text, ";" | "}"))
    });
    last.map_or(code.len(), |last| last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_read(test: fn(&str, usize) -> bool, text: &str) -> bool {
        let read = text.find("*p").unwrap();
        test(text, text[..read].rfind('\n').map_or(0, |end| end + 1))
    }

    #[test]
    fn a_poll_decides_when_its_loop_ends() {
        for text in [
            "while (!*p);",
            "do {\nv = *p;\n} while (!v);",
            "while (v < 2)\nv = *p;",
            "for (;;) {\nif (*p) break;\n}",
        ] {
            assert!(at_read(is_poll, text), "{text}");
        }
        for text in [
            "v = *p;",
            "while (f()) {}\nv = *p;",
            "while (i < n) {\nv = *p;\n}",
            "for (i = 0; i < n; i++) v += *p;",
        ] {
            assert!(!at_read(is_poll, text), "{text}");
        }
    }

    #[test]
    fn a_look_comes_just_before_its_atomic() {
        assert!(at_read(is_look, "if (x > *p) {\natomicMax(p, x); }"));
        assert!(!at_read(is_look, "y = *p;\n__syncthreads();\natomicMax(p, x);"));
    }

    #[test]
    fn mutated_sources_get_an_answer() {
        crate::compile::fuzzing::sources(|text| {
            assert!(!is_poll(text, text.len()) || text.contains(['d', 'w', 'f']))
        });
    }
}
