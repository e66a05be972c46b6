//! The part of a kernel's source that does not depend on its macro: types, generics and preambles.

mod overloads;
mod shadowing;

use crate::compile::tokens::{Code, flat_tokens};
use crate::compile::{Program, Snippet};
use crate::element::{ElementType, Kind};
use crate::kernel::definition::{Generic, Kernel, Role};
use overloads::Calls;
use shadowing::Surroundings;

/// A program under construction.
pub(crate) struct Source {
    pub program: Program,
    /// Whether the user's code works with the toolkit's `__half` and `__nv_bfloat16`.
    toolkit_halves: [bool; 2],
    /// Whether it has the library's own.
    has_halves: bool,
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
        let texts = declarations.clone().chain(snippets.iter().copied()).map(|it| it.text);
        let code = Code::of(texts.clone());
        let types = element_types(kernel);
        let mut source = Self::begin(kernel, &code, &types, headers);
        source.add_overloads(texts.clone());
        source.refuse_shadowing(kernel, snippets, texts.clone());
        source.program.checks_indices =
            !kernel.is_raw() && texts.into_iter().any(|text| indexes_an_array(kernel, text));

        let structs = types.iter().filter(|element| matches!(element.kind, Kind::Struct(_)));
        let declared = Code::of(declarations.map(|it| it.text));
        let users = |element: &ElementType| declared.defines_struct(element.c_name);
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

    /// Writes the library's own code, as far as the user's `code` and `types` need it.
    pub fn begin(kernel: Kernel, code: &Code, types: &[&ElementType], headers: &[&str]) -> Self {
        let definition = kernel.definition;
        let entry = format!(
            "kernelsmith_{}",
            definition.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
        );
        let program = Program {
            name: definition.name.into(),
            entry,
            headers: definition.headers,
            is_for_nvcc: kernel.kind().is_existing_source(),
            ..Program::default()
        };
        let toolkit_halves = HALVES.map(|[_, name, header]| {
            // `__half2` and `__half2float` count too.
            code.names().any(|word| word.contains(name))
                || code.includes(header)
                || name == "__half" && code.includes("mma.h")
        });
        let mut source = Self { program, toolkit_halves, has_halves: false };

        source.program.push(include_str!("prelude.cuh"));
        source.add_what_nvcc_has(code);
        for ([_, _, header], _) in HALVES.iter().zip(toolkit_halves).filter(|(_, used)| *used) {
            // Existing source may configure the header with macros before it includes it.
            if !(kernel.kind().is_existing_source() && code.includes(header)) {
                source.program.push(format_args!("#include <{header}>"));
            }
        }
        source.has_halves = HALVES.iter().any(|[name, ..]| {
            code.says(name) || types.iter().any(|element| source.c_name(element) == *name)
        });
        if source.has_halves {
            source.program.push(include_str!("half.cuh"));
        }
        let complex = types.iter().any(|element| element.kind == Kind::Complex);
        let other_complex = code.says("std::complex")
            || code.says("thrust::complex")
            || code.includes("thrust/complex.h")
            || code.defines_struct("complex");
        let headers_of_complex = ["thrust/complex.h", "cupy/complex.cuh", "pycuda-complex.hpp"];
        let asked = code.says("ks::complex")
            || headers_of_complex.into_iter().any(|header| code.includes(header));
        if complex || asked || (code.says("complex<") && !other_complex) {
            source.program.push(include_str!("../../compile/complex_maths.cuh"));
            source.program.push(include_str!("complex.cuh"));
            if !other_complex {
                source.program.push("using ks::complex;");
            }
        }
        if code.says("ks::Random") {
            source.program.push(include_str!("random.cuh"));
        }
        let is_collective = |name: &str| {
            ["warp_", "block_"].iter().any(|scope| name.starts_with(scope))
                && code.says(&format!("ks::{name}"))
        };
        if kernel.is_raw() && code.names().any(is_collective) {
            source.program.push(include_str!("words.cuh"));
            source.program.push(include_str!("collectives.cuh"));
        }
        headers.iter().for_each(|header| source.program.push(header));
        source
    }

    fn add_what_nvcc_has(&mut self, code: &Code) {
        let lacks = |name| {
            code.uses(name) && !code.says(&format!("void {name}")) && !code.declares_type(name)
        };
        if ["CUDA_VERSION", "CUDART_VERSION", "__NVCC__", "__extension__"]
            .iter()
            .any(|name| code.uses(name))
        {
            self.program.push(include_str!("nvcc.cuh"));
        }
        if ["cudaGridDependencySynchronize", "cudaTriggerProgrammaticLaunchCompletion"]
            .into_iter()
            .any(lacks)
        {
            self.program.push(include_str!("dependencies.cuh"));
        }
        for (name, c_type) in
            [("ulong", "unsigned long"), ("ssize_t", "long")].into_iter().filter(|it| lacks(it.0))
        {
            self.program.push(format_args!("typedef {c_type} {name};"));
        }
    }

    /// Writes the overloads of built-ins that the user's `texts` may need.
    pub fn add_overloads<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        let calls = Calls::of(texts);
        let halves = self.has_halves.then_some(include_str!("half_overloads.cuh"));
        let headers = halves.into_iter().chain([include_str!("overloads.cuh")]);
        headers.filter_map(|header| calls.select(header)).for_each(|it| self.program.push(it));
    }

    /// Has the compiler report a variable that is read in place of the one that it hides.
    fn refuse_shadowing<'a>(
        &mut self,
        kernel: Kernel,
        snippets: &[&Snippet],
        texts: impl Iterator<Item = &'a str>,
    ) {
        let given = kernel.definition.parameters.iter().map(|it| it.name).chain(["i", "n"]);
        let types = kernel.instance.generics.iter().filter_map(|generic| match generic {
            Generic::Type(name, _) => Some(*name),
            Generic::Constant(..) => None,
        });
        let surroundings = Surroundings::new(given.collect(), types.collect(), texts);
        for snippet in snippets {
            let Some(read) = surroundings.first_mistake(snippet.text) else { continue };
            let message = format!(
                "this `{}` is the new variable, which has no value yet; to read the one that it \
                 hides, give the new one another name",
                read.text
            );
            self.program.push_error(snippet, read.start, &message);
        }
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

/// Whether `text` may index or declare a C array. Whole-array parameters check their own indices.
fn indexes_an_array(kernel: Kernel, text: &str) -> bool {
    let is_whole = |name: &str| {
        let mut parameters = kernel.definition.parameters.iter();
        parameters.any(|it| it.name == name && matches!(it.role, Role::Whole | Role::WholeMut))
    };
    let tokens: Vec<_> = flat_tokens(text).collect();
    tokens.windows(2).enumerate().any(|(at, pair)| {
        let is_qualified = tokens[..at].last().is_some_and(|it| it.is_name() || it.text == ".");
        pair[0].is_name() && pair[1].text == "[" && (is_qualified || !is_whole(pair[0].text))
    })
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
