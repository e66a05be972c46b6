//! Just enough of C++'s lexer to tell code from comments, literals and directives.

/// A word, a number, a literal, one mark, or a whole directive with its continuation lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// Its offset in the source.
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
    }

    /// The keyword of a directive, and what follows it.
    pub fn directive(&self) -> Option<(&'a str, &'a str)> {
        let rest = self.text.strip_prefix('#')?.trim_start();
        let (keyword, rest) = rest.split_at(word_length(rest));
        Some((keyword, rest.trim_start()))
    }
}

/// The tokens of `source`, without its comments. It never fails: the compiler judges the source.
pub(crate) fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = source[start..].trim_start();
            start = source.len() - rest.len();
            if rest.is_empty() {
                return None;
            }
            let length = if rest.starts_with('#') { directive_length(rest) } else { length(rest) };
            let token = Token { text: &rest[..length], start };
            start += length;
            if !token.text.starts_with("//") && !token.text.starts_with("/*") {
                return Some(token);
            }
        }
    })
}

/// The function's own name in an expression such as `a::name<T>` or `static_cast<F>(name)`.
pub(crate) fn function_name(expression: &str) -> Option<Token<'_>> {
    let mut angles = 0;
    let outside = tokens(expression).filter(|token| {
        angles += i32::from(token.text == "<") - i32::from(token.text == ">");
        angles == 0 && token.is_name()
    });
    outside.last()
}

fn word_length(text: &str) -> usize {
    text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len())
}

/// The length of the token or comment with which `text` starts.
fn length(text: &str) -> usize {
    let through = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    let word = word_length(text);
    if text.starts_with("//") {
        quoted_length(text, '\n')
    } else if text.starts_with("/*") {
        through(2, "*/")
    } else if let Some((delimiter, _)) = text.strip_prefix("R\"").and_then(|it| it.split_once('('))
    {
        through(2, &format!("){delimiter}\""))
    } else if text.starts_with(|letter: char| letter.is_ascii_digit()) {
        let continues = |letter: char| letter.is_alphanumeric() || "_.'".contains(letter);
        text.find(|letter| !continues(letter)).unwrap_or(text.len())
    } else if word > 0 {
        word
    } else {
        match text.chars().next() {
            Some(quote @ ('"' | '\'')) => quoted_length(text, quote),
            mark => mark.map_or(0, char::len_utf8),
        }
    }
}

/// The length up to and with the closing `quote`, or else up to the end of the line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        match letter {
            '\r' => {}
            _ if escaped => escaped = false,
            '\n' => return at,
            _ if letter == quote => return at + 1,
            _ => escaped = letter == '\\',
        }
    }
    text.len()
}

fn directive_length(text: &str) -> usize {
    let mut end = 1;
    while end < text.len() && !text[end..].starts_with('\n') {
        let joint = ["\\\n", "\\\r\n"].into_iter().find(|joint| text[end..].starts_with(joint));
        end += joint.map_or_else(|| length(&text[end..]), str::len);
    }
    end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn hides_what_is_not_code() {
        let source = "a /* #if\n */ 1'000 '\"' // b \\\n c\n#define X \\\n y /* \n */\nR\"x(\")x\" \"\\\"{\";";
        let expected =
            ["a", "1'000", "'\"'", "#define X \\\n y /* \n */", "R\"x(\")x\"", "\"\\\"{\"", ";"];
        assert_eq!(tokens(source).map(|token| token.text).collect::<Vec<_>>(), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn tokens_are_ordered_parts_of_any_text(source in "[#/*\"'\\\\R()é€1a \r\n]{0,24}") {
            let mut end = 0;
            for token in tokens(&source) {
                prop_assert!(token.start >= end && !token.text.is_empty());
                end = token.end();
                prop_assert_eq!(&source[token.start..end], token.text);
            }
        }
    }
}
