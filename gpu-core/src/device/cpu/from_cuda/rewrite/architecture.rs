//! Decides what the user's tests of `__CUDA_ARCH__` find on the CPU.

use std::collections::HashSet;

use super::Edit;
use crate::compile::Program;
use crate::compile::tokens::{Token, tokens};

const MACRO: &str = "__CUDA_ARCH__";
/// The shim defines this. It is as long as [`MACRO`], so columns stay.
const STAND_IN: &str = "KS_CUDA_ARCH_";

/// How a source is read. The later ones serve where the first leads to code that cannot be run.
///
/// In a snippet, `#ifdef __CUDA_ARCH__` with an `#else` always gives the CPU its own code.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::device::cpu) enum Reading {
    /// As an H100 reads it.
    Modern,
    /// So only if code with no alternative would be lost. That goes for all the tests, which may
    /// count on each other.
    WhereNeeded,
    /// So only if statements would be lost. Lost declarations are missed loudly.
    Host,
}

/// An `#if` with its branches.
#[derive(Default)]
struct Group<'a> {
    /// The tokens of each condition, its keyword first.
    conditions: Vec<Token<'a>>,
    defines: Vec<&'a str>,
    tests_architecture: bool,
    is_in_function: bool,
    has_else: bool,
    has_error: bool,
}

impl Group<'_> {
    fn says(&self, word: &str) -> bool {
        self.conditions.iter().any(|token| token.text == word)
    }

    /// Whether the host, where the macro counts as undefined and as 0, skips its code.
    fn shuts_out_the_host(&self) -> bool {
        let negates = self.conditions.windows(2).any(|two| two[0].text == "!" && two[1].is_word());
        let is_for_old_cards = self.says("<") && !self.says(">") && !self.says("defined");
        !(self.says("ifndef") || negates && !self.says("&") || is_for_old_cards)
    }

    fn lacks_alternative(&self) -> bool {
        self.tests_architecture && !self.has_else && !self.says("KERNELSMITH_CPU")
    }

    fn has_code_for_the_host(&self) -> bool {
        let compares = self.says("<") || self.says(">") || self.says("=");
        self.has_else && !compares || self.says("KERNELSMITH_CPU")
    }
}

/// The user's tests of the architecture.
#[derive(Default)]
pub(super) struct Guards<'a> {
    open: Vec<Group<'a>>,
    closed: Vec<Group<'a>>,
    /// The macros whose definitions depend on the architecture.
    derived: HashSet<&'a str>,
    mentions: Vec<Token<'a>>,
}

impl<'a> Guards<'a> {
    pub fn mention(&mut self, token: &Token<'a>) {
        if token.text == MACRO {
            self.mentions.push(*token);
        }
    }

    /// Takes in a directive without its `#`.
    pub fn directive(&mut self, directive: &[Token<'a>], is_users: bool, is_in_function: bool) {
        let [keyword, rest @ ..] = directive else { return };
        let depends =
            is_users && rest.iter().any(|it| it.text == MACRO || self.derived.contains(it.text));
        if keyword.text.starts_with("if") {
            self.open.push(Group { is_in_function, ..Group::default() });
        }
        if let ("define", [name, ..]) = (keyword.text, rest) {
            let guard = self.open.iter_mut().rev().find(|group| group.tests_architecture);
            if guard.map(|group| group.defines.push(name.text)).is_some() || depends {
                self.derived.insert(name.text);
            }
        }
        let Some(group) = self.open.last_mut() else { return };
        match keyword.text {
            "if" | "ifdef" | "ifndef" | "elif" => {
                group.conditions.extend(directive);
                group.tests_architecture |= depends;
            }
            "else" => group.has_else = true,
            "error" => group.has_error = true,
            "endif" => self.closed.extend(self.open.pop().filter(|it| it.tests_architecture)),
            _ => {}
        }
    }

    fn without_alternative(&self) -> impl Iterator<Item = &Group<'a>> {
        self.closed.iter().filter(|group| group.lacks_alternative())
    }

    /// Whether the host's reading would drop statements. Dropped declarations are missed loudly.
    pub fn hides_statements(&self) -> bool {
        self.without_alternative().any(|group| group.is_in_function && group.shuts_out_the_host())
    }

    /// The edits that give the macro a value where the reading asks for one.
    pub fn edits(&self, reading: Reading, is_for_nvcc: bool) -> Vec<Edit> {
        let needs_a_gpus = match reading {
            Reading::Modern => true,
            Reading::WhereNeeded => {
                self.without_alternative().any(|it| it.shuts_out_the_host() || it.has_error)
            }
            Reading::Host => self.hides_statements(),
        };
        let conditions = self.without_alternative().flat_map(|group| &group.conditions);
        let tested: HashSet<_> = conditions.map(|token| token.text).collect();
        let stays = |group: &&Group<'_>| {
            !(is_for_nvcc && reading == Reading::Modern)
                && group.has_code_for_the_host()
                && !group.defines.iter().any(|name| tested.contains(name))
        };
        let kept = self.closed.iter().filter(stays).flat_map(|group| &group.conditions);
        let kept: HashSet<_> = kept.map(|token| token.start).collect();
        let changed =
            self.mentions.iter().filter(|token| needs_a_gpus && !kept.contains(&token.start));
        changed.map(|token| (token.range(), STAND_IN.into())).collect()
    }
}

/// The programs to give NVRTC for the CPU, in turn. The user's code sees `defined` as 1, and the
/// shim's architecture. If that leads to instructions that are too new, and no statement would be
/// lost, it sees the one that is compiled for. The library's own code takes the CPU for a GPU.
pub(in crate::device::cpu) fn for_nvrtc(program: &Program, defined: &[&str]) -> Vec<Program> {
    let rewrite = |is_modern: bool| {
        let (mut is_users, mut edits) = (false, Vec::new());
        for token in tokens(&program.source) {
            if let Some((_, file)) = token.line_mark() {
                is_users = file != Program::GENERATED;
            }
            for part in token.parts().filter(|_| is_users) {
                if defined.contains(&part.text) {
                    edits.push((part.range(), format!("{:1$}", "KS_DEFINED", part.text.len())));
                } else if is_modern && part.text == MACRO {
                    edits.push((part.range(), STAND_IN.into()));
                }
            }
        }
        let options =
            [&program.options[..], &["-DKS_DEFINED".into(), format!("-D{STAND_IN}=900")]].concat();
        Program { source: super::apply(&program.source, edits), options, ..program.clone() }
    };
    let (modern, older) = (rewrite(true), rewrite(false));
    let has_older = modern.source != older.source
        && !super::for_host(program, Reading::Modern, false, false).hides_statements;
    [modern].into_iter().chain(has_older.then_some(older)).collect()
}
