//! Writes the user's headers into the source in place of their `#include`s.
//!
//! Both compilers then see one text with no files, and that text is all that the cache must hash.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};

use super::tokens::{Include, Token, tokens};
use super::{Program, Snippet};

/// What the headers of other libraries mean here.
const FOREIGN_HEADERS: [(&str, &str); 3] = [
    ("thrust/complex.h", include_str!("thrust_complex.cuh")),
    (
        "cupy/complex.cuh",
        "#include <thrust/complex.h>\nusing thrust::complex;\nusing thrust::polar;",
    ),
    ("pycuda-complex.hpp", "namespace pycuda { using ks::complex; }"),
];

/// A header that a macro found, and embedded, when the crate was built.
#[derive(Debug)]
pub struct EmbeddedHeader {
    /// The [`Snippet::file`] that includes it.
    pub includer: &'static str,
    /// Its name in the `#include`.
    pub name: &'static str,
    /// Its text.
    pub content: Snippet,
}

impl Snippet {
    /// Text that is known only at run time, and which messages place in `file`.
    pub(crate) fn whole_file(file: &str, text: &str) -> Self {
        let text = intern(text.trim_start_matches('\u{feff}'));
        Self { text, literal: text, file: intern(file), line: 1, column: 1 }
    }

    /// Reads a file now. Bytes that are not UTF-8, as in old comments, are replaced.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let (bytes, path) = (std::fs::read(path)?, path.canonicalize()?);
        Ok(Self::whole_file(&path.to_string_lossy(), &String::from_utf8_lossy(&bytes)))
    }
}

/// Keeps one copy of `text` for the life of the process, as its compiled code is kept.
pub(crate) fn intern(text: &str) -> &'static str {
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let text = kept.get(text).copied().unwrap_or_else(|| String::leak(text.to_owned()));
    kept.insert(text);
    text
}

/// Appends `snippet` under its label, with every header that it includes. It is spelled as `text`.
pub(super) fn push(program: &mut Program, snippet: &Snippet, text: &str) {
    Inliner { program, open: Vec::new(), settled: Vec::new() }.file(snippet, text);
}

struct Inliner<'a> {
    program: &'a mut Program,
    /// The files that are being written, outermost first.
    open: Vec<&'static str>,
    /// Files that guard against a second inclusion, and have had a first in every case that
    /// leads here.
    settled: Vec<&'static str>,
}

impl Inliner<'_> {
    fn file(&mut self, snippet: &Snippet, text: &str) {
        let directives: Vec<_> = tokens(text).filter(|it| it.directive().is_some()).collect();
        let has_pragma = directives.iter().any(is_pragma_once);
        let has_guard = has_guard(text, &directives);
        if (has_pragma || has_guard) && !self.open.is_empty() {
            if self.settled.contains(&snippet.file) || self.open.contains(&snippet.file) {
                return;
            }
            self.settled.push(snippet.file);
        }
        if self.open.iter().filter(|&&file| file == snippet.file).count() > 1 {
            return self.program.push("#error a header includes itself; give it `#pragma once`");
        }
        if has_pragma {
            // A bundle must find this source again, whatever the version of Rust and the line ends.
            let hash = Sha256::digest(text.replace("\r\n", "\n"));
            self.program.push(format_args!("#ifndef KS_ONCE_{hash:x}\n#define KS_ONCE_{hash:x}"));
        }

        let label = Program::label(self.program.snippets.len());
        let mark = |line: usize| format!("#line {line} \"{label}\"");
        self.program.snippets.push(*snippet);
        self.program.push(mark(1));
        self.open.push(snippet.file);
        let (mut written, mut line, mut has_inlined) = (0, 1, false);
        // For each open `#if`, how many files were settled before it.
        let mut conditions = Vec::new();
        for token in &directives {
            let (keyword, rest) = token.directive().unwrap_or_default();
            if keyword == "define" && !FOREIGN_HEADERS.iter().any(|it| it.0 == snippet.file) {
                self.program.macros.insert(first_word(rest).into());
            }
            let header = token.include().and_then(|include| self.find(snippet, include));
            let is_dropped = header.is_some() || is_pragma_once(token);
            let ends_branch = matches!(keyword, "else" | "elif" | "endif");
            if ends_branch && let Some(before) = conditions.pop() {
                self.settled.truncate(before);
            }
            let is_guard = has_guard && Some(token) == directives.first();
            if !is_guard && (keyword.starts_with("if") || keyword.starts_with("el")) {
                conditions.push(self.settled.len());
            }
            // A branch that is skipped hides its `#line`s, and so upsets the count after it.
            if !(is_dropped || has_inlined && ends_branch) {
                continue;
            }
            self.program.push(&text[written..if is_dropped { token.start } else { token.end() }]);
            line += text[written..token.end()].matches('\n').count();
            written = token.end();
            if let Some(header) = header {
                self.program.push(mark(line));
                self.file(&header, header.text);
                has_inlined = true;
            }
            self.program.push(mark(line));
        }
        self.program.push(&text[written..]);
        self.open.pop();
        if text.trim_end_matches([' ', '\r']).ends_with('\\') {
            self.program.push("");
        }
        if has_pragma {
            self.program.push("#endif");
        }
    }

    /// The header that an `#include` means, unless it is the compiler's to find.
    fn find(&self, includer: &Snippet, include: Include) -> Option<Snippet> {
        let Include { name, is_quoted, .. } = include;
        let mut embedded = self.program.headers.iter();
        if let Some(header) = embedded.find(|it| it.includer == includer.file && it.name == name) {
            return Some(header.content);
        }
        if let Some((_, text)) = FOREIGN_HEADERS.iter().find(|(known, _)| *known == name) {
            return Some(Snippet::whole_file(name, text));
        }
        let beside = is_quoted.then(|| Path::new(includer.file).with_file_name(name));
        let searched = self.program.include_folders.iter().map(|folder| folder.join(name));
        let paths = [PathBuf::from(name)].into_iter().chain(beside).chain(searched);
        paths
            .filter(|path| path.is_absolute() && path.is_file())
            .find_map(|it| Snippet::read(&it).ok())
    }
}

fn is_pragma_once(token: &Token) -> bool {
    token
        .directive()
        .is_some_and(|(keyword, rest)| keyword == "pragma" && first_word(rest) == "once")
}

fn first_word(text: &str) -> &str {
    tokens(text).next().map_or("", |token| token.text)
}

/// Whether one `#ifndef X`, `#define X`, `#endif` encloses all of `text`.
fn has_guard(text: &str, directives: &[Token]) -> bool {
    let [first, second, .., last] = directives else { return false };
    let (Some(("ifndef", tested)), Some(("define", defined))) =
        (first.directive(), second.directive())
    else {
        return false;
    };
    let mut depth = 0isize;
    let closer = directives.iter().find(|token| {
        let keyword = token.directive().unwrap_or_default().0;
        depth += isize::from(keyword.starts_with("if")) - isize::from(keyword == "endif");
        depth == 0 || depth == 1 && keyword.starts_with("el")
    });
    first_word(tested) == first_word(defined)
        && closer == Some(last)
        && first_word(&text[..first.start]).is_empty()
        && first_word(&text[last.end()..]).is_empty()
}
