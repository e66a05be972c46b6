//! Paths that a shell would take apart.

use std::os::unix::fs::symlink;
use std::{env, fs};

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::{child, is_child, run};

const AWKWARD: &str = "a b 'c' \"d\" é日本 $HOME `e` ;&*\\ %s,-o";

#[test]
fn may_hold_spaces_quotes_and_any_letter() -> Result<()> {
    if is_child() {
        let module = module()?;
        for device in [Device::cpu()?, Device::checked()?] {
            let mut x = Array::<i32>::zeros(&device, 1)?;
            // SAFETY: the one thread writes the one element.
            unsafe { module.launch("answer", Launch::new(1, 1), (&mut x,)) }?;
            assert_eq!(x.to_vec()?, [42]);
        }
        let mut x = Array::<i32>::zeros(&Device::checked()?, 1)?;
        // SAFETY: the checked device stops the second thread.
        let overrun = unsafe { module.launch("answer", Launch::new(1, 2), (&mut x,)) };
        let report = overrun.and_then(|()| x.to_vec()).unwrap_err().to_string();
        assert!(report.contains(&format!("{AWKWARD}.cu:2")), "{report}");
        return Ok(());
    }
    run_in_awkward_folder("may_hold_spaces_quotes_and_any_letter");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_takes_them_too() -> Result<()> {
    if is_child() {
        assert!(module()?.kernel("answer").ptx("sm_90")?.contains(", 42;"));
        return Ok(());
    }
    run_in_awkward_folder("nvrtc_takes_them_too");
    Ok(())
}

fn module() -> Result<Module> {
    Module::from_file(env::temp_dir().join(format!("{AWKWARD}.cu")))
}

fn run_in_awkward_folder(test: &str) {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(AWKWARD);
    fs::create_dir(&folder).unwrap();
    let source = "#include \"é 1.h\"\n__global__ void answer(int* x) { x[threadIdx.x] = VALUE; }";
    fs::write(folder.join(format!("{AWKWARD}.cu")), source).unwrap();
    fs::write(folder.join("é 1.h"), "#define VALUE 42").unwrap();
    let installed = env::split_paths(&env::var_os("PATH").unwrap())
        .flat_map(|folder| ["c++", "g++", "clang++"].map(|name| folder.join(name)))
        .find(|path| path.is_file())
        .unwrap();
    let compiler = folder.join(installed.file_name().unwrap());
    symlink(installed, &compiler).unwrap();

    run(child(&format!("paths::{test}"))
        .env("TMPDIR", &folder)
        .env("CXX", compiler)
        .env("KERNELSMITH_CACHE_DIR", folder.join("cache")));
    assert_ne!(fs::read_dir(folder.join("cache")).unwrap().count(), 0);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4, "scratch files were left behind");
}
