//! A GPU's answers in a file, so that the CPU is held to them where there is no GPU.
//!
//! Each table has two arrays: a line of text for each call, and the bytes of all answers.

use std::collections::HashMap;
use std::path::Path;

use kernelsmith::Result;
use kernelsmith::files::{Npz, NpzWriter};
use kernelsmith::prelude::*;

use super::calls::{Answers, Table};

/// Only the bytes that some answer of a call uses are kept.
fn width(answers: &Answers) -> usize {
    8 - answers.bits.iter().max().unwrap().leading_zeros() as usize / 8
}

pub fn save(path: &Path, tables: &[(Table, Vec<Answers>)]) -> Result<()> {
    let (mut file, cpu) = (NpzWriter::create(path)?.compressed(), Device::cpu()?);
    for (table, answers) in tables {
        let (mut lines, mut bytes) = (String::new(), Vec::<u8>::new());
        for (call, answers) in table.calls.iter().zip(answers) {
            let (Answers { letter, bits }, width) = (answers, width(answers));
            lines += &format!("{letter} {} {width} {}\n", bits.len(), call.text);
            bits.iter().for_each(|bits| bytes.extend(&bits.to_le_bytes()[..width]));
        }
        let lines = Array::from_slice(&cpu, lines.as_bytes())?;
        file = file.add(&format!("{} calls", table.name), lines)?;
        file = file.add(table.name, Array::from_slice(&cpu, &bytes)?)?;
    }
    file.finish()
}

/// The answers to each call of a table, by the call's text.
pub fn load(path: &Path, table: &str) -> Result<HashMap<String, Answers>> {
    let (mut file, cpu) = (Npz::open(path)?, Device::cpu()?);
    let lines = file.load::<u8>(&cpu, &format!("{table} calls"))?.to_vec()?;
    let mut bytes = file.load::<u8>(&cpu, table)?.to_vec()?.into_iter();
    let read = |line: &str| {
        let [letter, count, width, text] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line:?} does not describe a call");
        };
        let [count, width] = [count, width].map(|it| it.parse::<usize>().unwrap());
        let answer = |_| (0..width).map(|at| u64::from(bytes.next().unwrap()) << (8 * at)).sum();
        let bits = (0..count).map(answer).collect();
        (text.to_owned(), Answers { letter: letter.parse().unwrap(), bits })
    };
    Ok(String::from_utf8(lines).unwrap().lines().map(read).collect())
}
