//! The checked device: planted bugs are reported at their lines, and correct idioms are silent.
//!
//! Each `.cu` file here defines `run`, and its first comments give its launch (blocks, threads and
//! dynamic shared bytes) and what to expect. `x` holds 1 to 100, `y` as many zeros, and `fresh` as
//! many elements that nothing wrote. A bug goes away when `mended` is true.

mod findings;
mod reports;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, FindingKind, Module, Result};

const LEN: usize = 100;

struct Case {
    path: PathBuf,
    text: String,
    module: Module,
}

impl Case {
    fn all_in(folder: &str) -> Vec<Self> {
        let folder = Path::new("tests/device/cpu/checking").join(folder);
        let paths =
            folder.canonicalize().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
        let read = |path: PathBuf| Self {
            text: std::fs::read_to_string(&path).unwrap(),
            module: Module::from_file(&path).unwrap(),
            path,
        };
        let cases: Vec<_> = paths.collect::<BTreeSet<_>>().into_iter().map(read).collect();
        assert!(!cases.is_empty());
        cases
    }

    fn field(&self, name: &str) -> &str {
        let prefix = format!("// {name}: ");
        self.text.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap()
    }

    /// Returns `y[0]`. An idiom has no `mended` parameter.
    fn run(&self, device: &Device, mended: Option<bool>) -> Result<i32> {
        let mut sizes = self.field("Launch").split(", ").map(|size| size.parse::<u32>().unwrap());
        let launch = Launch::new(sizes.next().unwrap(), sizes.next().unwrap());
        let launch = launch.shared_bytes(sizes.next().unwrap_or(0) as usize);
        let x = Array::from_slice(device, &(1..=LEN as i32).collect::<Vec<_>>())?;
        let mut y = Array::<i32>::zeros(device, [LEN])?;
        // SAFETY: only the checked device is given a faulty kernel, and it stops it in time.
        unsafe {
            let fresh = &mut Array::<i32>::uninit(device, [LEN])?;
            match mended {
                Some(mended) => {
                    self.module.launch("run", launch, (&x, &mut y, fresh, LEN as i32, mended))
                }
                None => self.module.launch("run", launch, (&x, &mut y, fresh, LEN as i32)),
            }
        }?;
        Ok(y.to_vec()?[0])
    }

    /// What is wrong with the checked device's verdicts on the bug and its twin, if anything.
    fn complaint(&self, device: &Device) -> Option<String> {
        let path = self.path.display();
        if self.text.contains("// Clang does not") && is_compiled_by_clang() {
            eprintln!("skipped: {path} needs g++");
            return None;
        }
        let is_optimised_away = self.field("Report").contains("read of local")
            || self.path.ends_with("row_of_a_tile.cu");
        if is_optimised_away && crate::is_through_ptx() {
            eprintln!("skipped: {path} needs the shim");
            return None;
        }
        let Err(error) = self.run(device, Some(false)) else {
            return Some(format!("{path}: the bug was not found"));
        };
        let report = error.to_string();
        let marked = self.text.lines().zip(1..).filter(|(line, _)| line.ends_with("// Blamed."));
        let marked: BTreeSet<usize> = marked.map(|(_, number)| number).collect();
        let at = format!(", at {path}:");
        let blamed = report.lines().filter_map(|line| line.split_once(&at)?.1.parse().ok());
        // PTX has lost the types of arrays and the names of locals.
        let words = match self.field("Report").split_once(':') {
            Some((kind @ "out of bounds", _)) if crate::is_through_ptx() => kind,
            _ => self.field("Report"),
        };
        if error.kind() != ErrorKind::Fault
            || !report.contains(words)
            || blamed.collect::<BTreeSet<_>>() != marked
        {
            return Some(format!("{path}: expected lines {marked:?}, and got\n{report}"));
        }
        self.run(device, Some(true)).err().map(|error| format!("{path}: once mended,\n{error}"))
    }
}

fn is_compiled_by_clang() -> bool {
    // NVRTC may be given the source too.
    let condition = "defined(__clang__) || !defined(KERNELSMITH_CPU)";
    let module = Module::new(&format!("#if {condition}\n__global__ void run() {{}}\n#endif"));
    Device::checked().and_then(|device| module.kernel("run").compile(&device)).is_ok()
}

macro_rules! planted_bugs {
    ($parent:literal: $($folder:ident),+) => {$(
        #[test]
        fn $folder() -> Result<()> {
            let device = Device::checked()?;
            let cases = Case::all_in(concat!($parent, stringify!($folder)));
            let complaints: Vec<_> = cases.iter().filter_map(|case| case.complaint(&device)).collect();
            assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
            Ok(())
        }
    )+};
}

planted_bugs!("bugs/": barriers, bounds, races, read_only, unwritten);
// These are no part of the comparison with compute-sanitizer.
planted_bugs!("": locals, orders);

fn assert_silent(device: &Device, folder: &str) {
    for case in Case::all_in(folder) {
        let outcome = case.run(device, None).map_err(|error| error.to_string());
        assert_eq!(outcome, Ok(case.field("Result").parse().unwrap()), "{:?}", case.path);
    }
}

#[test]
fn only_the_strict_device_reports_a_harmless_race() -> Result<()> {
    assert_silent(&Device::checked()?, "strict");
    for case in Case::all_in("strict") {
        let error = case.run(&Device::strict()?, None).err();
        assert_eq!(
            error.map(|it| it.findings()[0].kind),
            Some(FindingKind::Race),
            "{:?}",
            case.path
        );
    }
    Ok(())
}

on_every_device! {
    fn correct_idioms_are_silent(device: &Device) -> Result<()> {
        assert_silent(device, "idioms");
        Ok(())
    }

    fn fences_order_shared_memory(device: &Device) -> Result<()> {
        assert_silent(device, "fenced");
        Ok(())
    }
}
