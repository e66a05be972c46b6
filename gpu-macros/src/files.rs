//! Reads CUDA files and the headers that they include, to embed them in the crate.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use kernelsmith_lexer::{Include, tokens};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, LitStr, Result};

use crate::snippet::Snippet;

/// A file or a folder.
#[derive(Clone)]
pub struct Location {
    /// Where it is now.
    real: PathBuf,
    /// What messages call it.
    shown: PathBuf,
}

impl Location {
    /// Finds `path` beside the Rust file that names it, as `include_str!` does, or else in the
    /// crate's root.
    pub fn find(path: &LitStr) -> Result<Self> {
        let tried: Vec<_> =
            Self::roots(path.span()).iter().map(|it| it.join(&path.value())).collect();
        tried.iter().find(|it| it.real.exists()).cloned().ok_or_else(|| {
            let message =
                format!("there is no `{}` beside this file or in the crate's root", path.value());
            Error::new(path.span(), message)
        })
    }

    fn roots(span: Span) -> Vec<Self> {
        let beside = span.local_file().and_then(|file| std::path::absolute(file).ok());
        let beside = beside.map(|real| Self { real, shown: span.file().into() }.folder());
        let root = env::var_os("CARGO_MANIFEST_DIR");
        let root = root.map(|real| Self { real: real.into(), shown: PathBuf::new() });
        beside.into_iter().chain(root).collect()
    }

    fn folder(&self) -> Self {
        Self { real: self.real.with_file_name(""), shown: self.shown.with_file_name("") }
    }

    fn join(&self, path: &str) -> Self {
        let mut shown = PathBuf::new();
        for part in self.shown.join(path).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if shown.file_name().is_some() => drop(shown.pop()),
                part => shown.push(part),
            }
        }
        Self { real: self.real.join(path), shown }
    }
}

/// The text of a file.
#[derive(Clone)]
pub struct File {
    location: Location,
    text: String,
}

impl File {
    /// Reads the file that a string in a macro call names.
    pub fn named(path: &LitStr) -> Result<Self> {
        Self::read(Location::find(path)?).map_err(|error| {
            Error::new(path.span(), format!("cannot read `{}`: {error}", path.value()))
        })
    }

    /// Bytes that are not UTF-8, as in old comments, are replaced.
    fn read(location: Location) -> std::io::Result<Self> {
        let bytes = fs::read(&location.real)?;
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        Ok(Self { location, text })
    }

    pub fn name(&self) -> String {
        self.location.shown.to_string_lossy().into_owned()
    }

    /// An expression for the core's `Snippet`.
    pub fn describe(&self, private: &TokenStream) -> TokenStream {
        let (text, name, real) = (&self.text, self.name(), self.location.real.to_string_lossy());
        // `include_bytes!` is what makes Cargo rebuild the crate when the file changes.
        quote! {{
            const _: &[::core::primitive::u8] = ::core::include_bytes!(#real);
            let text = #text;
            #private::Snippet { text, literal: text, file: #name, line: 1, column: 1 }
        }}
    }
}

/// The local headers of one kernel.
#[derive(Default)]
pub struct Headers {
    folders: Vec<Location>,
    /// By the name of the including file, and the name in the `#include`.
    found: BTreeMap<(String, String), File>,
}

impl Headers {
    /// Finds all that `snippets` include, beside themselves or in `folders`.
    pub fn of<'a>(snippets: impl IntoIterator<Item = &'a Snippet>, folders: Vec<Location>) -> Self {
        let mut headers = Self { folders, ..Self::default() };
        for snippet in snippets {
            match snippet {
                Snippet::Literal(text) => {
                    headers.scan(&text.span().file(), &text.value(), &Location::roots(text.span()));
                }
                Snippet::File(file) => headers.scan_file(&file.name(), file),
                Snippet::Macro(call) => {
                    let path = call.parse_body::<LitStr>().ok();
                    if let (Some(name), Some(path)) = (crate::snippet::included_name(call), path)
                        && let Ok(file) = File::named(&path)
                    {
                        headers.scan_file(&name, &file);
                    }
                }
                Snippet::Name(_) => {}
            }
        }
        headers
    }

    fn scan_file(&mut self, name: &str, file: &File) {
        self.scan(name, &file.text, &[file.location.folder()]);
    }

    /// Takes every `#include`, whatever `#if` it is under: a header too many does no harm.
    fn scan(&mut self, includer: &str, text: &str, beside: &[Location]) {
        for Include { name, is_quoted, .. } in tokens(text).filter_map(|token| token.include()) {
            let key = (includer.to_owned(), name.to_owned());
            // An absolute path is read when the kernel is compiled.
            if self.found.contains_key(&key) || Path::new(name).is_absolute() {
                continue;
            }
            let mut folders = beside.iter().filter(|_| is_quoted).chain(&self.folders);
            let Some(file) = folders.find_map(|folder| File::read(folder.join(name)).ok()) else {
                continue;
            };
            self.found.insert(key, file.clone());
            self.scan_file(&file.name(), &file);
        }
    }

    /// An expression for a slice of the core's `EmbeddedHeader`.
    pub fn describe(&self, private: &TokenStream) -> TokenStream {
        let headers = self.found.iter().map(|((includer, name), file)| {
            let content = file.describe(private);
            quote!(#private::EmbeddedHeader { includer: #includer, name: #name, content: #content })
        });
        quote!(&[#(#headers),*])
    }
}
