//! Finds the source lines of an instruction in a loaded kernel.
//!
//! Only a fault needs them, so kernels are built without debugging information, and built again
//! with it when one occurs. The information does not change the code.

use std::path::Path;
use std::process::Command;

use super::Recipe;
use crate::compile::Program;
use crate::device::cpu::host::scratch_folder;

/// The file and line of the instruction at `offset`, and then of each call that was inlined to get
/// there. It is empty if they cannot be found.
pub(in crate::device::cpu) fn call_chain(
    program: &Program,
    recipe: Recipe,
    offset: u64,
) -> Vec<(String, usize)> {
    let answer = || {
        // With DWARF 5, addr2line sometimes names the wrong file after a `#line`.
        let (image, _) = super::build(program, recipe, &["-gdwarf-4", "-g1"]).ok()?;
        let folder = scratch_folder().ok()?;
        let path = folder.path().join("library");
        std::fs::write(&path, image).ok()?;
        look_up(&path, offset)
    };
    answer().unwrap_or_default().lines().filter_map(parse).collect()
}

fn look_up(library: &Path, offset: u64) -> Option<String> {
    let tools = [("addr2line", "-e"), ("llvm-addr2line", "-e"), ("atos", "-o")];
    tools.into_iter().find_map(|(tool, file_option)| {
        let mut command = Command::new(tool);
        command.args(["-i", file_option]).arg(library).arg(format!("{offset:#x}"));
        let answer = command.output().ok().filter(|answer| answer.status.success())?;
        Some(String::from_utf8_lossy(&answer.stdout).into_owned())
    })
}

/// Reads addr2line's `folder/file:7 (discriminator 2)` or atos's `function (in x) (file:7)`.
fn parse(line: &str) -> Option<(String, usize)> {
    let (before, after) = line.rsplit_once(':')?;
    let number = after.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    let file = before.rsplit(['/', '(']).next()?;
    (number > 0).then(|| (file.to_owned(), number))
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_tools_lines_are_read() {
        let expected = Some(("snippet_0".to_owned(), 17));
        assert_eq!(super::parse("/tmp/a: b/snippet_0:17 (discriminator 2)"), expected);
        assert_eq!(super::parse("ks::k(float*) (in library) (snippet_0:17)"), expected);
        assert_eq!(super::parse("??:?"), None);
        assert_eq!(super::parse("??:0"), None);
    }
}
