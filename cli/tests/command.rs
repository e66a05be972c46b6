//! The command, run as a user runs it.

use std::process::Command;

use kernelsmith::{Array, Device, files};
use serde_json::Value;
use tempfile::TempDir;

const SOURCE: &str = "#include <iostream>
typedef float real;
__global__ void pairs(const real* x, real* y, int n, float gain) {
    __shared__ real tile[64];
    tile[threadIdx.x] = x[threadIdx.x * STEP % n];
    if (gain > 0) __syncthreads();
    y[threadIdx.x] = gain * tile[threadIdx.x ^ 32];
}
namespace flags { template <class T, int N> __global__ void raise(T* type) { *type = N; } }
int main() { std::cout << 1; pairs<<<1, 64>>>(0, 0, 0, 1); }
";
const PAIRS: &str = "a.cu pairs --block 64 -DSTEP=1 y=zeros:64 n=64";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.cu"), SOURCE).unwrap();
    folder
}

/// Gives what it prints: to its error stream if it fails with 2.
#[track_caller]
fn run(folder: &TempDir, line: &str, status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kernelsmith"));
    let output = command.current_dir(folder).args(line.split(' ')).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{line}\n{out}{errors}");
    if status == 2 { errors } else { out }
}

#[test]
fn bind_sees_through_typedefs_templates_and_namespaces() {
    let block = run(&folder(), "bind a.cu -DSTEP=1", 0);
    for line in [
        "#[define = \"STEP=1\"]",
        "unsafe fn pairs(x: &[f32], y: &mut [f32], n: i32, gain: f32);",
        "#[name = \"flags::raise\"]",
        "unsafe fn flags_raise<T: kernelsmith::Number, const N: i32>(type_: &mut [T]);",
    ] {
        assert!(block.lines().any(|it| it.trim() == line), "{line}\n{block}");
    }
}

#[test]
fn bind_tells_of_overloads() {
    let folder = folder();
    std::fs::write(
        folder.path().join("b.cu"),
        "__global__ void k(int* x) {}\n__global__ void k(float* x) {}",
    )
    .unwrap();
    assert!(run(&folder, "bind b.cu", 0).contains("`k` has several definitions"));
}

#[test]
fn check_reads_and_saves_arrays() -> kernelsmith::Result<()> {
    let (folder, device) = (folder(), Device::cpu()?);
    files::save_npy(
        folder.path().join("x.npy"),
        &Array::from_slice(&device, &Vec::from_iter((0..64u8).map(f32::from)))?,
    )?;
    for x in ["x.npy", "iota:64"] {
        assert!(
            run(&folder, &format!("check {PAIRS} x={x} gain=2 --save out"), 0)
                .contains("no findings")
        );
        let y = files::load_npy::<f32>(&device, folder.path().join("out/y.npy"))?.to_vec()?;
        assert_eq!(y, Vec::from_iter((0..64u8).map(|at| f32::from(2 * (at ^ 32)))));
    }
    Ok(())
}

#[test]
fn findings_exit_with_one() {
    let folder = folder();
    let report: Value =
        run(&folder, &format!("check {PAIRS} x=random:64 gain=0 --json"), 1).parse().unwrap();
    let race = &report["findings"][0];
    assert_eq!(race["kind"], "race");
    assert_eq!([0, 1].map(|party| race["parties"][party]["lines"][0]["line"].clone()), [7, 5]);
    assert!(
        run(&folder, &format!("check {PAIRS} x=unwritten:64 gain=1"), 1).contains("uninitialised")
    );
    assert!(run(&folder, &format!("check {PAIRS} x=zeros:63 gain=1"), 1).contains("out of bounds"));
    run(&folder, "check a.cu flags::raise<int,3> --block 2 type=zeros:1", 0);
    run(&folder, "check a.cu flags::raise<int,3> --block 2 type=zeros:1 --strict", 1);
}

#[test]
fn mistakes_are_named_and_exit_with_two() {
    let folder = folder();
    for (line, words) in [
        ("check b.cu pairs".into(), "b.cu"),
        ("check a.cu pair".into(), "no kernel `pair`"),
        ("check a.cu raise<int,3>".into(), "flags::raise"),
        ("check a.cu pairs".into(), "STEP"),
        (format!("check {PAIRS} x=zeros:64"), "`gain` has no value"),
        (format!("check {PAIRS} x=zeros:64 gain=1 m=1"), "no parameter `m`"),
        (format!("check {PAIRS} x=zeros:64 gain=high"), "expected one f32"),
        (format!("check {PAIRS} x=ones:64 gain=1"), "expected zeros:N"),
        (format!("check {PAIRS} x=absent.npy gain=1"), "absent.npy"),
        (format!("check {PAIRS} x=zeros:64 gain=1 --grid 0"), "grid"),
    ] {
        let message = run(&folder, &line, 2);
        assert!(message.contains(words), "{line}\n{message}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_profile_counts_each_line() {
    let line = "profile a.cu pairs --block 64 -DSTEP=8 x=iota:512 y=zeros:64 n=512 gain=1";
    let profile: Value = run(&folder(), &format!("{line} --json"), 0).parse().unwrap();
    let load = profile["lines"].as_array().unwrap().iter().find(|it| it["line"] == 5).unwrap();
    let counts = ["global_requests", "global_sectors", "shared_requests", "shared_wavefronts"];
    assert_eq!(counts.map(|name| load[name].clone()), [2, 64, 2, 2]);
    assert!(run(&folder(), line, 0).contains("moves 8.0 times the bytes that it uses"));
}

#[test]
fn doctor_tries_the_cpu() {
    assert!(run(&folder(), "doctor", 0).contains("ok       checked: "));
}
