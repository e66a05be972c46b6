//! Compiles for a GPU with NVRTC, which is found and loaded at run time and needs no GPU itself.

mod headers;
mod library;
pub(crate) mod search;
#[cfg(test)]
mod tests;
mod usage;

use std::ffi::CString;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::JoinHandle;

use self::headers::Toolkit;
pub(crate) use self::headers::supplied;
use self::library::{Nvrtc, Output, Request};
use self::search::Installation;
pub(crate) use self::usage::usage;
use super::cache::{self, Key};
use super::{Program, diagnostics};
use crate::compile::tokens::flat_tokens;
use crate::error::{Error, Result, bail, make_error};

/// The newest major version of CUDA whose code the driver loads.
static DRIVER_MAJOR: AtomicU32 = AtomicU32::new(u32::MAX);

/// The text that NVRTC gets from us beside a program's own.
pub(super) const SUPPLIED: [&str; 2] = [headers::IMPLICIT, headers::STANDARD];

/// A compiled program.
#[derive(Debug)]
pub(crate) struct Cubin {
    /// What `cuModuleLoadData` takes: machine code, or PTX that ends in a zero byte.
    pub image: Vec<u8>,
    /// The symbol of [`Program::entry`].
    pub entry: CString,
    /// The symbols of [`Program::siblings`].
    pub siblings: Vec<CString>,
}

/// Passes over any NVRTC that is too new for a driver, given as `cuDriverGetVersion` reports it.
pub(crate) fn prefer_driver(version: u32) {
    DRIVER_MAJOR.store(version / 1000, Ordering::Relaxed);
}

/// Compiles to machine code for `sm_90` and the like, or to PTX for `compute_90`.
///
/// A program that is in the disk cache does not even load NVRTC.
pub(crate) fn compile(program: &Program, architecture: &str) -> Result<Cubin> {
    compile_with_any(program, architecture).map(|(cubin, _)| cubin)
}

/// As [`compile`], with NVRTC's version as 1000 × major + 10 × minor.
pub(super) fn compile_to_ship(program: &Program, architecture: &str) -> Result<(Cubin, u32)> {
    let (cubin, installation) = compile_with_any(program, architecture)?;
    let nvrtc = installation.load().map_err(|reason| search::failure(&[reason.into()]))?;
    Ok((cubin, 1000 * nvrtc.version.0 + 10 * nvrtc.version.1))
}

fn compile_with_any(
    program: &Program,
    architecture: &str,
) -> Result<(Cubin, &'static Installation)> {
    let target = Target::parse(architecture)?;
    let driver = DRIVER_MAJOR.load(Ordering::Relaxed);
    let mut refusals = Vec::new();
    for installation in search::installations() {
        let refused_before = refusals.len();
        let mut build = || {
            let nvrtc = installation.load().map_err(str::to_owned);
            match nvrtc.and_then(|nvrtc| {
                Ok((nvrtc, target.fit(nvrtc.version.0, &nvrtc.architectures, driver)?))
            }) {
                Ok((nvrtc, target)) => build(installation, nvrtc, program, &target),
                Err(reason) => {
                    refusals.push(format!("{}: {reason}", installation.path.display()));
                    bail!(Unavailable, "{reason}")
                }
            }
        };
        let entry = match key(installation, program, architecture) {
            Some(key) => cache::get_or_build(&key, build),
            None => build(),
        };
        if refusals.len() == refused_before {
            return unpack(&entry?, program.siblings.len())
                .map(|cubin| (cubin, installation))
                .ok_or_else(|| make_error!(Compile, "{}: NVRTC gave no code", program.name));
        }
    }
    Err(search::failure(&refusals).during(&program.name))
}

/// The version, path and headers of each copy that loads, best first.
pub(crate) fn describe() -> Vec<String> {
    let mut versions = std::collections::HashSet::new();
    let describe = |installation: &Installation| {
        let (major, minor) = installation.load().ok()?.version;
        // The system's loader answers a bare name with a copy that is already loaded.
        if !versions.insert((major, minor)) && installation.path.is_relative() {
            return None;
        }
        let (path, headers) = (installation.path.display(), &installation.toolkit().folders);
        Some(match &headers[..] {
            [] => format!("{major}.{minor} at {path}, with no headers"),
            _ => format!("{major}.{minor} at {path}, with headers in {headers:?}"),
        })
    };
    search::installations().iter().filter_map(describe).collect()
}

/// A thread that prepares NVRTC. Dropping it waits, because a process must not exit inside NVRTC.
pub(crate) struct WarmUp(Option<JoinHandle<()>>);

impl Drop for WarmUp {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}

/// Finds NVRTC and, if the cache is new, pays for its slow first compilation.
///
/// Call it after [`prefer_driver`], and hold the result while the context is created.
pub(crate) fn warm_up() -> WarmUp {
    let prepare = || {
        let mut program = Program { entry: "warm_up".into(), ..Program::default() };
        program.push("__global__ void warm_up(float* x) { x[threadIdx.x] *= 2; }");
        // A failure comes again, and is reported, with the first real kernel.
        let _ = compile(&program, "sm_80");
    };
    WarmUp(std::thread::Builder::new().stack_size(library::STACK_BYTES).spawn(prepare).ok())
}

/// Whether an architecture is that of a Jetson or its kin, which shares machine code with no other.
pub(super) fn is_tegra(number: u32) -> bool {
    [53, 62, 72, 87, 88, 101, 110].contains(&number)
}

/// An architecture, such as `sm_90a`.
pub(super) struct Target<'a> {
    pub is_ptx: bool,
    pub number: u32,
    pub suffix: &'a str,
}

impl<'a> Target<'a> {
    pub fn parse(name: &'a str) -> Result<Self> {
        let parsed = name.split_once('_').and_then(|(kind, rest)| {
            let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest);
            let (number, suffix) = (digits.parse().ok()?, &rest[digits.len()..]);
            (matches!(kind, "sm" | "compute") && number >= 10).then_some(Self {
                is_ptx: kind != "sm",
                number,
                suffix,
            })
        });
        parsed.ok_or_else(|| {
            make_error!(Argument, "`{name}` is not an architecture; write one such as `sm_90`")
        })
    }

    /// What an NVRTC of this `major` version can make for the architecture, or why it is of no use.
    fn fit(&self, major: u32, known: &[u32], driver: u32) -> Result<Self, String> {
        if major > driver {
            return Err(format!("it is for CUDA {major}, and the driver is for CUDA {driver}"));
        }
        if known.contains(&self.number) {
            return Ok(Self { ..*self });
        }
        match known.iter().filter(|&&number| number < self.number && !is_tegra(number)).max() {
            // The driver of a newer card finishes the compilation.
            Some(&number) => Ok(Self { is_ptx: true, number, suffix: "" }),
            None => Err(format!("it does not know sm_{}, only {known:?}", self.number)),
        }
    }
}

/// Everything that decides the result, unless some of it is out of sight.
fn key(installation: &Installation, program: &Program, architecture: &str) -> Option<Key> {
    if has_unseen_source(program) {
        return None;
    }
    let settings = format!(
        "nvrtc {} {architecture} {} {} {:?} {:?} {:?}",
        env!("CARGO_PKG_VERSION"),
        installation.identity()?,
        if has_include(program) { &installation.toolkit().identity } else { "" },
        program.entry,
        program.siblings,
        program.options,
    );
    // Code that was cached under a newer driver must not reach an older one.
    let driver = DRIVER_MAJOR.load(Ordering::Relaxed).min(installation.major.unwrap_or(u32::MAX));
    let parts = [settings.as_str(), headers::IMPLICIT, headers::STANDARD, &program.source];
    let [settings, implicit, standard, source] = parts.map(str::as_bytes);
    Some(Key::new(&[settings, &driver.to_le_bytes(), implicit, standard, source]))
}

/// Whether an option has NVRTC read a file.
pub(super) fn has_unseen_source(program: &Program) -> bool {
    program.options.iter().any(|option| option.contains("-include"))
}

/// Whether the toolkit's headers can matter. Most programs are spared the search for them.
fn has_include(program: &Program) -> bool {
    let is_include = |word| matches!(word, "include" | "include_next" | "__has_include");
    flat_tokens(&program.source).any(|token| token.is_in_directive && is_include(token.text))
}

/// Makes a cache entry: each symbol with a zero byte after it, and then the image.
fn build(
    installation: &Installation,
    nvrtc: &Nvrtc,
    program: &Program,
    target: &Target,
) -> Result<Vec<u8>> {
    let toolkit = has_include(program).then(|| installation.toolkit());
    let entries: Vec<&str> =
        [&program.entry].into_iter().chain(&program.siblings).map(String::as_str).collect();
    let mut source =
        format!("{}#line 1 \"{}\"\n{}", headers::IMPLICIT, Program::GENERATED, program.source);
    let mut headers = headers::in_memory();
    if toolkit.is_some_and(Toolkit::has_bare_names) {
        headers::rename_apart(&mut source, &mut headers);
    }
    let attempt = |extra: &[&str]| {
        let mut options = options(nvrtc, program, target, toolkit);
        options.extend(extra.iter().copied().map(str::to_owned));
        let output = match target.is_ptx {
            true => Output::Ptx,
            false if options.iter().any(|it| it == usage::WANTS_LOG) => Output::Log,
            false => Output::Cubin,
        };
        let (source, headers, entries) = (&*source, &*headers, &*entries);
        nvrtc.compile(&Request { source, headers, entries, options: &options, output })
    };

    // Leaving out textures and the runtime's declarations saves a fifth of the time.
    let is_lean = nvrtc.version >= (12, 4) && toolkit.is_none();
    // A function with no `__device__` compiles on the CPU device, and so it must here. The option
    // is a second choice because it also gives every constant a place in device memory.
    let lenient = "-default-device";
    let mut outcome =
        attempt(if is_lean { &["--minimal"] } else { &[] }).or_else(|_| attempt(&[lenient]));
    if outcome.as_ref().is_err_and(|log| log.contains("invalid redeclaration of type name")) {
        outcome = attempt(&[lenient, "-DKERNELSMITH_OWN_INTEGERS"]).or(outcome);
    }
    outcome.map_err(|log| explain(program, &log, nvrtc, toolkit))
}

fn options(
    nvrtc: &Nvrtc,
    program: &Program,
    target: &Target,
    toolkit: Option<&Toolkit>,
) -> Vec<String> {
    let kind = if target.is_ptx { "compute" } else { "sm" };
    let mut options = vec![format!("-arch={kind}_{}{}", target.number, target.suffix)];
    options.extend(["--device-int128", "-w"].map(str::to_owned));
    if !program.options.iter().any(|option| option.trim_start_matches('-').starts_with("std")) {
        options.push("-std=c++17".into());
    }
    if nvrtc.version >= (12, 9) {
        // Its own cache would start the driver, and store everything a second time.
        options.push("--no-cache".into());
    }
    options.extend(program.options.iter().cloned());
    let folders = toolkit.iter().flat_map(|toolkit| &toolkit.folders);
    options.extend(folders.map(|folder| format!("-I{}", folder.display())));
    options
}

fn explain(program: &Program, log: &str, nvrtc: &Nvrtc, toolkit: Option<&Toolkit>) -> Error {
    let report = diagnostics::explain(program, log);
    match toolkit.and_then(|toolkit| toolkit.advice(log, nvrtc.version.0)) {
        Some(advice) => make_error!(Unavailable, "{report}\n\n{advice}"),
        None => report,
    }
}

fn unpack(entry: &[u8], siblings: usize) -> Option<Cubin> {
    let mut parts = entry.splitn(siblings + 2, |&byte| byte == 0);
    let mut symbol = || CString::new(parts.next()?).ok();
    let (entry, siblings) = (symbol()?, (0..siblings).map(|_| symbol()).collect::<Option<_>>()?);
    let image = parts.next().filter(|image| !image.is_empty())?.to_vec();
    Some(Cubin { image, entry, siblings })
}
