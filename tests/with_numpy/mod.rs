//! Comparisons with NumPy itself, which the scripts beside these files run.

mod expressions;
mod files;

use std::ffi::OsStr;
use std::process::Command;

/// Runs a script, and fails if it does.
fn python(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) {
    let mut command = Command::new("python3");
    let output = command.args(["-c", script]).args(arguments).output().expect("no python3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
