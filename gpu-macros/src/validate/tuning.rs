//! The rules for `#[tune(TILE = [16, 32], ignore = [scratch])]`.

use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, MetaNameValue, Result, Token};

use crate::kernel::{Role, Signature, Tuning};
use crate::syntax::Function;

/// Each is compiled at the first call.
const MOST_CANDIDATES: usize = 256;

pub(super) fn check(function: &Function, signature: &Signature) -> Result<Option<Tuning>> {
    let mut tuning = None::<Tuning>;
    for attribute in function.attributes.iter().filter(|it| it.path().is_ident("tune")) {
        let form = || {
            Error::new_spanned(
                &attribute.meta,
                "write `#[tune(TILE = [16, 32])]`, for a `const TILE`",
            )
        };
        let entries = attribute
            .parse_args_with(Punctuated::<MetaNameValue, Token![,]>::parse_terminated)
            .map_err(|_| form())?;
        let Tuning { constants, ignored } = tuning.get_or_insert_default();
        for MetaNameValue { path, value, .. } in entries {
            let (Some(name), Expr::Array(list)) = (path.get_ident(), value) else {
                return Err(form());
            };
            let refuse = |message: &str| Err(Error::new(name.span(), message));
            match function.generics.const_params().find(|it| it.ident == *name) {
                Some(_) if list.elems.is_empty() => return refuse("this needs at least one value"),
                Some(_) if constants.iter().any(|it| it.0.ident == *name) => {
                    return refuse("this is given twice");
                }
                Some(constant) => {
                    constants.push((constant.clone(), list.elems.into_iter().collect()))
                }
                None if name == "ignore" => ignored.extend(
                    list.elems
                        .iter()
                        .map(|it| written(it, signature))
                        .collect::<Result<Vec<_>>>()?,
                ),
                None => {
                    return refuse(&format!("the kernel has no `const {name}` among its generics"));
                }
            }
        }
        if constants.is_empty() {
            return Err(form());
        }
        let count = constants.iter().fold(1usize, |count, it| count.saturating_mul(it.1.len()));
        if count > MOST_CANDIDATES {
            let message =
                format!("this makes {count} candidates, and the limit is {MOST_CANDIDATES}");
            return Err(Error::new_spanned(attribute.path(), message));
        }
    }
    Ok(tuning)
}

/// The position of the `&mut [T]` that `name` names.
fn written(name: &Expr, signature: &Signature) -> Result<usize> {
    let is_named = |own: &Ident| matches!(name, Expr::Path(it) if it.path.is_ident(own));
    let found =
        signature.parameters.iter().position(|it| it.role == Role::WholeMut && is_named(&it.name));
    found.ok_or_else(|| Error::new_spanned(name, "this is not the name of a `&mut [T]` parameter"))
}
