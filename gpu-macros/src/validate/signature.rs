//! The rules for a kernel's names, generics, parameters and results.

use std::collections::HashSet;

use syn::ext::IdentExt;
use syn::{
    Error, GenericArgument, GenericParam, Generics, Ident, PathArguments, Result, Type, parse_quote,
};

use super::{Mistakes, attributes, bindings};
use crate::kernel::{Macro, Parameter, Role, Signature};
use crate::names;
use crate::syntax::{Binding, Function, Returns, bare};

/// The core plans a launch in fixed-size tables on the stack.
const MAX_PLANNED_PARAMETERS: usize = 24;
const MAX_RAW_PARAMETERS: usize = 128;

pub(super) fn check(called: Macro, function: &Function, mistakes: &mut Mistakes) -> Signature {
    mistakes.keep(check_safety(called, function));
    let name = &function.name;
    mistakes.keep(names::check_kernel_name(name));
    check_generics(&function.generics, mistakes);
    bindings::check_attributes(called, function, mistakes);

    let parameters = function.parameters.iter().map(|binding| {
        mistakes.keep(parameter(called, binding)).unwrap_or_else(|| refused(&binding.name))
    });
    let parameters = parameters.collect();
    let (named, result) = returns(called, function, mistakes);
    let (outputs, results) = if called.folds() { (Vec::new(), named) } else { (named, Vec::new()) };
    let attributes = function.attributes.iter().filter(|attribute| !attributes::owns(attribute));
    let signature = Signature {
        called,
        attributes: attributes.cloned().collect(),
        visibility: function.visibility.clone(),
        unsafety: function.unsafety,
        name: name.clone(),
        generics: function.generics.clone(),
        parameters,
        outputs,
        result,
        results,
    };
    check_names(function, mistakes);
    mistakes.keep(check_count(&signature));
    signature
}

fn check_safety(called: Macro, function: &Function) -> Result<()> {
    match (called, function.unsafety) {
        (Macro::Raw, None) => Err(Error::new(
            function.keyword.span,
            "write `unsafe fn`: nothing checks what a raw kernel reads and writes",
        )),
        (Macro::Raw, Some(_)) | (_, None) => Ok(()),
        (_, Some(keyword)) => {
            Err(Error::new(keyword.span, "only a `raw_kernel!` is `unsafe`; remove this"))
        }
    }
}

fn check_generics(generics: &Generics, mistakes: &mut Mistakes) {
    for generic in &generics.params {
        match generic {
            GenericParam::Type(_) => {}
            GenericParam::Const(constant) => {
                mistakes.keep(names::c_type_of_constant(&constant.ty));
            }
            GenericParam::Lifetime(lifetime) => {
                mistakes.add(Error::new_spanned(lifetime, "a kernel takes no lifetimes"));
            }
        }
    }
}

fn parameter(called: Macro, binding: &Binding) -> Result<Parameter> {
    let refuse = |message| Err(Error::new_spanned(&binding.ty, message));
    if let Some(keyword) = binding.mutability {
        let message = "remove `mut`; to change the caller's array, make the type `&mut`";
        return Err(Error::new(keyword.span, message));
    }
    let optional = only_argument("Option", bare(&binding.ty));
    let (role, element) = match bare(optional.unwrap_or(&binding.ty)) {
        Type::Reference(reference) => match (reference.mutability, bare(&reference.elem)) {
            (None, Type::Slice(slice)) => (Role::Whole, &*slice.elem),
            (Some(_), Type::Slice(slice)) => (Role::WholeMut, &*slice.elem),
            (Some(_), element) => (Role::InPlace, element),
            (None, other) => match only_argument("Texture", other) {
                Some(element) => (Role::Texture, element),
                None => return refuse("write `T` for a value, or `&[T]` for a whole array"),
            },
        },
        Type::Slice(_) => return refuse("write `&[T]` for a whole array"),
        element => (Role::Value, element),
    };
    if role != Role::Texture && only_argument("Texture", element).is_some() {
        return refuse("kernels only read textures, one to a parameter; write `&Texture<T>`");
    }
    if called.folds() && matches!(role, Role::InPlace | Role::WholeMut) {
        return refuse("this macro only reads its parameters; write `T` or `&[T]`");
    }
    if called == Macro::Raw && role == Role::InPlace {
        return refuse("a raw kernel writes through pointers; write `&mut [T]`");
    }
    let is_optional = optional.is_some();
    if is_optional && !(called == Macro::Raw && matches!(role, Role::Whole | Role::WholeMut)) {
        return refuse("only a raw kernel's `&[T]` or `&mut [T]` can be optional");
    }
    names::check_element(element)?;
    Ok(Parameter { name: binding.name.clone(), role, element: element.clone(), is_optional })
}

/// The `T` of `name<T>`.
fn only_argument<'a>(name: &str, ty: &'a Type) -> Option<&'a Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    match generics.args.first()? {
        GenericArgument::Type(element) if generics.args.len() == 1 => Some(element),
        _ => None,
    }
}

fn refused(name: &Ident) -> Parameter {
    Parameter {
        name: name.clone(),
        role: Role::Refused,
        element: parse_quote!(f32),
        is_optional: false,
    }
}

/// The outputs and the result that the caller seems to expect.
fn returns(
    called: Macro,
    function: &Function,
    mistakes: &mut Mistakes,
) -> (Vec<Parameter>, Option<Type>) {
    let name = &function.name;
    let mut element = |ty: &Type| match mistakes.keep(names::check_element(ty)) {
        Some(()) => ty.clone(),
        None => refused(name).element,
    };
    let output = |name: &Ident, element| Parameter {
        name: name.clone(),
        role: Role::Output,
        element,
        is_optional: false,
    };
    match (called, &function.returns) {
        (Macro::Raw | Macro::Elementwise | Macro::Rowwise, Returns::Nothing) => (Vec::new(), None),
        (Macro::Raw, Returns::Named(span, _)) => {
            mistakes.add(Error::new(*span, RAW_RETURNS));
            (Vec::new(), None)
        }
        (Macro::Raw, Returns::Type(ty)) => {
            mistakes.add(Error::new_spanned(ty, RAW_RETURNS));
            (Vec::new(), None)
        }
        (Macro::Elementwise | Macro::Rowwise | Macro::Reduction, Returns::Named(_, outputs)) => {
            let checked = outputs.iter().map(|it| output(&it.name, element(&it.ty))).collect();
            for keyword in outputs.iter().filter_map(|output| output.mutability) {
                mistakes
                    .add(Error::new(keyword.span, "an output can always be written; remove this"));
            }
            (checked, None)
        }
        (Macro::Elementwise | Macro::Rowwise, Returns::Type(ty)) => {
            let message = "name each output, as in `-> (z: T)`, so that the snippet can assign it";
            mistakes.add(Error::new_spanned(ty, message));
            let types = match bare(ty) {
                Type::Tuple(tuple) => tuple.elems.iter().collect(),
                ty => vec![ty],
            };
            (types.into_iter().map(|ty| output(name, mended(ty, name))).collect(), None)
        }
        (_, Returns::Type(ty)) => (Vec::new(), Some(element(ty))),
        (_, Returns::Named(span, outputs)) => {
            mistakes.add(Error::new(*span, "this macro has one unnamed result, as in `-> T`"));
            (Vec::new(), Some(mended(&outputs[0].ty, name)))
        }
        (_, Returns::Nothing) => {
            mistakes.add(Error::new(name.span(), "give the type of the result, as in `-> T`"));
            (Vec::new(), Some(refused(name).element))
        }
    }
}

const RAW_RETURNS: &str = "a raw kernel returns nothing; write results to a `&mut [T]` parameter";

/// A type that a stub can return without a second error.
fn mended(ty: &Type, name: &Ident) -> Type {
    names::check_element(ty).map_or_else(|_| refused(name).element, |()| ty.clone())
}

/// Generics, parameters and outputs share one scope in CUDA C.
fn check_names(function: &Function, mistakes: &mut Mistakes) {
    let outputs = match &function.returns {
        Returns::Named(_, outputs) => &outputs[..],
        _ => &[],
    };
    let types = function.generics.type_params().map(|generic| &generic.ident);
    let values = (function.generics.const_params().map(|generic| &generic.ident))
        .chain(function.parameters.iter().chain(outputs).map(|binding| &binding.name));
    let checks = (types.map(|name| (name, names::check_c_type_name(name))))
        .chain(values.map(|name| (name, names::check_c_name(name))));
    let mut seen = HashSet::new();
    for (name, checked) in checks {
        if mistakes.keep(checked).is_some() && !seen.insert(name.unraw()) {
            let message = format!("this kernel already has something called `{}`", name.unraw());
            mistakes.add(Error::new(name.span(), message));
        }
    }
}

fn check_count(signature: &Signature) -> Result<()> {
    let raw = signature.called == Macro::Raw;
    let limit = if raw { MAX_RAW_PARAMETERS } else { MAX_PLANNED_PARAMETERS };
    let named = signature.outputs.iter().chain(&signature.results);
    if let Some(extra) = signature.parameters.iter().chain(named).nth(limit) {
        let message = format!(
            "this macro takes at most {limit} parameters and outputs; \
             gather some in a struct that derives `Element`"
        );
        return Err(Error::new(extra.name.span(), message));
    }
    let whole = |parameter: &Parameter| {
        matches!(parameter.role, Role::Whole | Role::WholeMut | Role::Texture)
    };
    if !raw && signature.parameters.iter().all(whole) {
        let message = "nothing gives this kernel a shape; add a parameter that is not a slice";
        return Err(Error::new(signature.name.span(), message));
    }
    Ok(())
}
