//! Bundles: compiled kernels that an application ships, so that a GPU needs no NVRTC.
//!
//! An entry is found by a hash of its complete source, so one for other source is never used.

mod format;
pub(crate) mod picks;
mod writer;

use std::ffi::CString;
use std::sync::{LazyLock, PoisonError, RwLock};

use self::format::{Entry, Fingerprint};
pub(crate) use self::writer::{add, is_being_made};
use super::nvrtc::{self, Cubin, Target};
use super::{Program, folders};
use crate::error::{Error, ErrorKind, Result, make_error};

const PATH: &str = "KERNELSMITH_BUNDLE";
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The entries of all bundles, which last as long as the process.
static LOADED: RwLock<Vec<&[Entry]>> = RwLock::new(Vec::new());

/// Hands the library a bundle of precompiled kernels, so that a GPU needs only its driver.
///
/// To make one, on a machine with NVRTC and no GPU, run the application or its tests with
/// `KERNELSMITH_PRECOMPILE=sm_80,sm_90` and `KERNELSMITH_BUNDLE=app.kernels`. During such a run this
/// call does nothing, so the file may start empty.
///
/// Call it before the first kernel, once for each bundle. A damaged one is an error, and none of it
/// is used. A bundle is machine code: trust it as far as you would an executable.
///
/// ```no_run
/// # use kernelsmith_core as kernelsmith;
/// # macro_rules! include_bytes { ($path:literal) => { &[] } }
/// kernelsmith::load_bundle(include_bytes!("app.kernels"))?;
/// # kernelsmith::Result::<()>::Ok(())
/// ```
pub fn load_bundle(bytes: &[u8]) -> Result<()> {
    if is_being_made() {
        return Ok(());
    }
    format::read(bytes).map(keep).map_err(|error| error.during("load_bundle"))
}

fn keep(entries: Vec<Entry>) {
    LOADED.write().unwrap_or_else(PoisonError::into_inner).push(entries.leak());
}

/// Every bundle that the program or the variable has given.
fn bundles() -> Result<Vec<&'static [Entry]>> {
    static NAMED: LazyLock<Result<()>> = LazyLock::new(|| {
        let Some(path) = folders::from_variable(PATH).filter(|_| !is_being_made()) else {
            return Ok(());
        };
        let bytes = std::fs::read(&path).map_err(|error| make_error!(Io, "{error}"));
        let entries = bytes.and_then(|bytes| format::read(&bytes));
        entries.map(keep).map_err(|error| error.during(&format!("{PATH}={}", path.display())))
    });
    NAMED.clone()?;
    Ok(LOADED.read().unwrap_or_else(PoisonError::into_inner).clone())
}

/// Whether any bundle is loaded.
pub(crate) fn is_loaded() -> bool {
    bundles().is_ok_and(|bundles| !bundles.is_empty())
}

/// A line for each bundle.
pub(crate) fn describe() -> Vec<String> {
    let describe = |entries: &&[Entry]| {
        if entries.is_empty() {
            return "no entries".into();
        }
        let architectures = list(entries.iter().map(|entry| &entry.architecture));
        let releases = list(entries.iter().map(|entry| &entry.release));
        format!("{} entries for {architectures}, from kernelsmith {releases}", entries.len())
    };
    bundles().map_or_else(|error| vec![error.to_string()], |all| all.iter().map(describe).collect())
}

/// What decides which code a GPU can load.
#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    /// 90 for `sm_90`.
    pub architecture: u32,
    /// As `cuDriverGetVersion` reports it.
    pub driver: u32,
}

impl Gpu {
    /// The program's code from a bundle, or else from NVRTC.
    pub fn code(self, program: &Program) -> Result<Cubin> {
        let compile = || nvrtc::compile(program, &format!("sm_{}", self.architecture));
        let bundles = bundles().map_err(|error| error.during(&program.name))?;
        if bundles.is_empty() {
            return compile();
        }
        let entries = bundles.iter().copied().flatten();
        self.best(entries.clone(), &fingerprints(program)).map(Ok).unwrap_or_else(|| {
            compile().map_err(|error| match error.kind() {
                ErrorKind::Unavailable => self.explain_miss(program, entries.collect(), &error),
                _ => error,
            })
        })
    }

    fn best<'a>(
        self,
        entries: impl Iterator<Item = &'a Entry>,
        wanted: &[Fingerprint],
    ) -> Option<Cubin> {
        let held = entries.filter(|entry| entry.holds(wanted));
        let best = held.filter_map(|it| Some((self.rank(it)?, it))).max_by_key(|(rank, _)| *rank);
        best?.1.cubin(wanted)
    }

    /// How well the entry suits, if it loads at all. Machine code beats PTX, and newer beats older.
    fn rank(self, entry: &Entry) -> Option<(bool, u32)> {
        let Target { is_ptx, number, suffix } = Target::parse(&entry.architecture).ok()?;
        let stands_alone = nvrtc::is_tegra(number) || nvrtc::is_tegra(self.architecture);
        let is_in_family = match stands_alone {
            true => number == self.architecture,
            false => number / 10 == self.architecture / 10,
        };
        let suits_card = match suffix {
            "a" => number == self.architecture,
            _ => number <= self.architecture && (is_in_family || is_ptx && suffix.is_empty()),
        };
        // The driver finishes PTX itself, so it must know that very version.
        let precision = if is_ptx { 1 } else { 1000 };
        let suits_driver = entry.cuda / precision <= self.driver / precision;
        (suits_card && suits_driver).then_some((!is_ptx, number))
    }

    fn explain_miss(self, program: &Program, entries: Vec<&Entry>, no_compiler: &Error) -> Error {
        let (own, wanted) = (format!("sm_{}", self.architecture), fingerprints(program));
        let held = || entries.iter().filter(|entry| entry.holds(&wanted));
        let version = |cuda: u32| format!("{}.{}", cuda / 1000, cuda % 1000 / 10);
        let any_driver = Self { driver: u32::MAX, ..self };
        let reason = if let Some(entry) = held().find(|entry| any_driver.rank(entry).is_some()) {
            let (needed, found) = (version(entry.cuda), version(self.driver));
            format!(
                "its code is from NVRTC {needed}, and the driver is for CUDA {found}. Update the \
                 driver, or make the bundle with an older NVRTC"
            )
        } else if held().next().is_some() {
            let others = list(held().map(|entry| &entry.architecture));
            format!("it has it only for {others}. Add {own} to KERNELSMITH_PRECOMPILE")
        } else {
            let cause = match entries.iter().find(|entry| entry.release != RELEASE) {
                Some(old) => format!("it is from kernelsmith {}, not {RELEASE}", old.release),
                None if !entries.iter().any(|entry| entry.name == program.name) => {
                    "the run that made it never called this kernel".into()
                }
                None if program.siblings.is_empty() => {
                    "it has the kernel only with other types, constants or source, which an upgrade \
                     of kernelsmith changes too".into()
                }
                None => "no one run called all these kernels that share variables".into(),
            };
            format!(
                "{cause}. Run code that makes this call with KERNELSMITH_PRECOMPILE={own} and \
                 {PATH} set, and ship the new bundle"
            )
        };
        make_error!(
            Unavailable,
            "{}: the bundle has no code for this kernel on {own}: {reason}.\n\
             Nor can it be compiled here: {no_compiler}",
            program.name
        )
    }
}

impl Entry {
    fn symbol(&self, kernel: &Fingerprint) -> Option<&[u8]> {
        self.kernels.iter().find(|(held, _)| held == kernel).map(|(_, symbol)| &symbol[..])
    }

    fn holds(&self, kernels: &[Fingerprint]) -> bool {
        kernels.iter().all(|kernel| self.symbol(kernel).is_some())
    }

    fn cubin(&self, kernels: &[Fingerprint]) -> Option<Cubin> {
        let mut symbols = kernels.iter().map(|kernel| CString::new(self.symbol(kernel)?).ok());
        let (entry, siblings) = (symbols.next()??, symbols.collect::<Option<_>>()?);
        Some(Cubin { image: self.image.clone(), entry, siblings })
    }
}

/// One for the program's entry, and one for each sibling. Each is that of the kernel by itself, so
/// a module serves any of its kernels, in whatever order a run comes to them.
fn fingerprints(program: &Program) -> Vec<Fingerprint> {
    let of = |program: &Program| fingerprint(nvrtc::SUPPLIED, program);
    match &program.apart[..] {
        [] => vec![of(program)],
        programs => programs.iter().map(of).collect(),
    }
}

fn fingerprint(supplied: [&str; 2], program: &Program) -> Fingerprint {
    let own = [&program.source, &program.entry].into_iter().chain(&program.options);
    // A bundle that was made on Linux must serve a build from a checkout on Windows.
    let parts = supplied.into_iter().chain(own.map(String::as_str));
    format::fingerprint(parts.map(|part| part.replace("\r\n", "\n")))
}

fn list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: std::collections::BTreeSet<_> = names.map(String::as_str).collect();
    Vec::from_iter(names).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(source: &str) -> Program {
        Program { name: "k".into(), source: source.into(), ..Program::default() }
    }

    fn entry(architecture: &str, cuda: u32, sources: &[&str]) -> Entry {
        let kernel = |source: &&str| (fingerprints(&program(source))[0], source.as_bytes().into());
        Entry {
            name: "k".into(),
            release: RELEASE.into(),
            architecture: architecture.into(),
            cuda,
            image: vec![1],
            kernels: sources.iter().map(kernel).collect(),
        }
    }

    #[test]
    fn code_serves_the_cards_and_drivers_that_can_load_it() {
        for (made_for, cuda, cards) in [
            ("sm_80", 12_000, &[80, 86, 89][..]),
            ("sm_86", 13_040, &[86, 89]),
            ("sm_87", 13_000, &[87]),
            ("compute_75", 13_000, &[75, 80, 86, 87, 89, 90, 100, 101, 103, 120]),
            ("sm_100a", 13_000, &[100]),
            ("sm_100f", 13_000, &[100, 103]),
            ("compute_100f", 13_000, &[100, 103]),
            ("compute_90", 13_000, &[90, 100, 101, 103, 120]),
            ("compute_90", 13_010, &[]),
            ("sm_90", 14_000, &[]),
            ("unknown", 12_000, &[]),
        ] {
            let entry = entry(made_for, cuda, &["a"]);
            let mut served = vec![75, 80, 86, 87, 89, 90, 100, 101, 103, 120];
            served.retain(|&it| Gpu { architecture: it, driver: 13_000 }.rank(&entry).is_some());
            assert_eq!(served, cards, "{made_for} from {cuda}");
        }
        let rank = |name| Gpu { architecture: 89, driver: 13_000 }.rank(&entry(name, 0, &["a"]));
        assert!(["compute_89", "sm_80", "sm_86"].map(rank).is_sorted());
    }

    /// Release b081a68 made this bundle, for `sm_80,compute_75` with NVRTC 13.0, from the texts in
    /// the other file, which zero bytes part. Never make them anew.
    #[test]
    fn the_bundle_of_an_older_release_serves_unchanged_source_and_no_other() {
        let entries = format::read(include_bytes!("b081a68.kernels")).unwrap();
        let texts: Vec<_> = include_str!("b081a68.source").split('\0').collect();
        let [implicit, standard, source, entry] = texts[..] else { panic!("there are four texts") };
        let code = |architecture, source: &str| {
            let program = Program { entry: entry.into(), ..program(source) };
            let wanted = [fingerprint([implicit, standard], &program)];
            Gpu { architecture, driver: 13_000 }.best(entries.iter(), &wanted)
        };
        for (card, is_ptx) in [(75, true), (80, false), (86, false), (87, true), (90, true)] {
            let cubin = code(card, source).unwrap();
            assert_eq!(cubin.entry.to_bytes(), entry.as_bytes());
            assert_eq!(!cubin.image.starts_with(b"\x7fELF"), is_ptx, "sm_{card}");
        }
        assert!(code(80, &source.replace("*= 2", "*= 3")).is_none());
    }

    #[test]
    fn a_module_serves_any_of_its_kernels_in_any_order() {
        let entry = entry("sm_90", 13_000, &["a", "b", "c"]);
        let family = |[a, b]: [&str; 2]| {
            fingerprints(&Program { apart: vec![program(a), program(b)], ..Program::default() })
        };
        let cubin = entry.cubin(&family(["c", "a"])).unwrap();
        assert_eq!((&*cubin.entry, &cubin.siblings[..]), (c"c", &[c"a".to_owned()][..]));
        assert!(!entry.holds(&family(["c", "d"])));
    }

    #[test]
    fn source_entry_and_options_all_change_the_fingerprint() {
        let plain = program("a");
        for changed in [
            program("a "),
            Program { entry: "other".into(), ..plain.clone() },
            Program { options: vec!["--use_fast_math".into()], ..plain.clone() },
        ] {
            assert_ne!(fingerprints(&changed), fingerprints(&plain));
        }
    }

    #[test]
    fn line_ends_leave_the_fingerprint_alone() {
        let of = |text: &str| {
            let mut program = Program::default();
            program.push_snippet(&crate::compile::Snippet::whole_file("k.cu", text));
            fingerprints(&program)
        };
        assert_eq!(of("#pragma once\r\nint x;\r\n"), of("#pragma once\nint x;\n"));
    }

    #[test]
    fn a_miss_names_its_cause() {
        let sound = entry("sm_90", 12_000, &["b"]);
        for (entry, words) in [
            (entry("sm_90", 13_010, &["a"]), "NVRTC 13.1, and the driver is for CUDA 12.4"),
            (entry("sm_80", 12_000, &["a"]), "only for sm_80. Add sm_90"),
            (Entry { release: "0.0.1".into(), ..sound.clone() }, "from kernelsmith 0.0.1"),
            (Entry { name: "other".into(), ..sound.clone() }, "never called"),
            (sound, "other types, constants or source"),
        ] {
            let gpu = Gpu { architecture: 90, driver: 12_040 };
            let error = gpu.explain_miss(&program("a"), vec![&entry], &make_error!(Io, "none"));
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
