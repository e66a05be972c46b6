//! What only a process of its own can show: the disk cache, missing libraries, output and faults.
//!
//! Each test starts itself again, and does the child's part when it finds that it is the child.

mod bundles;
mod cache;
mod contexts;
mod faults;
#[cfg(target_os = "linux")]
mod hosts;
mod large_files;
mod launch_path;
#[cfg(target_os = "linux")]
mod leaks;
mod libraries;
mod memory;
mod output;
#[cfg(unix)]
mod paths;
mod spans;
mod tuning;

use std::process::{Command, Stdio};

const MARK: &str = "KERNELSMITH_TEST_CHILD";

fn is_child() -> bool {
    std::env::var_os(MARK).is_some()
}

/// A command that runs the test `processes::{name}` alone.
fn child(name: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&format!("processes::{name}"), "--exact", "--include-ignored", "--nocapture"]);
    command.env(MARK, "1").env_remove("KERNELSMITH_ALSO_COMPILE").env_remove("KERNELSMITH_NO_POOL");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// All that a child printed. Its test must have run, and passed.
#[track_caller]
fn finish(child: std::process::Child) -> String {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    text
}

#[track_caller]
fn run(command: &mut Command) -> String {
    finish(command.spawn().unwrap())
}
