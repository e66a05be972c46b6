//! Keeps what a kernel needs of a file that was written for nvcc, and blanks the rest.
//!
//! Neither compiler here can read `<<<…>>>`, the runtime's calls or the host's headers, and Rust
//! does their work. Needs are followed by name, so too much may stay, but never too little.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::expansion::Expansion;
use super::host_headers;
use super::outline::{Item, Outliner, words};
use crate::compile::tokens::{Token, flat_tokens, function_name, tokens};
use crate::compile::{LeftOut, Program};

/// The namespaces that a device has, beside the source's own.
const NAMESPACES: &str = "std nvcuda cooperative_groups cub cuda thrust ks pycuda";

/// Prunes `program.source[from..]` for the kernels that `entries` name. Every line stays where it
/// was. Gives the position of an entry that is declared and never defined.
pub(super) fn prune(program: &mut Program, from: usize, entries: &[&str]) -> Option<usize> {
    let text = program.source.split_off(from);
    let expansion = Expansion::of(&text);
    let outliner = Outliner::new(&expansion);
    let items = outliner.items();
    let is_host_function = |it: &Item| it.declaration.is_function() && !it.is_for_devices;
    let is_program =
        items.iter().any(|it| is_host_function(it) && (it.needs_the_host || it.names == ["main"]));
    let mut pruner = Pruner {
        text: &text,
        expansion: &expansion,
        is_program,
        is_blank: vec![false; text.len()],
        is_kept: vec![false; items.len()],
        needed: HashSet::new(),
        insertions: Vec::new(),
        left_out: &mut program.left_out,
    };
    pruner.drop_methods(&outliner, &items);
    pruner.follow(&items, entries);
    pruner.drop_the_rest(&items);
    let pruned = pruner.finish(&items);
    program.source += &pruned;

    let lacks_a_body = |entry: &&str| {
        let name = function_name(entry).map_or("", |name| name.text);
        let mut declared =
            items.iter().filter(|it| it.is_kernel && it.names.contains(&name)).peekable();
        declared.peek().is_some()
            && declared.all(|it| expansion.text[it.declaration.range.clone()].ends_with(';'))
    };
    entries.iter().position(lacks_a_body)
}

struct Pruner<'a> {
    text: &'a str,
    expansion: &'a Expansion<'a>,
    /// Whether it has host code. If not, a function needs no `__device__`.
    is_program: bool,
    is_blank: Vec<bool>,
    is_kept: Vec<bool>,
    needed: HashSet<&'a str>,
    insertions: Vec<(usize, String)>,
    left_out: &'a mut LeftOut,
}

impl<'a> Pruner<'a> {
    /// Whether no device can have the declaration, whatever names it.
    fn is_for_the_host(&self, item: &Item) -> bool {
        let head = item.declaration.head();
        let is_type = head.iter().any(|it| matches!(*it, "struct" | "class" | "union" | "enum"));
        let is_alias = ["typedef", "using", "namespace"].iter().any(|word| item.says(word));
        match item.declaration.is_function() {
            _ if item.is_for_devices => false,
            false if is_type && item.says("{") => false,
            _ if item.needs_the_host || item.says("__host__") => true,
            _ if !self.is_program || item.says("constexpr") || is_alias => false,
            true => !is_type && head != ["static_assert", "("],
            false => !is_type && !item.says("const"),
        }
    }

    fn drop_methods(&mut self, outliner: &Outliner<'a>, items: &[Item<'a>]) {
        for method in items.iter().flat_map(|item| outliner.methods(item)) {
            let code = &self.expansion.text[method.declaration.range.clone()];
            // One with no body does no harm, and may be a field, or say how the class is copied.
            let is_needless = code.ends_with('}') || method.needs_the_host;
            let is_whole = self.expansion.origins_of(&method.declaration.range).len() > 2;
            let is_empty =
                code.trim_end_matches('}').trim_end().ends_with('{') && !method.needs_the_host;
            if is_needless
                && is_whole
                && !is_empty
                && !method.says("virtual")
                && self.is_for_the_host(&method)
            {
                self.blank(method.source);
                self.left_out.names.extend(method.names.into_iter().map(String::from));
            }
        }
    }

    /// Keeps the entries, and all that they name.
    fn follow(&mut self, items: &[Item<'a>], entries: &[&'a str]) {
        let is_possible: Vec<_> =
            items.iter().map(|it| !self.is_for_the_host(it) && !instantiates(it)).collect();
        let mut declaring = HashMap::<&str, Vec<usize>>::new();
        for (at, item) in items.iter().enumerate().filter(|(at, _)| is_possible[*at]) {
            item.names.iter().for_each(|name| declaring.entry(name).or_default().push(at));
        }
        // A name that is not found may come from a macro that could not be expanded.
        let is_found =
            |entry: &&str| function_name(entry).is_some_and(|it| declaring.contains_key(it.text));
        let keeps_all = !entries.iter().all(is_found);
        let namespaces = items.iter().flat_map(|it| it.declaration.namespaces()).flat_map(words);
        let namespaces: HashSet<_> = namespaces.chain(NAMESPACES.split(' ')).collect();
        let is_root = |item: &Item| match item.declaration.head()[..] {
            ["using", "namespace", "std", ":", ..] => false,
            ["using", "namespace", name, ..] => {
                !self.is_program || namespaces.contains(name) || declaring.contains_key(name)
            }
            _ if keeps_all => item.is_for_devices || !self.is_program,
            // Rust may reach a variable. A source of device code alone has its mistakes reported.
            _ if item.declaration.is_function() => {
                item.is_for_devices && !item.is_kernel && !self.is_program
            }
            _ => {
                words(&self.text[item.source.clone()])
                    .any(|it| matches!(it, "__device__" | "__constant__" | "__managed__"))
                    && item.is_for_devices
            }
        };
        let mut pending: Vec<_> =
            (0..items.len()).filter(|&at| is_possible[at] && is_root(&items[at])).collect();
        let mut unread: Vec<_> = entries.iter().flat_map(|entry| words(entry)).collect();
        loop {
            while let Some(word) = unread.pop() {
                if self.needed.insert(word) {
                    let bodies = self.expansion.definitions.get(word).into_iter().flatten();
                    unread.extend(bodies.flat_map(|body| words(body)));
                    pending.extend(declaring.get(word).into_iter().flatten());
                }
            }
            if pending.is_empty() {
                // Nothing names an operator or an assertion, so they go with what they speak of.
                let is_at_hand = |word| self.needed.contains(word) || !declaring.contains_key(word);
                let follows = |item: &Item<'a>| {
                    let code = &self.expansion.text[item.declaration.range.clone()];
                    let head = tokens(code).map(|it| it.text).take_while(|&it| it != "{");
                    (item.says("operator") || item.says("static_assert"))
                        && head
                            .filter(|it| !matches!(*it, "operator" | "static_assert"))
                            .all(is_at_hand)
                };
                pending.extend(
                    (0..items.len())
                        .filter(|&at| is_possible[at] && !self.is_kept[at] && follows(&items[at])),
                );
            }
            let Some(at) = pending.pop() else { return };
            if !std::mem::replace(&mut self.is_kept[at], true) {
                unread.extend(self.names_in(&items[at]));
                // What one macro makes can be parted only if its expansion is known.
                if !self.is_exact(&items[at].declaration.range) {
                    let neighbours = [at.wrapping_sub(1), at + 1].into_iter();
                    pending.extend(neighbours.filter(|&other| {
                        items.get(other).is_some_and(|it| overlap(it, &items[at]))
                    }));
                }
            }
        }
    }

    /// The names that a declaration uses, in any branch and with its macros expanded.
    fn names_in(&self, item: &Item) -> Vec<&'a str> {
        let (text, expansion) = (self.text, self.expansion);
        let mut names = Vec::new();
        let origins = expansion.origins_of(&item.declaration.range);
        for origin in origins.iter().filter(|it| !self.is_blank[it.source.start]) {
            let Range { start, end } = item.declaration.range;
            names.extend(words(
                &expansion.text[origin.expanded.start.max(start)..origin.expanded.end.min(end)],
            ));
            names.extend(words(&text[origin.source.clone()]).filter(|_| !origin.is_exact));
        }
        let gaps = origins.windows(2).map(|two| &text[two[0].source.end..two[1].source.start]);
        names.extend(gaps.flat_map(tokens).filter(|it| it.is_name()).map(|it| it.text));
        names
    }

    fn is_exact(&self, range: &Range<usize>) -> bool {
        let origins = self.expansion.origins_of(range);
        origins.first().into_iter().chain(origins.last()).all(|it| it.is_exact)
    }

    fn drop_the_rest(&mut self, items: &[Item<'a>]) {
        let mut is_kept = self.is_kept.clone().into_iter();
        for group in items.chunk_by(overlap) {
            let dropped: Vec<_> =
                group.iter().zip(&mut is_kept).filter(|it| !it.1).map(|it| it.0).collect();
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let origins = self
                .expansion
                .origins_of(&(first.declaration.range.start..last.declaration.range.end));
            let (Some(head), Some(tail), false) =
                (origins.first(), origins.last(), dropped.is_empty())
            else {
                continue;
            };
            // If a macro made more than is dropped, the rest of its expansion takes its place.
            let (mut rest, mut copied) = (String::new(), head.expanded.start);
            for item in &dropped {
                rest += &self.expansion.text[copied..item.declaration.range.start];
                copied = item.declaration.range.end;
                if self.is_for_the_host(item) {
                    self.left_out.names.extend(item.names.iter().copied().map(String::from));
                }
            }
            rest += &self.expansion.text[copied..tail.expanded.end.max(copied)];
            self.blank(first.source.start..last.source.end);
            self.insertions.push((first.source.start, rest.trim().replace('\n', " ")));
        }
    }

    /// Directives stay.
    fn blank(&mut self, range: Range<usize>) {
        for token in tokens(&self.text[range.clone()]).filter(|it| it.directive().is_none()) {
            self.is_blank[range.start + token.start..range.start + token.end()].fill(true);
        }
    }

    /// NVRTC refuses the `__device__` of `[&] __device__ (int i) {…}`, which says nothing in a kernel.
    fn blank_spaces_of_lambdas(&mut self) {
        let code: Vec<_> = flat_tokens(self.text).collect();
        let is_space = |token: &&Token| matches!(token.text, "__device__" | "__host__");
        for at in (0..code.len()).filter(|&at| code[at].text == "]") {
            let spaces = &code[at + 1..][..code[at + 1..].iter().take_while(is_space).count()];
            if code.get(at + 1 + spaces.len()).is_some_and(|it| matches!(it.text, "(" | "{" | "<"))
            {
                spaces.iter().for_each(|space| self.is_blank[space.range()].fill(true));
            }
        }
    }

    fn finish(mut self, items: &[Item]) -> String {
        for token in tokens(self.text) {
            if let Some(include) = token
                .include()
                .filter(|&it| host_headers::is_left_out(it, self.needed.contains("std")))
            {
                self.is_blank[token.range()].fill(true);
                self.left_out.headers.insert(include.name.into());
            }
        }
        self.blank_spaces_of_lambdas();
        let (mut result, mut headers) = (String::new(), BTreeSet::new());
        let kept: Vec<_> =
            items.iter().zip(&self.is_kept).filter(|it| *it.1).map(|it| it.0).collect();
        let floats = linked_floats(&kept, self.text).into_iter();
        self.insertions.extend(floats.map(|item| (item.source.start, "constexpr ".into())));
        self.insertions.sort();
        let mut insertions = self.insertions.iter().peekable();
        for (at, letter) in self.text.char_indices() {
            while let Some((_, text)) = insertions.next_if(|it| it.0 <= at) {
                result += text;
            }
            result.push(if self.is_blank[at] && letter != '\n' { ' ' } else { letter });
        }
        // The toolkit's own headers must not take NVRTC for nvcc.
        let marks: Vec<_> =
            flat_tokens(&result).filter(|it| it.text == "__NVCC__").map(|it| it.range()).collect();
        marks.into_iter().for_each(|range| result.replace_range(range, "KS_NVCC_"));
        if !self.left_out.headers.is_empty() {
            let code: Vec<_> = flat_tokens(&result).map(|token: Token| token.text).collect();
            let used = code.windows(5).filter(|it| {
                it[0] != ":" && it[1..4] == ["std", ":", ":"] && self.needed.contains(it[4])
            });
            headers.extend(used.filter_map(|it| host_headers::declaring(it[4])));
        }
        let is_lacking = |name| {
            self.needed.contains(name)
                && !items.iter().any(|it| it.names.contains(&name))
                && !self.expansion.definitions.contains_key(name)
        };
        let types = host_headers::TYPES
            .iter()
            .filter(|it| is_lacking(it.0))
            .map(|it| format!("{}\n", it.1));
        headers
            .iter()
            .map(|header| format!("#include <{header}>\n"))
            .chain(types)
            .collect::<String>()
            + &result
    }
}

/// Whether two declarations come from one use of a macro.
fn overlap(one: &Item, other: &Item) -> bool {
    one.source.start < other.source.end && other.source.start < one.source.end
}

/// Whether it is an explicit instantiation, which naming the kernel makes needless.
fn instantiates(item: &Item) -> bool {
    item.declaration.outline.windows(2).any(|two| two[0].text == "template" && two[1].is_name())
}

/// The `const float`s that are made of one another. nvcc takes them for constants, and NVRTC does
/// only if they are `constexpr`.
fn linked_floats<'a>(kept: &[&'a Item<'a>], text: &str) -> Vec<&'a Item<'a>> {
    let is_float = |item: &&Item| {
        let head = item.declaration.head();
        matches!(head.strip_prefix(&["static"]).unwrap_or(&head), ["const", "float" | "double", _])
            && !item.says("(")
            && words(&text[item.source.clone()]).any(|word| word == "const")
    };
    let floats: Vec<_> = kept.iter().copied().filter(is_float).collect();
    let uses = |one: &Item, other: &Item| {
        one.source != other.source && other.names.iter().any(|it| one.says(it))
    };
    floats
        .iter()
        .copied()
        .filter(|one| floats.iter().any(|other| uses(one, other) || uses(other, one)))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pruned(source: &str) -> String {
        let mut program = Program { source: source.into(), ..Program::default() };
        prune(&mut program, 0, &["k"]);
        crate::kernel::raw::globals::expose(&mut program.source);
        program.source
    }

    #[test]
    fn only_what_the_kernel_needs_stays() {
        let source = "#include <mutex>\n#include <cublasdx.hpp>
            #define BOTH(name, f) __global__ void name() { f(); } void run_##name() { name<<<1, 1>>>(); }
            enum { FIRST, SECOND }; enum { gone_1 }; typedef int (*Pointer)(int); int gone_2;
            struct Pair { int x; public: void gone_3() { std::cout << x; } __device__ Pair(): x{SECOND} {} };
            __device__ Pair operator+(Pair a, Pair b); struct gone_4 {}; __device__ int operator-(gone_4);
            __device__ int total; __device__ void used() { Pair p; Pointer q; } __device__ void gone_5() {}
            static_assert(sizeof(Pair) == 4); static_assert(sizeof(gone_4) == 1);
            BOTH(k, used)\nBOTH(gone_6, used)";
        let result = pruned(source);
        assert!(
            !result.contains("gone") && !result.contains("mutex") && !result.contains("run_k"),
            "{result}"
        );
        for kept in
            ["cublasdx", "FIRST", "(*Pointer)", "public:", "operator+", "total", "== 4", "void k"]
        {
            assert!(result.contains(kept), "no {kept} in {result}");
        }
    }

    #[test]
    fn mutated_sources_keep_their_lines() {
        crate::compile::fuzzing::sources(|original| {
            let lines =
                |text: &str| text.lines().filter(|it| !it.starts_with("#include <")).count();
            assert!(lines(&pruned(original)) >= lines(original));
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_keeps_its_lines(
            original in r#"(<<<|main|namespace |static |__device__ |struct |\n#define |\n#else|\n#if|k|é|x |[(){}\[\];:#=,"'/*\n])*"#
        ) {
            prop_assert_eq!(pruned(&original).matches('\n').count(), original.matches('\n').count());
        }
    }
}
