//! `bind`: the Rust declarations of a file's kernels.

use std::collections::{HashMap, HashSet};

use kernelsmith::{Device, Module, ModuleParameter, Result};
use kernelsmith_lexer::{mentions, nesting, tokens};

use crate::{Source, mistake};

/// Rust's keywords that are names in C.
const KEYWORDS: &str = "as async await box crate dyn fn gen impl in let loop macro match mod move mut pub ref self \
    super trait type unsafe use where yield abstract become final override priv typeof unsized";

pub fn block(source: &Source) -> Result<String> {
    let (declarations, device) = (source.module()?.declarations(), Device::cpu()?);
    if declarations.is_empty() {
        return Err(mistake(format!("{} defines no `__global__` function", source.file.display())));
    }
    let mut attributes = format!("    #[file = {:?}]\n", source.file);
    for (attribute, values) in
        [("define", &source.defines), ("include_dir", &source.folders), ("option", &source.options)]
    {
        attributes.extend(values.iter().map(|value| format!("    #[{attribute} = {value:?}]\n")));
    }
    let (mut functions, mut known, mut names, mut failure) =
        (Vec::new(), HashMap::new(), HashSet::new(), None);
    for (path, declaration) in declarations.iter().filter(|(path, _)| names.insert(path)) {
        if declarations.iter().any(|other| other.0 == *path && other.1 != *declaration) {
            functions.push(format!(
                "    // `{path}` has several definitions, and this is the first. To choose an overload,\n    \
                 // write `#[name = \"static_cast<void (*)(TYPES)>({path})\"]`."
            ));
        }
        let heading = Heading::of(path, declaration);
        let probe = heading.probe(source);
        let parameters = known.entry(probe).or_insert_with_key(|probe| {
            source.configure(Module::new(probe)).parameters("ks_probe::ks_kernel", &device)
        });
        match parameters {
            Ok(parameters) => functions.push(attributes.clone() + &heading.function(parameters)),
            Err(error) => {
                functions.push(format!(
                    "    // The parameters of `{path}` do not compile with these options.\n"
                ));
                failure = Some(error.clone());
            }
        }
    }
    match failure.filter(|_| known.values().all(Result::is_err)) {
        Some(error) => Err(error),
        None => Ok(format!("kernelsmith::raw_kernel! {{\n{}}}", functions.join("\n"))),
    }
}

/// A kernel's declaration, in parts.
struct Heading<'a> {
    path: &'a str,
    /// The type, or `None` for a type parameter, and the name of each parameter of the template.
    generics: Vec<(Option<&'a str>, &'a str)>,
    parameters: Vec<&'a str>,
}

impl<'a> Heading<'a> {
    fn of(path: &'a str, declaration: &'a str) -> Self {
        let code: Vec<_> = tokens(declaration).collect();
        let after = |word: &str| {
            code.windows(2)
                .rfind(|two| two[0].text == word)
                .map(|two| list(&declaration[two[1].end()..]))
        };
        let generic = |text: &'a str| {
            let text = text.split('=').next()?.trim();
            let (kind, name) = text.split_at(tokens(text).last()?.start);
            Some((Some(kind.trim()).filter(|kind| !matches!(*kind, "class" | "typename")), name))
        };
        let generics = after("template").into_iter().flatten().filter_map(generic).collect();
        Self {
            path,
            generics,
            parameters: after(path.rsplit("::").next().unwrap_or(path)).unwrap_or_default(),
        }
    }

    /// A source whose kernel has these parameters and then the template's values, and no body. The
    /// compiler sees through typedefs, and no argument of the template need be known.
    fn probe(&self, source: &Source) -> String {
        let file = std::path::absolute(&source.file).unwrap_or_default();
        let mut text = format!("#include \"{}\"\nnamespace ks_probe {{\n", file.display());
        let namespaces = self
            .path
            .match_indices("::")
            .map(|(at, _)| format!("using namespace {};\n", &self.path[..at]));
        text.extend(namespaces.chain(self.generics.iter().map(|generic| match generic {
            (Some(kind), name) => format!("constexpr {kind} {name} = ({kind})1;\n"),
            (None, name) => format!("using {name} = float;\n"),
        })));
        let own = self
            .parameters
            .iter()
            .map(|it| it.split('=').next().unwrap_or(it).to_owned())
            .filter(|it| it.trim() != "void");
        let all: Vec<_> =
            own.chain(self.generics.iter().filter_map(|it| it.0.map(String::from))).collect();
        text + &format!("__global__ void ks_kernel({}) {{}}\n}}\n", all.join(", "))
    }

    fn function(&self, found: &[ModuleParameter]) -> String {
        let constants = self.generics.iter().filter(|generic| generic.0.is_some()).count();
        let (found, constants) = found.split_at(found.len().saturating_sub(constants));
        let mut constants = constants.iter().map(|it| it.element.unwrap_or("i32"));
        let generics = self.generics.iter().map(|(kind, name)| match kind {
            Some(_) => format!("const {name}: {}", constants.next().unwrap_or_default()),
            None => format!("{name}: kernelsmith::Number"),
        });
        let generics = Some(generics.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());

        let mut lines = String::new();
        let parameters = found.iter().zip(&self.parameters).map(|(parameter, text)| {
            let generic =
                self.generics.iter().find(|(kind, name)| kind.is_none() && mentions(text, name));
            let lane_bytes = parameter
                .element
                .map(|it| it.trim_start_matches(char::is_alphabetic).parse().unwrap_or(8) / 8);
            let element = match (generic, parameter.element) {
                (Some((_, name)), _) => (*name).to_owned(),
                (_, Some(half @ ("f16" | "bf16")))
                    if parameter.is_pointer || lane_bytes == Some(parameter.bytes) =>
                {
                    format!("kernelsmith::{half}")
                }
                (_, Some(number))
                    if parameter.is_pointer || lane_bytes == Some(parameter.bytes) =>
                {
                    number.into()
                }
                _ => {
                    let words = tokens(text).filter(|it| {
                        it.is_name() && it.text != parameter.name && !it.text.starts_with("__r")
                    });
                    let name = words
                        .map(|it| it.text)
                        .filter(|it| *it != "const")
                        .last()
                        .unwrap_or_default();
                    lines += &format!(
                        "    // `{name}` needs a struct of {} bytes that derives `Element`.\n",
                        parameter.bytes
                    );
                    name.into()
                }
            };
            let passed = match (parameter.is_pointer, parameter.is_const) {
                (false, _) => element,
                (true, true) => format!("&[{element}]"),
                (true, false) => format!("&mut [{element}]"),
            };
            format!("{}: {passed}", identifier(&parameter.name.replace('#', "parameter_")))
        });
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        let name = identifier(&self.path.replace("::", "_"));
        if name != self.path {
            lines += &format!("    #[name = {:?}]\n", self.path);
        }
        lines
            + &format!(
                "    unsafe fn {name}{}({parameters});\n",
                generics.map_or(String::new(), |it| format!("<{it}>"))
            )
    }
}

fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("{name}_")
    } else {
        name.into()
    }
}

/// The items of the list that `text` starts inside.
fn list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut angles) = (Vec::new(), 0, 0, 0);
    for token in tokens(text) {
        depth += nesting(token.text);
        angles += if depth == 0 {
            i32::from(token.text == "<") - i32::from(token.text == ">")
        } else {
            0
        };
        if depth < 0 || angles < 0 || (depth, angles, token.text) == (0, 0, ",") {
            items.extend(Some(text[start..token.start].trim()).filter(|item| !item.is_empty()));
            start = token.end();
        }
        if depth < 0 || angles < 0 {
            break;
        }
    }
    items
}
