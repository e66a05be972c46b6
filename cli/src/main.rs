//! The `kernelsmith` command. It exits with 0, with 1 for findings, or with 2 for any other failure.

mod bind;
mod doctor;
mod json;
mod run;
mod values;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use kernelsmith::{Error, ErrorKind, Module, Result};

/// Binds, checks and profiles CUDA kernels, with a GPU or without one.
#[derive(Parser)]
#[command(name = "kernelsmith", version)]
enum Command {
    /// Prints a `raw_kernel!` block for the kernels of a file.
    Bind(Source),
    /// Runs a kernel on the CPU with every access checked.
    Check(run::Run),
    /// Counts a kernel's traffic to memory, line by line.
    Profile(run::Run),
    /// Tells which devices and compilers are found, and tries each.
    Doctor,
}

#[derive(Args)]
struct Source {
    /// A file of CUDA C.
    file: PathBuf,
    /// Defines a macro.
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Adds a folder of headers.
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<String>,
    /// Gives NVRTC an option, such as --use_fast_math, or forces a route with --cpu-route=ptx.
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    options: Vec<String>,
}

impl Source {
    fn configure(&self, module: Module) -> Module {
        let defines = self.defines.iter().map(|define| format!("-D{define}"));
        let folders = self.folders.iter().map(|folder| format!("-I{folder}"));
        defines
            .chain(folders)
            .chain(self.options.clone())
            .fold(module, |module, option| module.option(&option))
    }

    fn module(&self) -> Result<Module> {
        Module::from_file(&self.file).map(|module| self.configure(module))
    }
}

/// What a command prints, and whether that tells of findings.
struct Outcome {
    text: String,
    has_findings: bool,
}

fn mistake(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, message)
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Bind(source) => {
            bind::block(&source).map(|text| Outcome { text, has_findings: false })
        }
        Command::Check(run) => run.execute(false),
        Command::Profile(run) => run.execute(true),
        Command::Doctor => return u8::from(!doctor::examine()).into(),
    };
    match outcome {
        Ok(Outcome { text, has_findings }) => {
            // A reader such as `head` may have gone.
            let _ = writeln!(std::io::stdout(), "{}", text.trim_end());
            ExitCode::from(u8::from(has_findings))
        }
        Err(error) => {
            eprintln!("kernelsmith: {error}");
            ExitCode::from(2)
        }
    }
}
