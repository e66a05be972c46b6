//! Has the compiler compare Rust's types with those in existing source, and explains a mismatch.

use super::Bound;
use crate::compile::Snippet;
use crate::compile::tokens::Code;
use crate::element::{ElementType, Kind};
use crate::error::{Error, ErrorKind, make_error};
use crate::kernel::definition::{Kernel, Parameter, Role};
use crate::kernel::source::Source;

/// The templates that every check uses. They go before the user's source.
pub(crate) const TEMPLATES: &str = include_str!("signature.cuh");

/// Appends a check of the kernel's parameters against those of the C function `entry`.
/// Gives an expression for that function which no overload makes ambiguous.
pub(crate) fn push_check(source: &mut Source, kernel: Kernel, entry: &Snippet) -> String {
    let pointer = format!("ks_pointer_{}", source.program.snippets.len());
    source.program.push(format_args!("using {pointer} = decltype(ks_signature::ks_pointer_to("));
    source.program.push_snippet(entry);
    source.program.push("));");
    let function = format!("static_cast<{pointer}>({})", entry.text);
    let (parameters, types) = (kernel.definition.parameters, kernel.instance.parameters);
    if matches!(kernel.as_kind(), Some(Bound { is_typed: false, .. })) {
        return function;
    }
    let passed = parameters.iter().zip(types).map(|(parameter, element)| {
        let element = matcher(source, element);
        if parameter.role == Role::Value { element } else { format!("ks_slice<{element}>") }
    });
    let passed = passed.collect::<Vec<_>>().join(", ");
    let real = format!("decltype(ks_parameters_of({pointer}()))");
    source.program.push(format_args!(
        "namespace ks_signature {{ static_assert(ks_check({real}(), ks_list<{passed}>())); }}"
    ));
    function
}

/// Rewrites the compiler's report of a failed [`push_check`]. Other errors stay as they are.
pub(crate) fn explain(kernel: Kernel, error: Error) -> Error {
    let (report, parameters) = (error.to_string(), kernel.definition.parameters);
    if let Some(count) = template_arguments(&report, "wrong_count") {
        return make_error!(
            Argument,
            "{}: the number of parameters is {} in Rust and {count} in CUDA C",
            kernel.name(),
            parameters.len()
        );
    }
    let first = report.lines().find(|line| line.starts_with("error")).unwrap_or_default();
    if let Some(Bound { name, .. }) = kernel.as_kind()
        && ["ks_pointer_to", "to type 'void (*)()'", "a non-__global__"]
            .iter()
            .any(|words| first.contains(words))
    {
        return make_error!(
            Compile,
            "{}: `{}` is not one `__global__` function; give a template all its arguments, and \
             choose among overloads with a name such as `static_cast<void (*)(float*)>(k)`",
            kernel.name(),
            name.text
        );
    }
    let described = wrong_type(&report).and_then(|(index, c_type)| {
        let Parameter { name, role } = parameters.get(index)?;
        let element = kernel.instance.parameters.get(index)?;
        let rust_type = match role {
            Role::Value => element.name.to_owned(),
            Role::WholeMut => format!("&mut [{}]", element.name),
            _ => format!("&[{}]", element.name),
        };
        Some(mismatch(&format!("parameter `{name}`"), &rust_type, element, c_type))
    });
    described.map_or(error, |error| error.during(kernel.name()))
}

/// Appends a check that the variable `name` is made of `element`s, and not `const` if it is written.
pub(crate) fn push_variable_check(
    source: &mut Source,
    name: &str,
    element: &ElementType,
    writes: bool,
) {
    let (rust, c_type) = (matcher(source, element), format!("decltype(::{name})"));
    let mut require = |index: usize, condition: String| {
        source.program.push(format_args!(
            "namespace ks_signature {{ static_assert(ks_require<{index}, {c_type}, {condition}>()); }}"
        ));
    };
    require(0, format!("ks_holds<{c_type}, {rust}>()"));
    if writes {
        require(1, format!("!ks_is_const<{c_type}>"));
    }
}

/// Rewrites the compiler's report of a failed [`push_variable_check`].
pub(crate) fn explain_variable(name: &str, element: &ElementType, error: Error) -> Error {
    match wrong_type(&error.to_string()) {
        Some((1, _)) => make_error!(Argument, "the variable `{name}` is `const`"),
        Some((_, c_type)) => {
            mismatch(&format!("the variable `{name}`"), element.name, element, c_type)
        }
        None => error,
    }
}

/// The type in signature.cuh that stands for `element`. Declares what a struct's needs.
pub(super) fn matcher(source: &mut Source, element: &ElementType) -> String {
    let (c_name, size) = (source.c_name(element), element.size);
    match element.kind {
        Kind::Signed => format!("ks_signed<{size}>"),
        Kind::Unsigned => format!("ks_unsigned<{size}>"),
        Kind::Float if c_name.starts_with("__") => {
            let pair =
                format!("template <> struct ks_lane<{c_name}2> {{ using ks_type = {c_name}; }};");
            if !Code::of([&*source.program.source]).says(&pair) {
                source.program.push(format_args!("namespace ks_signature {{ {pair} }}"));
            }
            format!("ks_exactly<{c_name}>")
        }
        Kind::Complex => format!("ks_complex<{}>", if size == 8 { "float" } else { "double" }),
        Kind::Struct(fields) => {
            let mut arguments = size.to_string();
            for field in fields.iter().filter(|field| !field.name.starts_with('_')) {
                let item = matcher(source, field.element);
                let size = field.element.size * field.lengths.iter().product::<usize>();
                let label = format!("ks_field_{}", source.program.source.lines().count());
                source.program.push(format_args!(
                    "namespace ks_signature {{ KS_FIELD({label}, {}, {}, {size}, {item}) }}",
                    field.name, field.offset
                ));
                arguments += &format!(", {label}");
            }
            format!("ks_struct<{arguments}>")
        }
        _ => format!("ks_exactly<{c_name}>"),
    }
}

fn mismatch(subject: &str, rust_type: &str, element: &ElementType, c_type: &str) -> Error {
    let c_type = c_type.replace(" *", "*").replace(" [", "[");
    let mut message = format!("{subject} is `{rust_type}` in Rust and `{c_type}` in CUDA C");
    if let Kind::Struct(fields) = element.kind {
        let fields = fields.iter().map(|field| {
            let lengths = field.lengths.iter().rev();
            let ty = lengths.fold(field.element.name.to_owned(), |ty, n| format!("[{ty}; {n}]"));
            format!("`{}: {ty}` at {}", field.name, field.offset)
        });
        message += &format!(
            "; the C struct must also be {} bytes, with {}",
            element.size,
            fields.collect::<Vec<_>>().join(", ")
        );
    }
    Error::new(ErrorKind::Argument, message)
}

fn wrong_type(report: &str) -> Option<(usize, &str)> {
    let (index, c_type) = template_arguments(report, "wrong_type")?.split_once(',')?;
    Some((index.parse().ok()?, c_type.trim()))
}

fn template_arguments<'a>(report: &'a str, template: &str) -> Option<&'a str> {
    let rest = report.split_once(&format!("ks_signature::{template}<"))?.1;
    let mut depth = 1;
    let end = rest.find(|mark| {
        depth += i32::from(mark == '<') - i32::from(mark == '>');
        depth == 0
    })?;
    Some(&rest[..end])
}
