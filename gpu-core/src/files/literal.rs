//! Reads the Python literals of which a `.npy` header is made.

/// Bounds the recursion.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Text(String),
    Count(u64),
    Flag(bool),
    /// A tuple or a list.
    Items(Vec<Literal>),
    /// A dictionary's keys and values, in turn.
    Entries(Vec<Literal>),
}

impl Literal {
    /// The one literal that `text` holds.
    pub fn parse(mut text: &str) -> Option<Self> {
        Self::take(&mut text, 0).filter(|_| text.trim().is_empty())
    }

    /// A dictionary's value for `key`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Entries(entries) = self else { return None };
        let has_key = |entry: &&[Self]| matches!(&entry[0], Self::Text(own) if own == key);
        entries.chunks_exact(2).find(has_key).map(|entry| &entry[1])
    }

    /// The numbers of a tuple.
    pub fn shape(&self) -> Option<Vec<usize>> {
        let Self::Items(items) = self else { return None };
        let extent = |item: &Self| match *item {
            Self::Count(count) => count.try_into().ok(),
            _ => None,
        };
        items.iter().map(extent).collect()
    }

    fn take(rest: &mut &str, depth: usize) -> Option<Self> {
        *rest = rest.trim_start();
        match rest.chars().next().filter(|_| depth < MAX_DEPTH)? {
            '(' => Self::take_items(rest, depth, ")", [",", ","]).map(Self::Items),
            '[' => Self::take_items(rest, depth, "]", [",", ","]).map(Self::Items),
            '{' => Self::take_items(rest, depth, "}", [":", ","]).map(Self::Entries),
            quote @ ('\'' | '"') => {
                let text;
                (text, *rest) = rest[1..].split_once(quote)?;
                Some(Self::Text(text.to_owned()))
            }
            _ => {
                let word;
                (word, *rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric())?);
                match word {
                    "True" | "False" => Some(Self::Flag(word == "True")),
                    // Python 2 ends a long integer with `L`.
                    _ => word.strip_suffix('L').unwrap_or(word).parse().ok().map(Self::Count),
                }
            }
        }
    }

    /// Reads from an opening bracket to `close`. The items are followed by `marks` in turn.
    fn take_items(
        rest: &mut &str,
        depth: usize,
        close: &str,
        marks: [&str; 2],
    ) -> Option<Vec<Self>> {
        let skip = |rest: &mut &str, mark: &str| {
            rest.trim_start().strip_prefix(mark).map(|after| *rest = after).is_some()
        };
        *rest = &rest[1..];
        let mut items = Vec::new();
        while !skip(rest, close) {
            items.push(Self::take(rest, depth + 1)?);
            if !skip(rest, marks[(items.len() - 1) % 2]) && !rest.trim_start().starts_with(close) {
                return None;
            }
        }
        Some(items)
    }
}
