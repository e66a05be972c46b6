//! `check` and `profile`: one launch, with arguments from the command line.

use std::path::PathBuf;

use clap::Args;
use kernelsmith::{Device, Error, ErrorKind, Launch, Module, Result};

use crate::values::{self, Value};
use crate::{Outcome, Source, json, mistake};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    source: Source,
    /// The `__global__` function, such as blur or 'filters::blur<float, 3>'.
    kernel: String,
    /// NAME=VALUE for each parameter. A pointer takes zeros:N, iota:N, random:N, unwritten:N or a
    /// .npy file, a vector its lanes with commas between them, and a struct `zeros`.
    arguments: Vec<String>,
    /// The blocks along x, y and z.
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = extent)]
    grid: [u32; 3],
    /// The threads of a block.
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = extent)]
    block: [u32; 3],
    /// The bytes of dynamic shared memory.
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: usize,
    /// Runs all blocks at once, so that they can wait for each other.
    #[arg(long)]
    cooperative: bool,
    /// Reports all that CUDA's memory model calls a race.
    #[arg(long, conflicts_with = "device")]
    strict: bool,
    /// Runs on another device, such as cuda or cpu, which checks nothing.
    #[arg(long, default_value = "checked")]
    device: String,
    /// The architecture for a profile's registers and occupancy.
    #[arg(long, default_value = "sm_90")]
    arch: String,
    /// Saves each array that the kernel may write, as FOLDER/NAME.npy.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Prints JSON.
    #[arg(long)]
    json: bool,
}

fn extent(text: &str) -> Result<[u32; 3], String> {
    let sizes: Result<Vec<u32>, _> = text.split(',').map(|size| size.trim().parse()).collect();
    match sizes.as_deref() {
        Ok(&[x]) => Ok([x, 1, 1]),
        Ok(&[x, y]) => Ok([x, y, 1]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("expected up to three whole numbers, such as 32,8".into()),
    }
}

impl Run {
    pub fn execute(&self, is_profiled: bool) -> Result<Outcome> {
        let device: Device = if self.strict { "strict" } else { &self.device }.parse()?;
        let module = self.source.module()?;
        let parameters = module
            .parameters(&self.kernel, &device)
            .map_err(|error| self.list_kernels(&module, error))?;
        let mut values = values::read(&self.kernel, &parameters, &self.arguments, &device)?;
        let launch = Launch::new(self.grid, self.block).shared_bytes(self.shared).on(&device);
        let launch = if self.cooperative { launch.cooperative() } else { launch };
        let mut run = || {
            let arguments: Vec<_> = values.iter_mut().map(|value| value.argument()).collect();
            // SAFETY: a checked device stops a kernel that strays. On another, the user vouches for it.
            unsafe { module.launch(&self.kernel, launch, arguments) }
                .and_then(|()| device.synchronize())
        };
        let outcome = if is_profiled {
            device.profile_for(&self.arch, run).map(Some)
        } else {
            run().map(|()| None)
        };
        let text = match outcome {
            Err(error) if error.kind() == ErrorKind::Fault => {
                let text = if self.json { json::findings(Some(&error)) } else { error.to_string() };
                return Ok(Outcome { text, has_findings: true });
            }
            Err(error) => return Err(error),
            Ok(Some(profile)) if self.json => json::profile(&profile),
            Ok(Some(profile)) => profile.to_string(),
            Ok(None) if self.json => json::findings(None),
            Ok(None) => format!("{}: no findings on the {}", self.kernel, device.name()),
        };
        if let Some(folder) = &self.save {
            let failed = |error| {
                Error::new(ErrorKind::Io, format!("cannot make {}: {error}", folder.display()))
            };
            std::fs::create_dir_all(folder).map_err(failed)?;
            let mut written = parameters.iter().zip(&values).filter(|it| !it.0.is_const);
            written.try_for_each(|(parameter, value)| {
                Value::save(&**value, &folder.join(format!("{}.npy", parameter.name)))
            })?;
        }
        Ok(Outcome { text, has_findings: false })
    }

    /// A name that is no kernel's gets the list of those that are.
    fn list_kernels(&self, module: &Module, error: Error) -> Error {
        let names: Vec<_> = module.declarations().into_iter().map(|(name, _)| name).collect();
        let own = kernelsmith_lexer::function_name(&self.kernel).map_or("", |name| name.text);
        // A kernel in a namespace needs that too.
        let is_meant = |name: &String| {
            name == own || self.kernel.contains("::") && name.ends_with(&format!("::{own}"))
        };
        if names.iter().any(is_meant) {
            return error;
        }
        mistake(format!(
            "{} has no kernel `{}` with a body; it has {names:?}",
            self.source.file.display(),
            self.kernel
        ))
    }
}
