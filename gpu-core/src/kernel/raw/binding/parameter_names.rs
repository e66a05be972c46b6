//! Reads the names of a function's parameters from its source, for messages.

use super::declarations::declarations;
use super::expansion::Expansion;
use crate::compile::tokens::{Token, function_name, tokens};

const TYPE_WORDS: &str = "const volatile __restrict__ __restrict __grid_constant__ struct enum \
    typename signed unsigned bool char short int long float double";

/// A name for each of the `count` parameters of the function that `entry` denotes. One that has
/// none, or several, is known by its number, as `#2`.
pub(crate) fn read(source: &str, entry: &str, count: usize) -> Vec<String> {
    let (text, name) = (&Expansion::of(source).text, function_name(entry).map(|name| name.text));
    let found = declarations(text);
    let definitions = found.iter().filter(|it| text[it.range.clone()].ends_with('}'));
    let lists = definitions.filter(|it| it.find("void").is_some()).filter_map(|definition| {
        let mut after = definition.outline.iter().skip_while(|token| Some(token.text) != name);
        let opening = after.find(|token| token.text == "(")?;
        Some(names(&text[opening.end()..definition.range.end]))
    });
    let lists: Vec<_> = lists.filter(|list| list.len() == count).collect();
    let agreed = |at: usize| {
        let first = lists.first()?[at];
        first.filter(|_| lists.iter().all(|list| list[at] == first))
    };
    (0..count).map(|at| agreed(at).map_or_else(|| format!("#{}", at + 1), String::from)).collect()
}

/// The name of each parameter in `text`, which starts just inside their parenthesis.
fn names(text: &str) -> Vec<Option<&str>> {
    let (mut parameters, mut outline) = (Vec::new(), Vec::<Token>::new());
    let (mut depth, mut angles) = (0, 0);
    for token in tokens(text) {
        match token.text {
            _ if token.directive().is_some() => {}
            "," | ")" if depth == 0 && (angles <= 0 || token.text == ")") => {
                parameters.push(name(&std::mem::take(&mut outline)));
                angles = 0;
                if token.text == ")" {
                    break;
                }
            }
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "<" if depth == 0 => angles += 1,
            ">" if depth == 0 => angles -= 1,
            // The name of a pointer to an array is in parentheses, after its star.
            _ if angles == 0 && (depth == 0 || is_after_star(text, &token)) => outline.push(token),
            _ => {}
        }
    }
    parameters
}

fn is_after_star(text: &str, token: &Token) -> bool {
    let before = text[..token.start].trim_end().strip_suffix('*');
    before.is_some_and(|before| before.trim_end().ends_with('('))
}

fn name<'a>(outline: &[Token<'a>]) -> Option<&'a str> {
    let declarator = outline.split(|token| token.text == "=").next()?;
    let [kind @ .., last] = declarator else { return None };
    let is_type_word = TYPE_WORDS.split(' ').any(|word| word == last.text);
    let follows_type = kind.last().is_some_and(|before| before.text != ":")
        && kind.iter().any(|word| !matches!(word.text, "const" | "struct" | "enum"));
    (last.is_name() && follows_type && !is_type_word).then_some(last.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(source: &str, entry: &str, count: usize) -> String {
        read(source, entry, count).join(" ")
    }

    #[test]
    fn every_form_of_parameter_is_named() {
        let source = "namespace a { template <class T> __global__ void k(T* early);
            template <class T> __global__ void __launch_bounds__(64) k(const T* __restrict__ x,
                Pair<T, 2> pair, float (*rows)[N * M], int table[N], unsigned int, const T, b::C,
                T* const, int step = f(1, 2)) {} }";
        assert_eq!(names_in(source, "a::k<b::C>", 9), "x pair rows table #5 #6 #7 #8 step");
        assert_eq!(names_in(source, "a::k<int>", 1), "#1");
    }

    #[test]
    fn overloads_keep_only_the_names_that_they_share() {
        let source = "__global__ void k(int* x, int a) {} __global__ void k(float* x, int b) {}";
        assert_eq!(names_in(source, "static_cast<void (*)(int*, int)>(k)", 2), "x #2");
    }

    #[test]
    fn mutated_sources_give_a_name_for_each_parameter() {
        crate::compile::fuzzing::sources(|text| {
            let source = format!("void k({text}) {{}}");
            assert_eq!(read(&source, "k", 2).len(), 2);
        });
    }
}
