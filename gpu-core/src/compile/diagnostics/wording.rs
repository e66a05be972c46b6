//! Puts a compiler's words for the library's own types in the user's terms.

use crate::compile::Program;

const POINTER_ADVICE: &str = "a parameter `&[T]` is an array with any strides, and no pointer. Let the \
    function take it as `template <class Array> … const Array& x`, and index it there; or for a \
    contiguous array, pass `&x[0]`";

/// The text with the library's namespaces and templates as the user writes them.
pub(super) fn plain(text: &str) -> String {
    let text = text.rsplit(Program::OWN_ERROR).next().unwrap_or(text).replace("ks_cpu::", "");
    let whole = |arguments: &str| {
        let element = arguments.rsplit_once(',').map_or(arguments, |(element, _)| element).trim();
        element
            .strip_prefix("const ")
            .map_or_else(|| format!("&mut [{element}]"), |it| format!("&[{it}]"))
    };
    let text = replace_template(&text, "ks::Whole<", whole);
    let text = replace_template(&text, "ks::LateWhole<", whole);
    replace_template(&text, "ks::Window<", |_| "window".into())
        .replace("window::Neighbours", "window")
}

/// What to do about an error whose texts, as the compiler wrote them, are these.
pub(super) fn advice<'a>(mut texts: impl Iterator<Item = &'a str> + Clone) -> Option<&'static str> {
    let names_an_array = texts.clone().any(|text| text.contains("Whole<"));
    (names_an_array && texts.any(|text| text.contains('*'))).then_some(POINTER_ADVICE)
}

/// Replaces each use of the template that `opening` starts with what `spell` makes of its arguments.
fn replace_template(mut text: &str, opening: &str, spell: impl Fn(&str) -> String) -> String {
    let mut replaced = String::new();
    while let Some((before, rest)) = text.split_once(opening) {
        let mut depth = 1;
        let closes = |letter| {
            depth += i32::from(letter == '<') - i32::from(letter == '>');
            depth == 0
        };
        let (arguments, after) = rest.split_once(closes).unwrap_or((rest, ""));
        replaced += before.strip_suffix("const ").unwrap_or(before);
        replaced += &spell(arguments);
        text = after;
    }
    replaced + text
}
