//! The attributes of parameters and results.

use syn::{Attribute, Error, Expr, Ident, Path, Result, Type};

use super::Mistakes;
use crate::kernel::{Macro, Window};
use crate::syntax::{Binding, Function, Returns, bare};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Parameter,
    Result,
}

/// An attribute, and where it belongs.
struct Known {
    name: &'static str,
    called: Macro,
    side: Side,
    /// The same place, in words.
    place: &'static str,
}

const KNOWN: &[Known] = &[
    Known {
        name: "window",
        called: Macro::Elementwise,
        side: Side::Parameter,
        place: "a parameter of an `elementwise!` kernel",
    },
    Known {
        name: "per_row",
        called: Macro::Rowwise,
        side: Side::Result,
        place: "a result of a `rowwise!` kernel",
    },
];

const EDGES: [&str; 4] = ["Clamp", "Wrap", "Mirror", "Border"];
const MOST_WINDOW_AXES: usize = 3;

/// Refuses the attributes that are unknown, misplaced or repeated. Their users read the others.
pub(super) fn check_attributes(called: Macro, function: &Function, mistakes: &mut Mistakes) {
    let results = results(function);
    let parameters = function.parameters.iter().map(|binding| (Side::Parameter, binding));
    for (side, binding) in parameters.chain(results.iter().map(|binding| (Side::Result, binding))) {
        for (at, attribute) in binding.attributes.iter().enumerate() {
            mistakes.keep(check(called, side, attribute, &binding.attributes[..at]));
        }
    }
}

fn check(called: Macro, side: Side, attribute: &Attribute, earlier: &[Attribute]) -> Result<()> {
    let message = match KNOWN.iter().find(|known| attribute.path().is_ident(known.name)) {
        None if attribute.path().is_ident("doc") => {
            "Rust documents no single parameter; move this to the kernel's own comment".into()
        }
        None => "a kernel's parameters and results take no such attribute".into(),
        Some(known) if known.called != called || known.side != side => {
            format!("`#[{}]` belongs on {}", known.name, known.place)
        }
        Some(Known { name, .. }) if earlier.iter().any(|it| it.path().is_ident(name)) => {
            format!("`#[{name}]` is given twice")
        }
        Some(_) => return Ok(()),
    };
    Err(Error::new_spanned(attribute.path(), message))
}

fn results(function: &Function) -> &[Binding] {
    match &function.returns {
        Returns::Named(_, results) => results,
        _ => &[],
    }
}

fn attribute<'a>(binding: &'a Binding, name: &str) -> Option<&'a Attribute> {
    binding.attributes.iter().find(|attribute| attribute.path().is_ident(name))
}

/// A bit for each parameter and output, set for those that are `#[per_row]`.
pub(super) fn per_row(function: &Function) -> Result<u32> {
    let mut set = 0;
    for (result, position) in results(function).iter().zip(function.parameters.len() as u32..) {
        if let Some(attribute) = attribute(result, "per_row") {
            attribute.meta.require_path_only()?;
            // Too many parameters are a mistake of their own.
            set |= 1u32.checked_shl(position).unwrap_or(0);
        }
    }
    Ok(set)
}

pub(super) fn windows(function: &Function) -> Result<Vec<Window>> {
    let given = function.parameters.iter().enumerate();
    given
        .filter_map(|(at, binding)| Some(window(at, &binding.ty, attribute(binding, "window")?)))
        .collect()
}

fn window(parameter: usize, ty: &Type, attribute: &Attribute) -> Result<Window> {
    const EXAMPLE: &str = "as in `#[window(radius = [1, 1], edge = Clamp)]`";
    if matches!(bare(ty), Type::Reference(_)) {
        let message = "a window is only read, and its type is that of one element; write `T`";
        return Err(Error::new_spanned(ty, message));
    }
    let (mut radii, mut edge) = (None, None);
    let missing = || Error::new_spanned(attribute, format!("give the window a radius, {EXAMPLE}"));
    attribute.meta.require_list().map_err(|_| missing())?.parse_nested_meta(|option| {
        let is_repeated = if option.path.is_ident("radius") {
            radii.replace(read_radii(option.value()?.parse()?)?).is_some()
        } else if option.path.is_ident("edge") {
            edge.replace(read_edge(&option.value()?.parse()?)?).is_some()
        } else {
            return Err(option.error(format!("expected `radius` or `edge`, {EXAMPLE}")));
        };
        if is_repeated { Err(option.error("this is given twice")) } else { Ok(()) }
    })?;
    let edge = edge.unwrap_or_else(|| syn::parse_quote!(Clamp));
    Ok(Window { parameter, radii: radii.ok_or_else(missing)?, edge })
}

fn read_radii(given: Expr) -> Result<Vec<Expr>> {
    match given {
        Expr::Array(list) if (1..=MOST_WINDOW_AXES).contains(&list.elems.len()) => {
            Ok(list.elems.into_iter().collect())
        }
        other => {
            let message = "list a radius for each of the last one to three axes, as in `[1, 1]`";
            Err(Error::new_spanned(other, message))
        }
    }
}

fn read_edge(given: &Path) -> Result<Ident> {
    let name = given.segments.last().map(|last| &last.ident);
    name.filter(|name| EDGES.iter().any(|edge| name == edge))
        .cloned()
        .ok_or_else(|| Error::new_spanned(given, "expected `Clamp`, `Wrap`, `Mirror` or `Border`"))
}
