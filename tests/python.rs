//! Runs the scripts that compare results with NumPy itself.

use std::ffi::OsStr;
use std::process::Command;

/// Runs a script, and fails if it does.
pub fn python(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) {
    let mut command = Command::new("python3");
    let output = command.args(["-c", script]).args(arguments).output().expect("no python3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
