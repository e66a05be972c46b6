//! Reads the tables of calls, and puts each to a device as one kernel.
//!
//! A line of a table is a [`Tolerance`] and an expression, in which `{a|b}` stands
//! for each choice in turn. `f0` is the first argument as a float, and `d1` the second as a double.
//! The other types are `h` and `H` (a 16-bit float and a pair), `s`, `i`, `u`, `l`, `q` (`short` to
//! `unsigned long long`) and `k` (a small `int`). `t` is the thread. A line that starts with `>`
//! goes before the kernel.

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::tolerance::Tolerance;
use super::values::{Format, VALUES, arguments};

const MOST_ARGUMENTS: usize = 4;

pub const TABLES: [&str; 9] = [
    "maths",
    "rounding",
    "integers",
    "half",
    "bfloat16",
    "complex",
    "memory",
    "groups",
    "declarations",
];

pub struct Table {
    pub name: &'static str,
    /// The format that `h` stands for.
    pub narrow: Format,
    pub preamble: String,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub text: String,
    pub tolerance: Tolerance,
    /// The type of each parameter.
    pub letters: Vec<char>,
}

/// The letter of a call's result, and its bits for each choice of arguments.
#[derive(Clone)]
pub struct Answers {
    pub letter: char,
    pub bits: Vec<u64>,
}

fn text_of(table: &str) -> String {
    match table {
        "maths" => include_str!("tables/maths.txt").into(),
        "rounding" => include_str!("tables/rounding.txt").into(),
        "integers" => include_str!("tables/integers.txt").into(),
        "half" => include_str!("tables/halves.txt").into(),
        "bfloat16" => text_of("half")
            .replace("half", "bfloat16")
            .replace("fp16", "bf16")
            .replace("FP16", "BF16"),
        "complex" => include_str!("tables/complex.txt").into(),
        "memory" => include_str!("tables/memory.txt").into(),
        "groups" => include_str!("tables/groups.txt").into(),
        "declarations" => include_str!("tables/declarations.txt").into(),
        _ => panic!("no table is called {table}"),
    }
}

pub fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else { return vec![pattern.into()] };
    let (choices, after) = rest.split_once('}').unwrap();
    choices.split('|').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
}

fn parameters(text: &str) -> Vec<char> {
    let letter =
        |at| "fdhHsiulqk".chars().find(|it| words(text).any(|word| word == format!("{it}{at}")));
    (0..MOST_ARGUMENTS).map_while(letter).collect()
}

impl Table {
    pub fn named(name: &'static str) -> Self {
        let narrow = if name == "bfloat16" { Format::Bfloat } else { Format::Half };
        let mut table = Self { name, narrow, preamble: String::new(), calls: Vec::new() };
        for line in text_of(name).lines() {
            match line.split_once(' ') {
                None | Some(("//", _)) => {}
                Some((">", code)) => table.preamble += &format!("{code}\n"),
                Some((tolerance, pattern)) => {
                    table.calls.extend(expand(pattern).into_iter().map(|text| Call {
                        letters: parameters(&text),
                        tolerance: Tolerance::parse(tolerance),
                        text,
                    }));
                }
            }
        }
        table
    }

    pub fn module(&self) -> Module {
        let case =
            |(at, call): (usize, &Call)| format!("\\\ncase {at}: result = ({}); break;", call.text);
        let cases: String = self.calls.iter().enumerate().map(case).collect();
        let kernel = include_str!("answer.cu");
        Module::new(&format!("{}#define CALLS {cases}\n{kernel}", self.preamble))
    }

    pub fn ask(&self, device: &Device) -> Result<Vec<Answers>> {
        let (mut questions, mut counts) = (Vec::new(), Vec::new());
        for (at, call) in self.calls.iter().enumerate() {
            let choices = arguments(&call.letters, self.narrow);
            counts.push(choices.len());
            for arguments in choices {
                let mut question = [at as u64; 1 + MOST_ARGUMENTS];
                question[1..][..arguments.len()].copy_from_slice(&arguments);
                questions.push(question);
            }
        }
        let launch = Launch::new((questions.len() / VALUES) as u32, VALUES as u32);
        let mut answers = Array::<u64>::zeros(device, [questions.len(), 2])?;
        let questions = Array::from_slice(device, questions.as_flattened())?;
        // SAFETY: each thread has one question and room for one answer.
        unsafe { self.module().launch("answer", launch, (&questions, &mut answers)) }?;

        let answers = answers.to_vec()?;
        let mut answers = answers.chunks(2);
        let collect = |count| {
            let own: Vec<_> = answers.by_ref().take(count).collect();
            Answers { letter: own[0][1] as u8 as char, bits: own.iter().map(|it| it[0]).collect() }
        };
        Ok(counts.into_iter().map(collect).collect())
    }
}
