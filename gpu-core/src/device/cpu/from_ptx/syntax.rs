//! What a module of PTX holds.

use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    pub files: HashMap<u64, &'a str>,
    /// Each is a file's number and a line, and then those of the calls that were inlined to get there.
    pub sites: Vec<Vec<(u64, usize)>>,
}

/// A register, a parameter or memory.
#[derive(Default)]
pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// Such as `reg` or `shared`.
    pub space: &'a str,
    pub kind: &'a str,
    pub align: usize,
    /// 0 for dynamic shared memory.
    pub bytes: usize,
    /// The values of its first elements.
    pub values: Vec<Operand<'a>>,
    pub is_extern: bool,
}

#[derive(Default)]
pub(super) struct Function<'a> {
    pub name: &'a str,
    /// Its results, its parameters, and then all that its body declares.
    pub variables: Vec<Variable<'a>>,
    pub passed: usize,
    pub max_threads: Option<u64>,
    pub scopes: Vec<Scope<'a>>,
    pub body: Vec<Instruction<'a>>,
}

/// A pair of braces.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub outer: Option<usize>,
    pub names: HashMap<&'a str, Meaning<'a>>,
}

pub(super) enum Meaning<'a> {
    /// The number of one of the function's variables.
    Variable(usize),
    /// As that, for the registers that are named by this and a number.
    Numbered(usize),
    /// The position of the next instruction.
    Label(usize),
    Targets(Vec<Operand<'a>>),
}

#[derive(Default)]
pub(super) struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    /// Without their dots.
    pub modifiers: Vec<&'a str>,
    /// `None` if they cannot be read.
    pub operands: Option<Vec<Operand<'a>>>,
    pub scope: usize,
    pub site: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand<'a> {
    /// A name, what follows its dot, and an offset.
    Name(&'a str, &'a str, u64),
    Integer(u64),
    Single(u32),
    Double(f64),
    Not(Box<Self>),
    /// One byte of an address, by its mask.
    Masked(u64, Box<Self>),
    /// `a|b`.
    Both(Box<Self>, Box<Self>),
    Address(Vec<Self>),
    /// In braces, or a call's parentheses.
    List(Vec<Self>),
}

impl<'a> Function<'a> {
    /// What `name` means in `scope`, and its number if it is one of several registers.
    pub fn find(&self, name: &'a str, scope: usize) -> Option<(&Meaning<'a>, &'a str)> {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        std::iter::successors(self.scopes.get(scope), |scope| self.scopes.get(scope.outer?))
            .find_map(|scope| {
                let numbered =
                    scope.names.get(stem).filter(|it| matches!(it, Meaning::Numbered(_)));
                scope
                    .names
                    .get(name)
                    .map(|it| (it, ""))
                    .or(numbered.map(|it| (it, &name[stem.len()..])))
            })
    }

    /// The positions to which an instruction may jump.
    pub fn targets(&self, instruction: &Instruction<'a>) -> Option<Vec<usize>> {
        let meaning = |operand: &Operand<'a>| {
            let Operand::Name(name, ..) = operand else { return None };
            Some(self.find(name, instruction.scope)?.0)
        };
        let label =
            |operand| if let Meaning::Label(at) = meaning(operand)? { Some(*at) } else { None };
        match (instruction.opcode, instruction.operands.as_deref()?) {
            ("bra", [target]) => Some(vec![label(target)?]),
            ("brx", [_, list]) => match meaning(list)? {
                Meaning::Targets(targets) => targets.iter().map(label).collect(),
                _ => None,
            },
            _ => None,
        }
    }
}

impl<'a> Instruction<'a> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn types(&self) -> Vec<&'a str> {
        self.modifiers.iter().copied().filter(|it| bits(it).is_some()).collect()
    }

    /// The elements of its vector.
    pub fn width(&self) -> usize {
        1 + usize::from(self.has("v2")) + 3 * usize::from(self.has("v4"))
    }
}

/// The size of a type that the translation has.
pub(super) fn bits(kind: &str) -> Option<usize> {
    Some(match kind {
        "pred" | "b1" => 1,
        "u2" | "s2" => 2,
        "u4" | "s4" => 4,
        "b8" | "u8" | "s8" | "e4m3" | "e5m2" => 8,
        "b16" | "u16" | "s16" | "f16" | "bf16" | "e4m3x2" | "e5m2x2" => 16,
        "b32" | "u32" | "s32" | "f32" | "tf32" | "f16x2" | "bf16x2" => 32,
        "b64" | "u64" | "s64" | "f64" => 64,
        _ => return None,
    })
}
