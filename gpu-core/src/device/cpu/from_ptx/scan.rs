//! PTX's tokens, and its operands, which may be constant expressions.

use super::syntax::Operand;

/// Brackets that nest deeper are refused, so that reading them cannot overflow the stack.
const MOST_DEPTH: usize = 32;

/// A position in PTX. A token is a word, a word after a dot, a number, a string or a mark.
#[derive(Clone)]
pub(super) struct Scanner<'a> {
    pub rest: &'a str,
    pub token: &'a str,
    depth: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanner = Self { rest: text, token: "", depth: 0 };
        scanner.next();
        scanner
    }

    /// Gives the current token, which is empty at the end, and moves on.
    pub fn next(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => break,
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
        }
        let (token, rest) = self.rest.split_at(length(self.rest));
        self.rest = rest;
        std::mem::replace(&mut self.token, token)
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.token == token && !self.next().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Option<()> {
        self.take(token).then_some(())
    }

    /// A word after a dot, without the dot.
    pub fn modifier(&mut self) -> Option<&'a str> {
        self.token.starts_with('.').then(|| &self.next()[1..])
    }

    pub fn name(&mut self) -> Option<&'a str> {
        self.token
            .starts_with(|it: char| it.is_ascii_alphabetic() || "_$%".contains(it))
            .then(|| self.next())
    }

    pub fn integer(&mut self) -> Option<u64> {
        let digits = self.token.trim_end_matches(['U', 'u']);
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
            [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
            [b'0', _, ..] => (digits, 8),
            _ => (digits, 10),
        };
        let value = u64::from_str_radix(digits, radix).ok()?;
        self.next();
        Some(value)
    }

    /// Moves past the next `token`.
    pub fn skip_through(&mut self, token: &str) {
        while !["", token].contains(&self.next()) {}
    }

    /// Operands with commas between them, through `end`. In a call, parentheses hold a list.
    pub fn operands(&mut self, end: &str, is_call: bool) -> Option<Vec<Operand<'a>>> {
        let mut operands = Vec::new();
        while !self.take(end) {
            if !operands.is_empty() {
                self.expect(",")?;
            }
            operands.push(self.nested(|scanner| scanner.operand(is_call))?);
        }
        Some(operands)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < MOST_DEPTH).then(|| read(self)).flatten();
        self.depth -= 1;
        result
    }

    fn operand(&mut self, is_call: bool) -> Option<Operand<'a>> {
        let first = if self.take("[") {
            Operand::Address(self.operands("]", false)?)
        } else if self.take("{") {
            Operand::List(self.operands("}", false)?)
        } else if is_call && self.take("(") {
            Operand::List(self.operands(")", false)?)
        } else if self.take("!") {
            Operand::Not(Box::new(self.nested(|scanner| scanner.operand(false))?))
        } else if let Some(mut name) = self.name() {
            if name == "generic" && self.take("(") {
                name = self.name()?;
                self.expect(")")?;
            }
            let part = self.modifier().unwrap_or_default();
            let has_offset = self.take("+") || self.token == "-";
            Operand::Name(name, part, if has_offset { self.constant(0)? } else { 0 })
        } else if let Some(real) = self.real() {
            real
        } else {
            let value = self.constant(0)?;
            match self.take("(") {
                true => Operand::Masked(value, Box::new(self.operands(")", false)?.pop()?)),
                false => Operand::Integer(value),
            }
        };
        if self.take("|") {
            return Some(Operand::Both(
                Box::new(first),
                Box::new(self.nested(|it| it.operand(false))?),
            ));
        }
        Some(first)
    }

    fn real(&mut self) -> Option<Operand<'a>> {
        let mut ahead = self.clone();
        let (is_negative, text) = (ahead.take("-"), ahead.next());
        let sign = if is_negative { -1.0 } else { 1.0 };
        let real = match text.as_bytes() {
            [b'0', b'f' | b'F', ..] => Operand::Single(
                u32::from_str_radix(&text[2..], 16).ok()? ^ u32::from(is_negative) << 31,
            ),
            [b'0', b'd' | b'D', ..] => Operand::Double(f64::from_bits(
                u64::from_str_radix(&text[2..], 16).ok()? ^ u64::from(is_negative) << 63,
            )),
            [b'0'..=b'9', ..] if text.contains(['.', 'e', 'E']) => {
                Operand::Double(sign * text.parse::<f64>().ok()?)
            }
            _ => return None,
        };
        *self = ahead;
        Some(real)
    }

    /// An integer expression whose operators bind at least as tightly as `level`.
    fn constant(&mut self, level: usize) -> Option<u64> {
        const LEVELS: [&[&str]; 6] =
            [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/"]];
        let Some(operators) = LEVELS.get(level) else {
            return self.nested(|it| match it.token {
                "-" => it.expect("-").and_then(|()| it.constant(level)).map(u64::wrapping_neg),
                "~" => it.expect("~").and_then(|()| it.constant(level)).map(|value| !value),
                "(" => it.expect("(").and_then(|()| it.constant(0)).filter(|_| it.take(")")),
                _ => it.integer(),
            });
        };
        let mut value = self.constant(level + 1)?;
        while operators.contains(&self.token) {
            let (operator, other) = (self.next(), self.constant(level + 1)?);
            value = match operator {
                "|" => value | other,
                "^" => value ^ other,
                "&" => value & other,
                "<<" => value.wrapping_shl(other as u32),
                ">>" => (value as i64).wrapping_shr(other as u32) as u64,
                "+" => value.wrapping_add(other),
                "-" => value.wrapping_sub(other),
                "*" => value.wrapping_mul(other),
                _ => (value as i64).checked_div(other as i64)? as u64,
            };
        }
        Some(value)
    }
}

/// The length of the token that `text` starts with.
fn length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_letter = |at: usize| bytes[at].is_ascii_alphanumeric() || b"_$".contains(&bytes[at]);
    let run = |belongs: &dyn Fn(usize) -> bool| {
        (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len())
    };
    match bytes {
        [b'"', ..] => text[1..].find('"').map_or(text.len(), |end| end + 2),
        [b'<', b'<', ..] | [b'>', b'>', ..] => 2,
        [b'.', ..] => run(&|at| is_letter(at) || bytes[at] == b':'),
        [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..] => run(&is_letter),
        [b'0'..=b'9', ..] => run(&|at| {
            is_letter(at)
                || bytes[at] == b'.'
                || b"+-".contains(&bytes[at]) && bytes[at - 1] | 32 == b'e'
        }),
        [first, ..] if *first == b'%' || is_letter(0) => run(&is_letter),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}
