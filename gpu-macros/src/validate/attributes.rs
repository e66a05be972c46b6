//! The rules for the attributes that hold CUDA C, or say where it is and how to compile it.

use syn::{Attribute, Error, LitStr, Meta, Result};

use crate::files::{File, Location};
use crate::kernel::{Form, Macro, Settings};
use crate::snippet::Snippet;
use crate::syntax::Function;

const NAMES: [&str; 9] = [
    "preamble",
    "include_dir",
    "launch_bounds",
    "file",
    "source",
    "name",
    "define",
    "option",
    "tune",
];

/// Whether an attribute is ours, and so must not reach the Rust function.
pub(super) fn owns(attribute: &Attribute) -> bool {
    name_of(attribute).is_some()
}

fn name_of(attribute: &Attribute) -> Option<&'static str> {
    NAMES.into_iter().find(|name| attribute.path().is_ident(name))
}

/// A value that may be given once, and the attribute to blame for it.
type Single<'a> = Option<(&'a Attribute, Snippet)>;

/// Our attributes on one kernel.
#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub preambles: Vec<Snippet>,
    pub include_folders: Vec<Location>,
    launch_bounds: Single<'a>,
    source: Single<'a>,
    name: Single<'a>,
    settings: Settings,
}

impl<'a> Attributes<'a> {
    pub fn read(called: Macro, attributes: &'a [Attribute]) -> Result<Self> {
        let mut given = Self::default();
        for attribute in attributes {
            let Some(name) = name_of(attribute) else { continue };
            let value = || value(attribute, name);
            match name {
                "preamble" => given.preambles.push(value()?),
                "include_dir" => {
                    given.include_folders.push(Location::find(&literal(attribute, name)?)?);
                }
                "launch_bounds" if called != Macro::Raw => {
                    let message =
                        "only a `raw_kernel!` has launch bounds; the library sizes this launch";
                    return refuse(attribute, message);
                }
                "tune" if called != Macro::Raw => {
                    return refuse(
                        attribute,
                        "only a `raw_kernel!` is tuned; the library sizes this launch",
                    );
                }
                _ if called != Macro::Raw => {
                    let message = format!(
                        "only a `raw_kernel!` takes `{name}`; this macro takes a `#[preamble]`"
                    );
                    return refuse(attribute, &message);
                }
                "launch_bounds" => {
                    set(&mut given.launch_bounds, attribute, value()?, "`launch_bounds`")?
                }
                "name" => set(&mut given.name, attribute, value()?, "`name`")?,
                "source" => set(&mut given.source, attribute, value()?, "the source")?,
                "file" => {
                    let file = Snippet::File(File::named(&literal(attribute, name)?)?);
                    set(&mut given.source, attribute, file, "the source")?;
                }
                "tune" => {}
                "define" => given.settings.defines.push(value()?),
                _ => given.settings.options.push(literal(attribute, name)?),
            }
        }
        Ok(given)
    }

    /// A raw kernel has a body, or else binds a function in existing source.
    pub fn raw_form(self, function: &Function, body: Option<Result<Snippet>>) -> Result<Form> {
        let Self { launch_bounds, source, name, settings, .. } = self;
        match (body, source, name, launch_bounds) {
            (Some(_), Some((attribute, _)), ..) | (Some(_), _, Some((attribute, _)), _) => refuse(
                attribute,
                "this binds a function in existing source, so end the kernel with `;` and no body",
            ),
            (Some(body), None, None, bounds) => {
                let body = body?;
                if let Some(span) = body.start_with("__global__") {
                    let message = "this string is the inside of a function; to bind a whole one, \
                                   move it to `#[source = \"…\"]` and end the kernel with `;`";
                    return Err(Error::new(span, message));
                }
                Ok(Form::Raw { body, launch_bounds: bounds.map(|(_, it)| it), settings })
            }
            (None, None, ..) => Err(Error::new(
                function.name.span(),
                "this kernel needs a body, or a `#[file]` or `#[source]` in which to find it",
            )),
            (None, Some(_), _, Some((attribute, _))) => {
                refuse(attribute, "write `__launch_bounds__` on the function in its source")
            }
            (None, Some((_, source)), name, None) => {
                let name = name.map_or_else(|| Snippet::Name(function.name.clone()), |(_, it)| it);
                Ok(Form::Bound { source, name, settings })
            }
        }
    }
}

fn refuse<T>(attribute: &Attribute, message: &str) -> Result<T> {
    Err(Error::new_spanned(attribute.path(), message))
}

fn set<'a>(
    slot: &mut Single<'a>,
    attribute: &'a Attribute,
    value: Snippet,
    what: &str,
) -> Result<()> {
    match slot.replace((attribute, value)) {
        Some(_) => refuse(attribute, &format!("{what} is given twice")),
        None => Ok(()),
    }
}

fn value(attribute: &Attribute, name: &str) -> Result<Snippet> {
    match &attribute.meta {
        Meta::NameValue(pair) => Snippet::from_expression(&pair.value),
        other => Err(Error::new_spanned(other, format!("write `#[{name} = \"…\"]`"))),
    }
}

fn literal(attribute: &Attribute, name: &str) -> Result<LitStr> {
    match value(attribute, name) {
        Ok(Snippet::Literal(text)) => Ok(text),
        _ => Err(Error::new_spanned(&attribute.meta, format!("write `#[{name} = \"…\"]`"))),
    }
}
