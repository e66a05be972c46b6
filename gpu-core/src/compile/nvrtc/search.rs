//! Finds the copies of NVRTC on this machine, without loading any or running anything.

use std::env;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use super::headers::Toolkit;
use super::library::Nvrtc;
use crate::compile::folders::{from_variable, user_cache};
use crate::error::{Error, make_error};

const OVERRIDE: &str = "KERNELSMITH_NVRTC";

/// Where libraries lie in a toolkit or a conda environment.
const IN_PREFIX: [&str; 7] =
    ["lib64", "lib", "targets/*/lib", "bin", "bin/x64", "Library/bin", "Library/bin/x64"];

/// Where libraries lie in a folder of NVIDIA's wheels, for CUDA 13 and for 12.
const IN_WHEELS: [&str; 4] =
    ["nvidia/cu1*/lib", "nvidia/cu1*/bin/*", "nvidia/cuda_nvrtc/lib", "nvidia/cuda_nvrtc/bin"];

/// Asked of the system's loader last: it knows of folders that no variable names.
const BARE_NAMES: [&str; 2] = if cfg!(windows) {
    ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else if cfg!(target_os = "macos") {
    ["libnvrtc.13.dylib", "libnvrtc.12.dylib"]
} else {
    ["libnvrtc.so.13", "libnvrtc.so.12"]
};

/// A library that may be NVRTC.
pub(super) struct Installation {
    pub path: PathBuf,
    /// The major version in the file's name, if it has one.
    pub major: Option<u32>,
    stamp: Option<String>,
    library: OnceLock<Result<Nvrtc, String>>,
    toolkit: OnceLock<Toolkit>,
}

impl Installation {
    fn new(path: PathBuf) -> Self {
        let real = path.canonicalize().ok().filter(|_| path.is_absolute());
        Self {
            major: major_in_name(real.as_ref().unwrap_or(&path)),
            stamp: real.as_deref().and_then(stamp),
            path,
            library: OnceLock::new(),
            toolkit: OnceLock::new(),
        }
    }

    /// Loads the library, once, or says why not.
    pub fn load(&self) -> Result<&Nvrtc, &str> {
        self.library.get_or_init(|| Nvrtc::load(&self.path)).as_ref().map_err(String::as_str)
    }

    /// Text that changes when the library does.
    pub fn identity(&self) -> Option<String> {
        self.stamp.clone().or_else(|| Some(format!("{:?}", self.load().ok()?.version)))
    }

    /// The headers that go with it.
    pub fn toolkit(&self) -> &Toolkit {
        self.toolkit.get_or_init(|| {
            let major = self.major.or_else(|| Some(self.load().ok()?.version.0));
            Toolkit::find(&self.path, major)
        })
    }
}

/// Every candidate, best first.
pub(super) fn installations() -> &'static [Installation] {
    static FOUND: LazyLock<Vec<Installation>> =
        LazyLock::new(|| libraries().into_iter().map(Installation::new).collect());
    &FOUND
}

/// The error for when no candidate serves, given why each was refused.
pub(super) fn failure(refusals: &[String]) -> Error {
    if from_variable(OVERRIDE).is_some() {
        return make_error!(
            Unavailable,
            "{OVERRIDE} names a library that cannot be used: {}\n\
             Set it to the path of a library such as {}, or unset it to have one searched for.",
            refusals.join("; "),
            BARE_NAMES[0],
        );
    }
    let mut tried = String::new();
    for refusal in refusals {
        let _ = write!(tried, "\n  {refusal}");
    }
    for (what, folders) in places() {
        let mut names: Vec<_> = folders.iter().map(|path| path.display().to_string()).collect();
        if names.is_empty() {
            names.push("not set, or no such folder".into());
        }
        let _ = write!(tried, "\n  {what}: {}", names.join(", "));
    }
    make_error!(
        Unavailable,
        "found no usable NVRTC, the library that compiles CUDA C for a GPU. Tried:{tried}\n\
         Install the CUDA toolkit, or run `pip install nvidia-cuda-nvrtc` (for a CUDA 12 driver or \
         a card before sm_75, `nvidia-cuda-nvrtc-cu12`), or set {OVERRIDE} to the library's path."
    )
}

/// The path, size and time of a file.
pub(super) fn stamp(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    Some(format!("{path:?} {} {:?}", metadata.len(), metadata.modified().ok()))
}

/// The folders that hold CUDA toolkits, wanted ones first.
pub(super) fn toolkits() -> Vec<PathBuf> {
    [named_toolkits(), installed_toolkits(), from_variable("CONDA_PREFIX").into_iter().collect()]
        .concat()
}

/// The folders into which wheels are unpacked.
pub(super) fn wheel_folders() -> Vec<PathBuf> {
    let mut prefixes: Vec<_> =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(from_variable).collect();
    for folder in path_list("PATH") {
        let names = ["python3", "python", "python.exe"];
        let Some(python) = names.iter().map(|name| folder.join(name)).find(|path| path.exists())
        else {
            continue;
        };
        // A virtual environment's interpreter is a link, and its own prefix comes first.
        for python in [Some(python.clone()), python.canonicalize().ok()].into_iter().flatten() {
            prefixes.extend(python.ancestors().skip(1).take(2).map(Path::to_owned));
        }
        if folder.ends_with("shims") {
            prefixes
                .extend(folder.parent().map(|root| expand(root, "versions/*")).unwrap_or_default());
        }
    }
    prefixes
        .extend(from_variable("PYTHONUSERBASE").or_else(|| Some(env::home_dir()?.join(".local"))));

    let sites = [
        "lib/python3*/site-packages",
        "lib/python3*/dist-packages",
        "local/lib/python3*/dist-packages",
        "Lib/site-packages",
    ];
    let mut folders = path_list("PYTHONPATH");
    folders.extend(within(&distinct(prefixes), &sites));
    folders.extend(within(from_variable("APPDATA").as_slice(), &["Python/*/site-packages"]));
    folders.extend(user_cache().map(|cache| cache.join("kernelsmith-tools")));
    distinct(folders)
}

/// The folders that match any of `patterns` under any of `roots`. A part may end in `*`.
pub(super) fn within(roots: &[PathBuf], patterns: &[&str]) -> Vec<PathBuf> {
    let under = |root| patterns.iter().flat_map(move |pattern| expand(root, pattern));
    roots.iter().map(PathBuf::as_path).flat_map(under).collect()
}

/// The files of another of CUDA's libraries, best first. `wheel` is its folder under `nvidia`.
pub(crate) fn companions(wheel: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let own = [format!("nvidia/{wheel}/lib"), format!("nvidia/{wheel}/bin")];
    let mut folders: Vec<_> = places().into_iter().flat_map(|(_, folders)| folders).collect();
    folders.extend(within(&wheel_folders(), &own.each_ref().map(String::as_str)));
    folders.extend(from_variable(OVERRIDE).and_then(|nvrtc| Some(nvrtc.parent()?.to_owned())));
    distinct(distinct(folders).iter().flat_map(|folder| children(folder, &is_wanted)).collect())
}

fn libraries() -> Vec<PathBuf> {
    if let Some(path) = from_variable(OVERRIDE) {
        let is_bare = !path.exists() && path.components().count() == 1;
        return vec![if is_bare { path } else { std::path::absolute(&path).unwrap_or(path) }];
    }
    let folders = distinct(places().into_iter().flat_map(|(_, folders)| folders).collect());
    let files = folders.iter().flat_map(|folder| libraries_in(folder));
    let mut found = distinct(files.collect());
    found.extend(BARE_NAMES.map(PathBuf::from));
    found
}

/// The folders to search, in order, under the names by which a user knows them.
fn places() -> [(&'static str, Vec<PathBuf>); 5] {
    let wheels = wheel_folders();
    [
        ("CUDA_PATH and CUDA_HOME", within(&named_toolkits(), &IN_PREFIX)),
        ("the library path", loader_folders()),
        ("installed toolkits", within(&installed_toolkits(), &IN_PREFIX)),
        ("CONDA_PREFIX", within(from_variable("CONDA_PREFIX").as_slice(), &IN_PREFIX)),
        ("pip's wheels", [within(&wheels, &IN_WHEELS), wheels].concat()),
    ]
}

fn named_toolkits() -> Vec<PathBuf> {
    ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"].into_iter().filter_map(from_variable).collect()
}

fn installed_toolkits() -> Vec<PathBuf> {
    match from_variable("ProgramFiles") {
        Some(programs) => expand(&programs, "NVIDIA GPU Computing Toolkit/CUDA/v*"),
        None => within(&["/".into()], &["usr/local/cuda", "usr/local/cuda-*", "opt/cuda"]),
    }
}

fn loader_folders() -> Vec<PathBuf> {
    match env::consts::OS {
        "windows" => path_list("PATH"),
        "macos" => path_list("DYLD_LIBRARY_PATH"),
        _ => {
            let multiarch = format!("usr/lib/{}-linux-gnu", env::consts::ARCH);
            let system = within(&["/".into()], &[&multiarch, "usr/lib64", "usr/local/lib"]);
            [path_list("LD_LIBRARY_PATH"), system].concat()
        }
    }
}

/// The absolute paths in a variable. Code is never loaded from the working folder by accident.
fn path_list(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    env::split_paths(&list).filter(|path| path.is_absolute()).collect()
}

fn expand(root: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').fold(vec![root.to_owned()], |folders, part| {
        let children = folders.iter().flat_map(|folder| match part.strip_suffix('*') {
            Some(prefix) => children(folder, &|name| name.starts_with(prefix)),
            None => vec![folder.join(part)],
        });
        children.filter(|path| path.is_dir()).collect()
    })
}

fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    children(folder, &|name| {
        name.starts_with("libnvrtc.so")
            || name.starts_with("libnvrtc.") && name.ends_with(".dylib")
            || name.starts_with("nvrtc64_") && name.ends_with("_0.dll")
    })
}

/// The entries of a folder whose names are wanted, highest version first.
fn children(folder: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
    let mut paths: Vec<_> =
        wanted.filter_map(|entry| std::path::absolute(entry.path()).ok()).collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(numbers_in_name(path)));
    paths
}

fn numbers_in_name(path: &Path) -> Vec<u32> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse).collect()
}

fn major_in_name(path: &Path) -> Option<u32> {
    match numbers_in_name(path)[..] {
        [64, version, ..] => Some(version / 10),
        ref numbers => numbers.first().copied(),
    }
}

/// Keeps the first of the paths that lead to one place.
pub(super) fn distinct(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_version_in_each_platforms_name() {
        let names =
            ["a1/libnvrtc.so.13.0.88", "nvrtc64_120_0.dll", "libnvrtc.12.dylib", "libnvrtc.so"];
        assert_eq!(
            names.map(|name| major_in_name(name.as_ref())),
            [Some(13), Some(12), Some(12), None]
        );
    }

    #[test]
    fn finds_both_layouts_of_wheels_newest_first() {
        let root = tempfile::tempdir().unwrap();
        let wanted = [
            "nvidia/cu13/lib/libnvrtc.so.13",
            "nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll",
            "nvidia/cuda_nvrtc/lib/libnvrtc.so.12.10",
            "nvidia/cuda_nvrtc/lib/libnvrtc.so.12.9",
        ];
        let others =
            ["nvidia/cu13/lib/libnvrtc.alt.so.13", "nvidia/cu13/lib/libnvrtc-builtins.so.13.0"];
        for path in wanted.iter().chain(&others).map(|name| root.path().join(name)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let folders = within(&[root.path().to_owned()], &IN_WHEELS);
        let found: Vec<_> = folders.iter().flat_map(|folder| libraries_in(folder)).collect();
        assert_eq!(found, wanted.map(|name| root.path().join(name)));
    }
}
