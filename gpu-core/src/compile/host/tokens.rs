//! Splits C++ into just enough tokens to rewrite declarations.

/// A word, a literal or one mark of punctuation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_in_directive: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word_character)
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The tokens of `source`, without spaces and comments.
pub(super) fn split(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut is_in_directive) = (Vec::new(), 0, false);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            '/' if rest.starts_with("/*") => {
                (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false)
            }
            '\\' if rest.starts_with("\\\n") => (2, false),
            '\\' if rest.starts_with("\\\r\n") => (3, false),
            '"' | '\'' => (quoted_length(rest, first), true),
            _ if is_word_character(first) => {
                let continues =
                    |next| is_word_character(next) || first.is_numeric() && next == '\'';
                (rest.find(|next| !continues(next)).unwrap_or(rest.len()), true)
            }
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        is_in_directive = first == '#' || is_in_directive && first != '\n';
        if is_token {
            tokens.push(Token { text: &rest[..length], start, is_in_directive });
        }
        start += length;
    }
    tokens
}

/// An unclosed quote ends with its line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' => return at,
            _ if character == quote => return at + 1,
            _ => {}
        }
    }
    text.len()
}
