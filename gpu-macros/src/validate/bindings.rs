//! Which attributes a parameter or a result may have.

use syn::{Attribute, Error, Result};

use super::Mistakes;
use crate::kernel::Macro;
use crate::syntax::{Function, Returns};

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

const KNOWN: &[Known] = &[];

/// Refuses the attributes that are unknown, misplaced or repeated. Their users read the others.
pub(super) fn check_attributes(called: Macro, function: &Function, mistakes: &mut Mistakes) {
    let results = match &function.returns {
        Returns::Named(_, results) => &results[..],
        _ => &[],
    };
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
