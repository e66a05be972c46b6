//! Finds the host's C++ compiler and runs it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use once_cell::sync::OnceCell;

use super::SourceFile;
use super::library::scratch_folder;
use crate::error::{Result, bail, make_error};

const USUAL_NAMES: [&str; 3] = ["c++", "g++", "clang++"];

const OPTIONS: &[&str] = &[
    "-std=gnu++17",
    "-pipe",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-stack-protector",
    "-fno-asynchronous-unwind-tables",
    "-fdiagnostics-color=never",
];

/// Leaving out the C++ library halves the time to link. `-Bsymbolic` keeps two kernels from
/// sharing a variable template, which GCC exports whatever the visibility.
const LIBRARIES: &[&str] = if cfg!(target_os = "linux") {
    &["-nostdlib", "-Wl,--no-undefined,-Bsymbolic", "-lm", "-lc", "-lgcc"]
} else {
    &[]
};

/// A compiler that takes GCC's options.
pub(crate) struct Compiler {
    program: PathBuf,
    /// Those of `CXX`, then ours.
    options: Vec<String>,
    identity: String,
}

impl Compiler {
    /// The compiler that `CXX` names, or else the first of the usual ones that runs.
    pub fn get() -> Result<&'static Self> {
        static FOUND: OnceCell<Compiler> = OnceCell::new();
        FOUND.get_or_try_init(|| Self::find(std::env::var_os("CXX")))
    }

    fn find(chosen: Option<OsString>) -> Result<Self> {
        if !cfg!(all(unix, any(target_arch = "x86_64", target_arch = "aarch64"))) {
            bail!(
                Unavailable,
                "the CPU device runs on Linux and macOS, on x86-64 and AArch64; use a GPU or, on \
                 Windows, WSL"
            );
        }
        if let Some(chosen) = chosen.filter(|chosen| !chosen.is_empty()) {
            return Self::probe_command(&chosen).map_err(|why| {
                make_error!(
                    Unavailable,
                    "the CPU device needs a C++ compiler, and CXX is {chosen:?}, which {why}; set \
                     CXX to g++ or clang++, or unset it"
                )
            });
        }
        let mut tried = Vec::new();
        for name in USUAL_NAMES {
            match Self::probe(name.into(), Vec::new()) {
                Ok(compiler) => return Ok(compiler),
                Err(why) => tried.push(format!("`{name}` {why}")),
            }
        }
        bail!(
            Unavailable,
            "the CPU device needs a C++ compiler: {}; install one (`apt install g++`, or \
             `xcode-select --install` on macOS), or set CXX to its path",
            tried.join(", ")
        )
    }

    /// `command` is a path, which may hold spaces, or else words such as `ccache g++ -m64`.
    fn probe_command(command: &OsString) -> Result<Self, String> {
        Self::probe(command.into(), Vec::new()).or_else(|why| {
            let mut words = command.to_str().unwrap_or_default().split_whitespace();
            match words.next() {
                Some(first) => Self::probe(first.into(), words.map(String::from).collect()),
                None => Err(why),
            }
        })
    }

    fn probe(mut program: PathBuf, mut options: Vec<String>) -> Result<Self, String> {
        // Builds run in a folder of their own.
        if program.components().count() > 1 {
            program = std::path::absolute(&program).unwrap_or(program);
        }
        let answer = Command::new(&program).args(&options).arg("--version").output();
        let version = match answer {
            Ok(answer) if answer.status.success() => answer.stdout,
            Ok(answer) => return Err(format!("failed ({})", answer.status)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err("was not found".into());
            }
            Err(error) => return Err(format!("did not start ({error})")),
        };
        options.extend(OPTIONS.iter().chain(instruction_set()).map(|&option| option.into()));
        let version = String::from_utf8_lossy(&version);
        let identity = format!("{version} {} {options:?} {LIBRARIES:?}", std::env::consts::ARCH);
        Ok(Self { program, options, identity })
    }

    /// All that decides the output, but for the source and the options given to [`Self::build`].
    pub fn identity(&self) -> &str {
        &self.identity
    }

    pub fn is_clang(&self) -> bool {
        self.identity.contains("clang")
    }

    /// Returns the bytes of a shared library, or the compiler's log if it refuses the source.
    pub fn build(
        &self,
        source: &str,
        headers: &[SourceFile],
        options: &[&str],
    ) -> Result<Result<Vec<u8>, String>> {
        let folder = scratch_folder()?;
        let failed =
            |error| make_error!(Io, "cannot run {self} in {}: {error}", folder.path().display());
        std::fs::write(folder.path().join("source.cpp"), source).map_err(failed)?;
        for (name, text) in headers {
            std::fs::write(folder.path().join(name), text).map_err(failed)?;
        }
        let mut command = Command::new(&self.program);
        // A program may catch Ctrl-C, which a terminal would otherwise send to the compiler too.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let answer = command
            .args(&self.options)
            .args(options)
            .args(["source.cpp", "-o", "library"])
            .args(LIBRARIES)
            .current_dir(folder.path())
            .env("LC_ALL", "C")
            .env("TMPDIR", folder.path())
            .stdin(Stdio::null())
            .output()
            .map_err(failed)?;
        if !answer.status.success() {
            let log = String::from_utf8_lossy(&answer.stderr);
            if log.trim().is_empty() {
                bail!(Unavailable, "{self} failed with no message ({})", answer.status);
            }
            return Ok(Err(log.into_owned()));
        }
        let read = |name| std::fs::read(folder.path().join(name));
        // On macOS, debugging information goes to a file of its own.
        let output = read("library.dSYM/Contents/Resources/DWARF/library");
        output.or_else(|_| read("library")).map(Ok).map_err(failed)
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}`", self.program.display())
    }
}

/// Spelled out, unlike `-march=native`, so that machines can share a cache.
fn instruction_set() -> &'static [&'static str] {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("fma") && has!("bmi2") && has!("f16c") && has!("lzcnt") {
            return &["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mf16c", "-mlzcnt", "-mpopcnt"];
        }
    }
    &[]
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn a_missing_compiler_is_named_with_the_fix() {
        let error = Compiler::find(Some("/no such/compiler".into())).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        let message = error.to_string();
        assert!(message.contains("/no such/compiler") && message.contains("set CXX"), "{message}");
    }

    #[test]
    fn options_in_the_variable_reach_the_compiler_and_the_key() {
        let plain = Compiler::get().unwrap();
        let command = format!("{} -DANSWER=42", plain.program.display());
        let chosen = Compiler::find(Some(command.into())).unwrap();
        assert_ne!(chosen.identity(), plain.identity());
        assert!(chosen.build("static_assert(ANSWER == 42);", &[], &[]).unwrap().is_ok());
        assert!(plain.build("static_assert(ANSWER == 42);", &[], &[]).unwrap().is_err());
    }
}
