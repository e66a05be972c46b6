//! Finding NVRTC and the driver, and doing without them.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernelsmith::{Array, Device, ErrorKind, Module, Result, cudarc, describe_tools};

use super::{child, is_child, run};

fn compile_for(architecture: &str) -> Result<()> {
    Module::new("__global__ void k() {}").kernel("k").compile_for(architecture)
}

pub(super) fn loaded_nvrtc() -> Option<PathBuf> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.contains("/libnvrtc.so"))?;
    Some(line[line.find('/')?..].into())
}

/// The library that this process uses. A failure is never cached, so it loads NVRTC.
pub(super) fn real_nvrtc() -> Result<PathBuf> {
    let outcome = Module::new("").kernel("absent").compile_for("sm_90");
    loaded_nvrtc().ok_or_else(|| outcome.unwrap_err())
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_wrong_override_is_an_error() {
    if is_child() {
        let error = compile_for("sm_90").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        return println!("{error}");
    }
    let root = tempfile::tempdir().unwrap();
    write(&root.path().join("text"), "no library");
    for path in [root.path().join("absent"), root.path().join("text"), "libm.so.6".into()] {
        let mut command = child("libraries::a_wrong_override_is_an_error");
        let report = run(command.env("KERNELSMITH_NVRTC", &path));
        assert!(report.contains("KERNELSMITH_NVRTC") && report.contains(path.to_str().unwrap()));
    }
}

#[test]
fn every_place_is_tried_and_listed() {
    if is_child() {
        // No real library knows this architecture, so the search runs to its end on any machine.
        return println!("{}", compile_for("sm_10").unwrap_err());
    }
    let root = tempfile::tempdir().unwrap();
    let mut command = child("libraries::every_place_is_tried_and_listed");
    command.env_remove("KERNELSMITH_NVRTC").env_remove("PYTHONUSERBASE");
    write(&root.path().join("PATH/python3"), "");
    let mut planted = Vec::new();
    for (variable, folder) in [
        ("CUDA_PATH", "CUDA_PATH/lib64"),
        ("CUDA_HOME", "CUDA_HOME/targets/x86_64-linux/lib"),
        ("LD_LIBRARY_PATH", "LD_LIBRARY_PATH"),
        ("CONDA_PREFIX", "CONDA_PREFIX/lib"),
        ("PYTHONPATH", "PYTHONPATH/nvidia/cu13/lib"),
        ("VIRTUAL_ENV", "VIRTUAL_ENV/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"),
        ("PATH", "lib/python3.9/site-packages/nvidia/cu13/lib"),
        ("HOME", "HOME/.local/lib/python3.13/site-packages/nvidia/cu13/lib"),
        ("XDG_CACHE_HOME", "XDG_CACHE_HOME/kernelsmith-tools/nvidia/cu13/lib"),
    ] {
        let library = root.path().join(folder).join("libnvrtc.so.13");
        write(&library, "no library");
        planted.push(format!("\n  {}: ", library.display()));
        command.env(variable, root.path().join(variable));
    }
    let report = run(&mut command);
    let places: Vec<_> = planted.iter().map(|library| report.find(library)).collect();
    assert!(places[0].is_some() && places.is_sorted(), "{report}");
    assert!(report.contains("pip install nvidia-cuda-nvrtc"), "{report}");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_is_found_by_a_versioned_name_behind_a_broken_one() -> Result<()> {
    if is_child() {
        return compile_for("sm_90");
    }
    let (real, root) = (real_nvrtc()?, tempfile::tempdir().unwrap());
    write(&root.path().join("lib64/libnvrtc.so.99"), "no library");
    let link = root.path().join("lib64").join(real.file_name().unwrap());
    std::os::unix::fs::symlink(&real, link).unwrap();
    let mut command = child("libraries::nvrtc_is_found_by_a_versioned_name_behind_a_broken_one");
    command.env_remove("KERNELSMITH_NVRTC").env("CUDA_PATH", root.path());
    run(command.env("HOME", root.path()).env("KERNELSMITH_CACHE_DIR", root.path()));
    Ok(())
}

#[test]
#[ignore = "needs a machine with no CUDA driver"]
fn no_driver_is_an_error_and_auto_says_so() {
    if is_child() {
        assert_eq!(Device::cuda(0).unwrap_err().kind(), ErrorKind::Unavailable);
        return assert!(!Device::auto().unwrap().is_gpu() && !Device::auto().unwrap().is_gpu());
    }
    let mut command = child("libraries::no_driver_is_an_error_and_auto_says_so");
    let report = run(command.env_remove("KERNELSMITH_DEVICE"));
    assert_eq!(report.matches("libcuda.so.1").count(), 1, "{report}");
    assert!(report.contains("install NVIDIA's driver"), "{report}");
}

#[test]
#[ignore = "needs a GPU"]
fn with_no_compiler_cuda_arrays_work_and_kernels_name_the_fix() -> Result<()> {
    if is_child() {
        let x = Array::from_slice(&Device::cuda(0)?, &[1i32, 2])?;
        let error = x.sum().unwrap_err();
        assert_eq!((error.kind(), x.to_vec()?), (ErrorKind::Unavailable, vec![1, 2]));
        println!("{error}");
        return Ok(());
    }
    let mut command =
        child("libraries::with_no_compiler_cuda_arrays_work_and_kernels_name_the_fix");
    let report = run(command.env("KERNELSMITH_NVRTC", "/absent/libnvrtc.so.13"));
    assert!(report.contains("/absent/libnvrtc.so.13") && report.contains("Set it to"), "{report}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU, and an NVRTC of a later minor version than its driver"]
fn version_skew_is_no_obstacle() -> Result<()> {
    let newer = std::env::var("KERNELSMITH_TEST_NEWER_NVRTC").expect("the path of that NVRTC");
    if is_child() {
        let x = Array::from_slice(&Device::cuda(0)?, &[1i32, 2, 3])?;
        assert_eq!((&x * 2).eval()?.sum()?, 12);
        let (tools, mut driver) = (describe_tools(), 0);
        // SAFETY: the driver has started, and the pointer is valid.
        unsafe { cudarc::driver::sys::cuDriverGetVersion(&mut driver) }.result().unwrap();
        let minor = tools.split_once(&format!("NVRTC: {}.", driver / 1000));
        let minor = minor.and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        assert!(minor > Some(driver % 1000 / 10), "no skew from the driver {driver}: {tools}");
        return Ok(());
    }
    let cache = tempfile::tempdir().unwrap();
    let mut command = child("libraries::version_skew_is_no_obstacle");
    run(command.env("KERNELSMITH_NVRTC", newer).env("KERNELSMITH_CACHE_DIR", cache.path()));
    Ok(())
}

/// Builds a driver in a folder of its own.
fn mock_driver(source: &str) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    write(&root.path().join("driver.cpp"), source);
    let mut build = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    build.args(["-shared", "-fPIC", "driver.cpp", "-o", "libcuda.so"]).current_dir(&root);
    assert!(build.status().unwrap().success());
    root
}

#[test]
fn a_newer_status_is_a_lasting_fault_or_a_plain_error() {
    if is_child() {
        let error = Device::cuda(0).unwrap_err();
        return println!("{:?}: {error}", error.kind());
    }
    let root = mock_driver(
        r#"#include <cstdlib>
        extern "C" {
        int cuDriverGetVersion(int* version) { *version = 14000; return 0; }
        int cuInit(unsigned) { return 0; }
        int cuGetErrorString(int, const char**) { return 1; }
        int cuDeviceGetCount(int*) { return atoi(getenv("STATUS")); }
        }"#,
    );
    for (status, start) in [
        ("226", "Fault: the GPU failed"),
        ("721", "Fault: a kernel faulted on the GPU"),
        ("12345", "Driver: could not count the GPUs"),
    ] {
        let mut command = child("libraries::a_newer_status_is_a_lasting_fault_or_a_plain_error");
        let report = run(command.env("LD_LIBRARY_PATH", root.path()).env("STATUS", status));
        let expected = format!("{start}: unknown error (CUDA error {status})");
        assert!(report.contains(&expected), "{report}");
    }
}

#[test]
fn an_old_or_broken_driver_is_an_error() {
    if is_child() {
        let error = Device::cuda(0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(!Device::auto().unwrap().is_gpu());
        return println!("{error}");
    }
    let old = "extern \"C\" {
        int cuDriverGetVersion(int* version) { *version = 11080; return 0; }
        int cuInit(unsigned) { return 0; }
        int cuGetErrorString(int, const char**) { return 1; }
    }";
    for (source, words) in [(old, "version 11.8"), ("", "cuDriverGetVersion")] {
        let root = mock_driver(source);
        let mut command = child("libraries::an_old_or_broken_driver_is_an_error");
        let report =
            run(command.env("LD_LIBRARY_PATH", root.path()).env_remove("KERNELSMITH_DEVICE"));
        assert!(report.contains(words), "{report}");
    }
}
