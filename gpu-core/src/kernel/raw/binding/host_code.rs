//! Takes the host's half out of a file that was written for nvcc.
//!
//! Neither compiler here can read `<<<…>>>` or the runtime's calls, and Rust does their work.

use std::collections::HashSet;
use std::ops::Range;

use super::declarations::{Declaration, declarations};
use crate::compile::tokens::{Token, flat_tokens, tokens};

const DEVICE_WORDS: [&str; 5] =
    ["__global__", "__device__", "__constant__", "__managed__", "__shared__"];

/// The beginnings of the names of headers that only host code can use.
const HOST_HEADERS: &str = "algorithm> chrono> exception> fstream> functional> iomanip> iostream> \
    iterator> map> memory> numeric> random> set> sstream> stdexcept> string> thread> unordered_ \
    vector> getopt.h> omp.h> unistd.h> sys/ cublas. cublas_ cublasLt cufft. cufftXt cusparse cudnn \
    cuda_profiler_api.h> curand.h> helper_cuda helper_functions thrust/device_ thrust/host_vector \
    thrust/copy thrust/count thrust/execution_policy thrust/extrema thrust/fill thrust/reduce \
    thrust/scan thrust/sequence thrust/sort thrust/transform torch/ ATen/ c10/";

/// Blanks the host's headers in `source[from..]`, and if it launches kernels or has a `main`, all in
/// it that no device code and none of `entries` needs. Every line stays where it was.
pub(crate) fn remove(source: &mut String, from: usize, entries: &[&str]) {
    let text = &source[from..];
    let all = declarations(text);
    let code: Vec<_> = tokens(text).collect();
    let launches = code.windows(3).any(|three| {
        three.iter().all(|token| token.text == "<") && three[2].start == three[0].start + 2
    });
    let is_program = launches || all.iter().any(|it| it.is_function() && it.find("main").is_some());
    let mut blanks: Vec<Range<usize>> = Vec::new();
    for declaration in if is_program { unneeded(text, &all, entries) } else { Vec::new() } {
        let code = tokens(&text[declaration.range.clone()]).filter(|it| it.directive().is_none());
        let start = declaration.range.start;
        blanks.extend(code.map(|token| start + token.start..start + token.end()));
    }
    blanks.extend(tokens(text).filter(includes_host_header).map(|it| it.start..it.end()));

    let is_blank = blanks.into_iter().fold(vec![false; text.len()], |mut is_blank, range| {
        is_blank[range].fill(true);
        is_blank
    });
    let kept = |(at, letter)| if is_blank[at] && letter != '\n' { ' ' } else { letter };
    let text: String = text.char_indices().map(kept).collect();
    source.replace_range(from.., &text);
}

fn includes_host_header(token: &Token) -> bool {
    let Some(("include", operand)) = token.directive() else { return false };
    let name = operand.trim_start_matches(['<', '"']);
    HOST_HEADERS.split(' ').any(|start| name.starts_with(start))
}

fn unneeded<'a>(
    text: &'a str,
    all: &'a [Declaration],
    entries: &[&'a str],
) -> Vec<&'a Declaration<'a>> {
    let macros: Vec<(&str, &str)> = tokens(text)
        .filter_map(|token| token.directive().filter(|(keyword, _)| *keyword == "define"))
        .filter_map(|(_, definition)| Some((words(definition).next()?, definition)))
        .collect();
    let mut device_words = HashSet::from(DEVICE_WORDS);
    for (name, definition) in &macros {
        if words(definition).any(|word| device_words.contains(word)) {
            device_words.insert(name);
        }
    }

    let body = |declaration: &Declaration| &text[declaration.range.clone()];
    let is_root = |declaration: &&Declaration| {
        words(body(declaration)).any(|word| device_words.contains(word))
            || ["enum", "namespace"].iter().any(|word| declaration.find(word).is_some())
    };
    let (roots, mut others): (Vec<_>, Vec<_>) = all.iter().partition(is_root);
    let mut unread: Vec<&str> =
        roots.into_iter().map(body).chain(entries.iter().copied()).collect();
    let mut needed = HashSet::new();
    while let Some(code) = unread.pop() {
        for word in words(code).filter(|word| needed.insert(*word)) {
            unread.extend(macros.iter().filter(|(name, _)| *name == word).map(|(_, body)| body));
            unread.extend(others.extract_if(.., |it| declares(it, word)).map(body));
        }
    }
    others
}

/// The names in `code`, and in its directives.
fn words(code: &str) -> impl Iterator<Item = &str> {
    flat_tokens(code).filter(Token::is_name).map(|token| token.text)
}

/// Whether device code could mean this declaration by `name`.
fn declares(declaration: &Declaration, name: &str) -> bool {
    let outline = &declaration.outline;
    let has = |word| declaration.find(word).is_some();
    if declaration.find(name).is_none() {
        return false;
    }
    if declaration.is_function() {
        return has("constexpr")
            && outline.windows(2).any(|two| two[0].text == name && two[1].text == "(");
    }
    let is_tag = outline.windows(3).any(|three| {
        matches!(three[0].text, "struct" | "class" | "union")
            && three[1].text == name
            && matches!(three[2].text, "{" | ":" | "<" | "final")
    });
    is_tag || declaration.variable_names().any(|declared| declared == name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn device_code_alone_loses_only_the_hosts_headers() {
        let code = "#include <cublasdx.hpp>\nint helper() { return 1; } // k<<<1, 1>>>();";
        let mut source = format!("#include <algorithm>\n#include <cublas_v2.h>\n{code}");
        remove(&mut source, 0, &[]);
        assert_eq!(source.trim_start(), code);
    }

    #[test]
    fn mutated_sources_keep_their_lines() {
        crate::compile::fuzzing::sources(|original| {
            let mut source = original.to_owned();
            remove(&mut source, 0, &["k"]);
            crate::kernel::raw::globals::expose(&mut source);
            assert_eq!(source.matches('\n').count(), original.matches('\n').count());
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_keeps_its_lines(
            original in r#"(<<<|main|namespace |static |__device__ |struct |#define |é|x |[(){}\[\];=,"'/*\n])*"#
        ) {
            let mut source = original.clone();
            remove(&mut source, 0, &["x"]);
            crate::kernel::raw::globals::expose(&mut source);
            prop_assert_eq!(source.matches('\n').count(), original.matches('\n').count());
        }
    }
}
