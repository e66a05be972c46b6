//! Bundles: one process makes one with no GPU, and another runs from it with no compiler.

mod workload;

use std::fs;
use std::path::Path;
use std::process::Command;

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, describe_tools, load_bundle};
use workload::{Case, Part};

use super::{child, finish, is_child, run};

const REHEARSAL: Case = Case { shape: [6, 8], limit: 10, is_transposed: false };
/// Layouts and sizes that the rehearsal never meets.
const SURPRISES: [Case; 4] = [
    Case { shape: [301, 1003], limit: 1000, is_transposed: true },
    Case { shape: [3, 400_001], limit: 100_000, is_transposed: false },
    Case { shape: [5, 20_000], limit: 3_000_000, is_transposed: true },
    Case { shape: [1024, 4096], limit: 50, is_transposed: false },
];
const FEW_PARTS: [Part; 2] = [workload::maps, workload::sources];

elementwise! {
    fn never_rehearsed(x: i32) -> (y: i32) { "y = -x;" }
}

fn is_making() -> bool {
    std::env::var_os("KERNELSMITH_PRECOMPILE").is_some()
}

/// A child that sees no GPU, and makes `bundle`. Under compute-sanitizer an empty list hides none.
fn maker(test: &str, bundle: &Path, architectures: &str) -> Command {
    let mut command = child(&format!("bundles::{test}"));
    command.env("CUDA_VISIBLE_DEVICES", "-1").env_remove("KERNELSMITH_DEVICE");
    command.env("KERNELSMITH_PRECOMPILE", architectures).env("KERNELSMITH_BUNDLE", bundle);
    command
}

fn rehearse(parts: &[Part]) -> Result<()> {
    load_bundle(b"")?;
    let device = Device::auto()?;
    assert!(!device.is_gpu());
    workload::run(&device, parts, REHEARSAL)
}

/// A child that has only the driver, and works in `folder`.
fn customer(test: &str, folder: &Path) -> Command {
    let mut command = child(&format!("bundles::{test}"));
    command.current_dir(folder).env_remove("KERNELSMITH_DEVICE");
    command.envs(
        ["KERNELSMITH_NVRTC", "CXX", "KERNELSMITH_CACHE_DIR"].map(|it| (it, folder.join(it))),
    );
    command
}

fn call_an_unknown_kernel(device: &Device) -> String {
    let outcome = Array::from_slice(device, &[7]).and_then(|x| never_rehearsed(&x)?.to_vec());
    format!("{:?}", outcome.map_err(|error| (error.kind(), error)))
}

#[test]
#[ignore = "needs a GPU"]
fn an_application_needs_only_the_cuda_driver() -> Result<()> {
    const TEST: &str = "an_application_needs_only_the_cuda_driver";
    if is_child() && is_making() {
        return rehearse(&workload::ALL);
    }
    if is_child() {
        load_bundle(&fs::read("app.kernels").unwrap())?;
        let device = Device::auto()?;
        assert!(device.is_gpu());
        let surprises = if crate::is_fast(&device) { SURPRISES.len() } else { 1 };
        let mut cases = SURPRISES.into_iter().take(surprises).chain([REHEARSAL]);
        cases.try_for_each(|case| workload::run(&device, &workload::ALL, case))?;
        println!("{}\n{}", call_an_unknown_kernel(&device), describe_tools());
        return Ok(());
    }
    // The first of the family must serve the later ones.
    let (major, _) = Device::cuda(0)?.compute_capability().unwrap();
    let architecture = if major == 7 { "sm_75".into() } else { format!("sm_{major}0") };
    let folder = tempfile::tempdir().unwrap();
    run(&mut maker(TEST, &folder.path().join("app.kernels"), &architecture));
    let report = run(&mut customer(TEST, folder.path()));
    let words =
        ["NVRTC: none", "(Unavailable, never_rehearsed: the bundle", "KERNELSMITH_PRECOMPILE"];
    assert!(words.iter().all(|words| report.contains(words)), "{report}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn ptx_serves_later_cuda_cards_and_a_compiler_fills_the_gaps() -> Result<()> {
    const TEST: &str = "ptx_serves_later_cuda_cards_and_a_compiler_fills_the_gaps";
    if is_child() && is_making() {
        return rehearse(&FEW_PARTS);
    }
    if is_child() {
        let device = Device::cuda(0)?;
        println!("{:?}", workload::run(&device, &FEW_PARTS, SURPRISES[0]));
        println!("{}", call_an_unknown_kernel(&device));
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let bundle = folder.path().join("app.kernels");
    run(&mut maker(TEST, &bundle, "compute_75"));
    let expect = |command: &mut Command, words: [&str; 2]| {
        let report = run(command.env("KERNELSMITH_BUNDLE", &bundle));
        assert!(words.iter().all(|words| report.contains(words)), "{report}");
    };
    expect(&mut customer(TEST, folder.path()), ["Ok(())", "never called this kernel"]);
    expect(&mut child(&format!("bundles::{TEST}")), ["Ok(())", "Ok([-7])"]);
    fs::write(&bundle, &fs::read(&bundle).unwrap()[..1000]).unwrap();
    expect(&mut child(&format!("bundles::{TEST}")), ["Err((Format", "the bundle is damaged"]);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_makes_a_bundle_with_no_gpu() -> Result<()> {
    const TEST: &str = "nvrtc_makes_a_bundle_with_no_gpu";
    if is_child() && is_making() {
        return rehearse(&FEW_PARTS);
    }
    if is_child() {
        println!("{}", describe_tools());
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let bundle = folder.path().join("caf\u{e9} 'app'.kernels");
    let racers =
        ["sm_90", "sm_80, sm_90"].map(|names| maker(TEST, &bundle, names).spawn().unwrap());
    racers.into_iter().for_each(|racer| drop(finish(racer)));
    let made = fs::read(&bundle).unwrap();
    run(&mut maker(TEST, &bundle, "sm_80,sm_90"));
    assert!(fs::read(&bundle).unwrap() == made, "a complete bundle was changed");

    let report = run(customer(TEST, folder.path()).env("KERNELSMITH_BUNDLE", &bundle));
    assert!(report.contains("entries for sm_80, sm_90"), "{report}");
    let error = load_bundle(&made[..made.len() - 1]).unwrap_err();
    assert!(error.kind() == ErrorKind::Format && error.to_string().contains("damaged"), "{error}");
    Ok(())
}
