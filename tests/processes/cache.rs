//! The disk cache, as several runs of a program meet it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::{child, finish, is_child, run};

elementwise! {
    fn cube(x: i32) -> (y: i32) { "y = x * x * x;" }
}

fn with_cache(test: &str, folder: &Path) -> Command {
    let mut command = child(&format!("cache::{test}"));
    command.env("KERNELSMITH_CACHE_DIR", folder);
    command
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn survives_everything(test: &str, open: fn() -> Result<Device>) -> Result<()> {
    if is_child() {
        assert_eq!(cube(&Array::from_slice(&open()?, &[2, -3])?)?.to_vec()?, [8, -27]);
        return Ok(());
    }
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("caf\u{e9} $HOME 'cache'");
    let racers: Vec<_> = (0..8).map(|_| with_cache(test, &folder).spawn().unwrap()).collect();
    racers.into_iter().for_each(|racer| drop(finish(racer)));

    let stored = entries(&folder);
    assert!(!stored.is_empty());
    let times = || stored.iter().map(|path| path.metadata().unwrap().modified().unwrap());
    let before: Vec<_> = times().collect();
    run(&mut with_cache(test, &folder));
    assert!(times().eq(before), "a warm cache was written again");

    for path in &stored {
        let length = path.metadata().unwrap().len() as usize;
        fs::write(path, vec![0xcc; length]).unwrap();
    }
    run(&mut with_cache(test, &folder));
    assert!(stored.iter().all(|path| fs::read(path).unwrap().iter().any(|&byte| byte != 0xcc)));

    run(&mut with_cache(test, &stored[0].join("under a file")));
    Ok(())
}

#[test]
fn races_damage_and_no_folder_on_the_cpu() -> Result<()> {
    survives_everything("races_damage_and_no_folder_on_the_cpu", Device::cpu)
}

#[test]
#[ignore = "needs a GPU"]
fn races_damage_and_no_folder_on_cuda() -> Result<()> {
    survives_everything("races_damage_and_no_folder_on_cuda", || Device::cuda(0))
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs NVRTC"]
fn a_hit_does_not_load_nvrtc() -> Result<()> {
    if is_child() {
        cube::kernel().compile_for("sm_90")?;
        println!("loaded: {}", super::libraries::loaded_nvrtc().is_some());
        return Ok(());
    }
    // One that only the system's loader can find has to be loaded to tell its version.
    let (library, folder) = (super::libraries::real_nvrtc()?, tempfile::tempdir().unwrap());
    let mut command = with_cache("a_hit_does_not_load_nvrtc", folder.path());
    command.env("KERNELSMITH_NVRTC", library);
    assert!(run(&mut command).contains("loaded: true"));
    assert!(run(&mut command).contains("loaded: false"));
    Ok(())
}

#[test]
fn compiling_ahead_serves_few_rows_and_many() -> Result<()> {
    rowwise! {
        fn above_least(x: i32) -> (y: i32) { "y = x - row_min(x) + i;" }
    }
    if !is_child() {
        let folder = tempfile::tempdir().unwrap();
        run(&mut with_cache("compiling_ahead_serves_few_rows_and_many", folder.path()));
        return Ok(());
    }
    let (device, folder) = (Device::checked()?, std::env::var_os("KERNELSMITH_CACHE_DIR").unwrap());
    above_least::kernel().compile(&device)?;
    let before = entries(folder.as_ref()).len();
    for [rows, length] in [[1, 8], [3, 200], [20, 1024]] {
        let x = Array::from_slice(&device, &vec![5; rows * length])?.reshape([rows, length])?;
        assert_eq!(above_least(&x)?.to_vec()?.last(), Some(&(length as i32 - 1)));
        assert_eq!(entries(folder.as_ref()).len(), before, "{rows} rows of {length}");
    }
    Ok(())
}

fn a_changed_header_takes_effect(test: &str, open: fn() -> Result<Device>) -> Result<()> {
    if is_child() {
        let mut x = Array::<i32>::zeros(&open()?, 1)?;
        // SAFETY: the one thread writes the one element.
        unsafe { Module::from_file("k.cu")?.launch("k", Launch::new(1, 1), (&mut x,)) }?;
        println!("found {x}");
        return Ok(());
    }
    let root = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(root.path().join(name), text).unwrap();
    write("k.cu", "#include \"outer.h\"\n__global__ void k(int* x) { *x = VALUE; }");
    write("outer.h", "#include \"inner.h\"");
    let mut command = with_cache(test, root.path());
    for value in [1, 2, 1] {
        write("inner.h", &format!("#define VALUE {value}"));
        assert!(run(command.current_dir(&root)).contains(&format!("found [{value}]")));
    }
    Ok(())
}

#[test]
fn a_header_changes_between_runs_on_the_cpu() -> Result<()> {
    a_changed_header_takes_effect("a_header_changes_between_runs_on_the_cpu", Device::cpu)
}

#[test]
#[ignore = "needs a GPU"]
fn a_header_changes_between_runs_on_cuda() -> Result<()> {
    a_changed_header_takes_effect("a_header_changes_between_runs_on_cuda", || Device::cuda(0))
}
