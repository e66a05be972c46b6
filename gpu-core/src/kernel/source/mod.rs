//! The part of a kernel's source that does not depend on its macro: types, generics and preambles.

use crate::compile::{Program, Snippet};
use crate::element::{ElementType, Kind};
use crate::kernel::definition::{Generic, Kernel};

/// A program under construction.
pub(crate) struct Source {
    pub program: Program,
    /// Whether the user's code works with the toolkit's `__half` and `__nv_bfloat16`.
    toolkit_halves: [bool; 2],
}

/// The library's name, the toolkit's name, and the toolkit's header for each 16-bit float.
const HALVES: [[&str; 3]; 2] =
    [["ks::f16", "__half", "cuda_fp16.h"], ["ks::bf16", "__nv_bfloat16", "cuda_bf16.h"]];

impl Source {
    /// Writes all that comes before the kernel's own snippets. `headers` are the library's.
    pub fn new(kernel: Kernel, snippets: &[&Snippet], headers: &[&str]) -> Self {
        let (definition, instance) = (kernel.definition, kernel.instance);
        let included = definition.headers.iter().map(|header| &header.content);
        let declarations = definition.preambles.iter().chain(included);
        let texts: Vec<&str> =
            declarations.clone().chain(snippets.iter().copied()).map(|it| it.text).collect();
        let types = element_types(kernel);
        let mut source = Self::begin(kernel, &texts, &types, headers);

        let structs = types.iter().filter(|element| matches!(element.kind, Kind::Struct(_)));
        let users = |element: &ElementType| {
            declarations.clone().any(|snippet| defines(snippet.text, element.c_name))
        };
        for element in structs.clone().filter(|element| !users(element)) {
            source.define_struct(element);
        }
        for generic in instance.generics {
            let line = match generic {
                Generic::Type(name, element) if users(element) => {
                    format!("typedef struct {} {name};", element.c_name)
                }
                Generic::Type(name, element) => {
                    format!("typedef {} {name};", source.c_name(element))
                }
                Generic::Constant(name, c_type, value) => {
                    format!("constexpr {c_type} {name} = ({c_type}){}ull;", *value as u64)
                }
            };
            source.program.push(line);
        }
        kernel.kind().configure(kernel, &mut source);
        definition.preambles.iter().for_each(|preamble| source.program.push_snippet(preamble));
        structs.for_each(|element| source.assert_layout(element));
        source
    }

    /// Writes the library's own code, as far as the user's `texts` and `types` need it.
    pub fn begin(kernel: Kernel, texts: &[&str], types: &[&ElementType], headers: &[&str]) -> Self {
        let definition = kernel.definition;
        let says = |words: &str| texts.iter().any(|text| text.contains(words));
        let entry = format!(
            "kernelsmith_{}",
            definition.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
        );
        let program = Program {
            name: definition.name.into(),
            entry,
            headers: definition.headers,
            ..Program::default()
        };
        let toolkit_halves = HALVES.map(|[_, name, header]| {
            says(name) || says(header) || name == "__half" && says("<mma.h>")
        });
        let mut source = Self { program, toolkit_halves };

        source.program.push(include_str!("prelude.cuh"));
        for ([_, _, header], _) in HALVES.iter().zip(toolkit_halves).filter(|(_, used)| *used) {
            // Existing source may configure the header with macros before it includes it.
            if !(kernel.kind().is_existing_source() && says(header)) {
                source.program.push(format_args!("#include <{header}>"));
            }
        }
        if HALVES.iter().any(|[name, ..]| {
            says(name) || types.iter().any(|element| source.c_name(element) == *name)
        }) {
            source.program.push(include_str!("half.cuh"));
        }
        let complex = types.iter().any(|element| element.kind == Kind::Complex);
        let other_complex = says("std::complex")
            || says("thrust::complex")
            || says("thrust/complex.h")
            || texts.iter().any(|text| defines(text, "complex"));
        let headers_of_complex = ["thrust/complex.h", "cupy/complex.cuh", "pycuda-complex.hpp"];
        let asked = says("ks::complex") || headers_of_complex.into_iter().any(says);
        if complex || asked || (says("complex<") && !other_complex) {
            source.program.push(include_str!("complex.cuh"));
            if !other_complex {
                source.program.push("using ks::complex;");
            }
        }
        if says("ks::Random") {
            source.program.push(include_str!("random.cuh"));
        }
        headers.iter().for_each(|header| source.program.push(header));
        source
    }

    /// The name of a type in this program.
    pub fn c_name(&self, element: &ElementType) -> &'static str {
        let toolkit = HALVES
            .iter()
            .zip(self.toolkit_halves)
            .find(|([ours, ..], used)| *used && *ours == element.c_name);
        toolkit.map_or(element.c_name, |([_, theirs, _], _)| theirs)
    }

    pub fn define_struct(&mut self, element: &ElementType) {
        let Kind::Struct(fields) = element.kind else { return };
        self.program.push(format_args!("struct alignas({}) {} {{", element.align, element.c_name));
        for field in fields {
            let lengths: String =
                field.lengths.iter().map(|length| format!("[{length}]")).collect();
            let line = format!("    {} {}{lengths};", self.c_name(field.element), field.name);
            self.program.push(line);
        }
        self.program.push("};");
    }

    fn assert_layout(&mut self, element: &ElementType) {
        let ElementType { kind: Kind::Struct(fields), c_name: name, size, align, .. } = element
        else {
            return;
        };
        self.program.push(format_args!(
            "static_assert(sizeof({name}) == {size} && alignof({name}) == {align}, \
             \"Rust's `{name}` has size {size} and alignment {align}, and the C struct differs\");"
        ));
        for field in *fields {
            let (member, offset) = (field.name, field.offset);
            let size = field.element.size * field.lengths.iter().product::<usize>();
            self.program.push(format_args!(
                "static_assert(KS_OFFSET({name}, {member}) == {offset} && sizeof((({name}*)0)->{member}) == {size}, \
                 \"Rust's `{name}::{member}` has offset {offset} and size {size}, and the C field differs\");"
            ));
        }
    }
}

/// Every type that a kernel uses, once each, and a struct after the types of its fields.
pub(crate) fn element_types(kernel: Kernel) -> Vec<&'static ElementType> {
    fn visit(element: &'static ElementType, found: &mut Vec<&'static ElementType>) {
        if let Kind::Struct(fields) = element.kind {
            fields.iter().for_each(|field| visit(field.element, found));
        }
        if !found.contains(&element) {
            found.push(element);
        }
    }
    let instance = kernel.instance;
    let generics = instance.generics.iter().filter_map(|generic| match generic {
        Generic::Type(_, element) => Some(*element),
        Generic::Constant(..) => None,
    });
    let mut found = Vec::new();
    let all = generics
        .chain(instance.parameters.iter().copied())
        .chain(instance.state)
        .chain(instance.result);
    all.for_each(|element| visit(element, &mut found));
    found
}

/// The text before and after each use of the identifier `name`.
fn uses<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let around = text.match_indices(name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    around.filter(move |(before, after)| !before.ends_with(in_name) && !after.starts_with(in_name))
}

/// Whether `text` holds the identifier `name`.
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    uses(text, name).next().is_some()
}

/// Whether `text` holds `struct name {` or `} name;`.
pub(crate) fn defines(text: &str, name: &str) -> bool {
    uses(text, name).any(|(before, after)| {
        let statement = before.rsplit([';', '{', '}']).next().unwrap_or(before);
        let opens = after.trim_start().starts_with('{')
            && (mentions(statement, "struct") || mentions(statement, "class"));
        opens || (before.trim_end().ends_with('}') && after.trim_start().starts_with(';'))
    })
}
