//! The tables leave out no function of the shim.

use std::collections::BTreeSet;
use std::process::Command;

use super::calls::{TABLES, Table, words};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/gpu-core/src/device/cpu/from_cuda");

/// They have no answer to compare, or like textures have tests of their own.
const LEFT_OUT: [&str; 10] = [
    "textures.h",
    "checked.h",
    "lockstep.h",
    "clock",
    "clock64",
    "malloc",
    "free",
    "printf",
    "__trap",
    "__ldg",
];

/// The starts of names that CUDA lacks: the shim's own, and surplus members of a family.
const NOT_CUDA: [&str; 10] = [
    "KS_",
    "__ubsan",
    "fesetround",
    "the_CPU_device",
    "make_long4_",
    "make_ulong4_",
    "__hdiv2",
    "__hdiv_",
    "__int2double_",
    "__uint2double_",
];

/// The names before a parenthesis at the outermost level of preprocessed C++.
fn functions(source: &str) -> BTreeSet<&str> {
    let (mut names, mut depth, mut start) = (BTreeSet::new(), 0, 0);
    for (at, mark) in source.match_indices(['(', ')', '{', '}', ';']) {
        let before = source[start..at].trim_end();
        match mark {
            "(" if depth == 0 => names.extend(words(before).last()),
            // A linkage block is no level, and its closing brace then finds none to close.
            "{" if before.ends_with("\"C\"") => depth -= 1,
            _ => {}
        }
        depth = (depth + i32::from("({".contains(mark)) - i32::from(")}".contains(mark))).max(0);
        start = at + 1;
    }
    names
}

#[test]
fn each_function_of_the_shim_is_in_a_table() {
    let shim = std::fs::read_dir(format!("{FOLDER}/shim")).unwrap().map(|it| it.unwrap().path());
    let headers = ["cuda_bf16.h", "cuComplex.h"].map(|it| format!("{FOLDER}/headers/{it}").into());
    let mut command = Command::new("c++");
    for file in shim.chain(headers).filter(|file| !LEFT_OUT.iter().any(|it| file.ends_with(it))) {
        command.arg("-include").arg(file);
    }
    let output = command.args(["-E", "-P", "-w", "-x", "c++", "/dev/null"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let source = String::from_utf8(output.stdout).unwrap();

    let tables = TABLES.map(Table::named);
    let called: BTreeSet<_> =
        tables.iter().flat_map(|it| &it.calls).flat_map(|it| words(&it.text)).collect();
    let defined = functions(&source);
    assert!(defined.is_superset(&["sinf", "fmaf", "__hmax2", "__vaddss4"].into()));
    let is_built_in = |name: &&&str| {
        let keywords = ["", "__attribute__", "alignas", "decltype", "operator", "new", "delete"];
        !keywords.contains(name)
            && !LEFT_OUT.contains(name)
            && !NOT_CUDA.iter().any(|start| name.starts_with(start))
    };
    let missing = Vec::from_iter(defined.difference(&called).filter(is_built_in));
    assert!(missing.is_empty(), "no table calls {missing:?}");
}
