//! Ranks the columns of a table by what they say about a target. See docs/feature-selection.md.

mod generated;
mod options;
mod ranking;
mod show;
#[cfg(test)]
mod tests;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use kernelsmith::{Device, Result};

use crate::options::Options;
use crate::ranking::Ranking;

fn main() -> ExitCode {
    let options = Options::parse();
    let ranking = match run(&options, Device::auto) {
        Ok(ranking) => ranking,
        Err(error) => {
            eprintln!("error: {}", options::with_flags(&error));
            return ExitCode::FAILURE;
        }
    };
    ranking.notes.iter().for_each(|note| eprintln!("note: {note}"));
    let text = if options.json { show::json(&ranking) } else { show::table(&ranking) };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the result: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(options: &Options, open_device: fn() -> Result<Device>) -> Result<Ranking> {
    let table = match &options.file {
        Some(file) => options.reader().read(file)?,
        None => options.reader().read_from(generated::table().as_bytes())?,
    };
    let target = table.find(options.target())?;
    Ranking::new(&open_device()?, &table, target, options)
}
