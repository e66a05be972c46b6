//! The declarations of a source that was written for nvcc, and where each of them runs.

use std::collections::HashSet;
use std::ops::Range;

use super::declarations::{Declaration, declarations};
use super::expansion::Expansion;
use crate::compile::tokens::{Token, flat_tokens, tokens};

const DEVICE_WORDS: [&str; 5] =
    ["__global__", "__device__", "__constant__", "__managed__", "__shared__"];

/// The names of `std` that no device has.
const HOST_NAMES: &str = "vector string string_view cout cerr endl map set unordered_map unordered_set \
    chrono thread mutex unique_ptr shared_ptr make_unique make_shared function ostream istream \
    ifstream ofstream stringstream ostringstream runtime_error invalid_argument exception to_string \
    mt19937 random_device list deque queue sort";

/// A declaration, and what its text tells of it.
pub(super) struct Item<'a> {
    pub declaration: Declaration<'a>,
    /// Where the source spells it.
    pub source: Range<usize>,
    pub names: Vec<&'a str>,
    pub is_kernel: bool,
    /// Whether it says `__device__` or the like.
    pub is_for_devices: bool,
    /// Whether it does what only the host can, such as launch a kernel.
    pub needs_the_host: bool,
}

impl Item<'_> {
    pub fn says(&self, word: &str) -> bool {
        self.declaration.find(word).is_some()
    }
}

/// Finds the declarations in an expanded source.
pub(super) struct Outliner<'a> {
    pub expansion: &'a Expansion<'a>,
    /// Each holds some words, and the macros that lead to them.
    kernel_words: HashSet<&'a str>,
    device_words: HashSet<&'a str>,
    host_macros: HashSet<&'a str>,
}

impl<'a> Outliner<'a> {
    pub fn new(expansion: &'a Expansion<'a>) -> Self {
        let bodies = expansion.definitions.iter().map(|(&name, bodies)| {
            (name, bodies.iter().flat_map(|body| words(body)).collect::<HashSet<_>>())
        });
        let bodies: Vec<_> = bodies.collect();
        let leading_to = |mut found: HashSet<&'a str>| loop {
            let count = found.len();
            for (name, words) in &bodies {
                if !words.is_disjoint(&found) {
                    found.insert(name);
                }
            }
            if found.len() == count {
                return found;
            }
        };
        let for_the_host = expansion.definitions.iter().filter(|(_, bodies)| {
            bodies.iter().all(|body| needs_the_host(&tokens(body).collect::<Vec<_>>()))
        });
        Self {
            expansion,
            kernel_words: leading_to(["__global__"].into()),
            device_words: leading_to(DEVICE_WORDS.into()),
            host_macros: for_the_host.map(|(&name, _)| name).collect(),
        }
    }

    /// The declarations at namespace scope.
    pub fn items(&self) -> Vec<Item<'a>> {
        self.items_in(0..self.expansion.text.len())
    }

    /// The member functions of a class, and of the classes in it.
    pub fn methods(&self, class: &Item<'a>) -> Vec<Item<'a>> {
        let (mut methods, mut bodies) = (Vec::new(), Vec::from_iter(self.body(class)));
        while let Some(body) = bodies.pop() {
            for member in self.items_in(body) {
                bodies.extend(self.body(&member));
                let takes_no_room = member.declaration.is_function()
                    || member.says("static") && member.needs_the_host;
                methods.extend(takes_no_room.then_some(member));
            }
        }
        methods
    }

    fn body(&self, class: &Item<'a>) -> Option<Range<usize>> {
        let range = &class.declaration.range;
        let is_class =
            class.declaration.head().iter().any(|it| matches!(*it, "struct" | "class" | "union"));
        class.declaration.find("{").filter(|_| is_class && !class.says("enum"))?;
        let opening =
            tokens(&self.expansion.text[range.clone()]).find(|token| token.text == "{")?;
        Some(range.start + opening.end()..range.end)
    }

    fn items_in(&self, range: Range<usize>) -> Vec<Item<'a>> {
        let text = &self.expansion.text[range.clone()];
        let describe = |mut declaration: Declaration<'a>| {
            if let [access, colon, first, ..] = declaration.outline[..]
                && matches!((access.text, colon.text), ("public" | "protected" | "private", ":"))
            {
                declaration.outline.drain(..2);
                declaration.range.start = first.start;
            }
            let code: Vec<_> = tokens(&text[declaration.range.clone()]).collect();
            let holds =
                |words: &HashSet<_>, code: &[Token]| code.iter().any(|it| words.contains(it.text));
            let names = declaration.names(text);
            declaration.range =
                range.start + declaration.range.start..range.start + declaration.range.end;
            Item {
                source: self.expansion.source_of(&declaration.range),
                names,
                is_kernel: holds(&self.kernel_words, &declaration.outline),
                is_for_devices: holds(&self.device_words, &declaration.outline),
                needs_the_host: needs_the_host(&code) || holds(&self.host_macros, &code),
                declaration,
            }
        };
        declarations(text).into_iter().filter(|it| !it.outline.is_empty()).map(describe).collect()
    }
}

/// The names in `code`, and in its directives.
pub(super) fn words(code: &str) -> impl Iterator<Item = &str> {
    flat_tokens(code).filter(Token::is_name).map(|token| token.text)
}

fn needs_the_host(code: &[Token]) -> bool {
    let is_of_the_runtime = |name: &str| {
        let rest = ["cuda", "cublas"].iter().find_map(|prefix| name.strip_prefix(prefix));
        rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    (0..code.len()).any(|at| {
        match [0, 1, 2, 3].map(|next| code.get(at + next).map_or("", |it| it.text)) {
            ["<", "<", "<", _] => code[at + 2].start == code[at].start + 2,
            ["std", ":", ":", name] => HOST_NAMES.split(' ').any(|it| it == name),
            ["torch" | "at" | "c10", ":", ":", _] | ["throw", ..] => true,
            [name, "(", ..] => is_of_the_runtime(name),
            _ => false,
        }
    })
}

/// The name of each `__global__` function that `source` defines, and its declaration up to its body.
pub(crate) fn kernels(source: &str) -> Vec<(String, String)> {
    let expansion = Expansion::of(source);
    let describe = |item: Item| {
        let text = &expansion.text[item.declaration.range.clone()];
        let body = tokens(text).find(|token| token.text == "{").filter(|_| item.is_kernel)?;
        let path =
            item.declaration.namespaces().map(|name| format!("{name}::")).collect::<String>();
        let head = item.declaration.head();
        let name = head.windows(2).rfind(|two| two[1] == "(")?[0];
        Some((path + name, text[..body.start].split_whitespace().collect::<Vec<_>>().join(" ")))
    };
    Outliner::new(&expansion).items().into_iter().filter_map(describe).collect()
}
