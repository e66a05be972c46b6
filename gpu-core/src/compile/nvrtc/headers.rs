//! The headers that NVRTC lacks: C's, which are supplied, and the toolkit's, which are found.

use std::fs;
use std::path::{Path, PathBuf};

use super::search::{self, distinct, stamp, within};
use crate::compile::tokens::tokens;

/// What every program gets without asking.
pub(super) const IMPLICIT: &str = include_str!("implicit.cuh");
/// The rest of C's library that a kernel can use.
pub(super) const STANDARD: &str = include_str!("standard.cuh");

const ALGORITHM: &str = include_str!("algorithm.cuh");

const C_HEADERS: &str = "assert.h float.h inttypes.h limits.h math.h stdbool.h stddef.h stdint.h \
    stdio.h stdlib.h string.h time.h cassert cfloat cinttypes climits cmath cstddef cstdint cstdio \
    cstdlib cstring ctime";
/// Headers for the host, or for what NVRTC has built in. Kernels include them out of habit.
const NEEDLESS_HEADERS: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
    device_launch_parameters.h initializer_list new";
/// Headers of C++ that the toolkit has a version of for devices.
const CPP_HEADERS: &str = "array limits tuple type_traits utility";

/// Older versions of libcu++ include files of their own by these names, and NVRTC would take ours.
const BARE_NAMES: &str = "algorithm array climits cmath cstddef cstdint cstdlib ctime initializer_list limits \
    tuple type_traits utility";
/// What [`rename_apart`] puts before a name.
const PREFIX: &str = "kernelsmith_";

/// The text of ours that stands in for a header.
pub(crate) fn supplied(name: &str) -> Option<&'static str> {
    let is_of_c =
        [C_HEADERS, NEEDLESS_HEADERS].iter().flat_map(|list| list.split(' ')).any(|it| it == name);
    is_of_c.then_some(STANDARD).or((name == "algorithm").then_some(ALGORITHM))
}

/// The name and text of each header that needs no file.
pub(super) fn in_memory() -> Vec<(String, String)> {
    let mut headers = vec![
        ("kernelsmith_standard.cuh", STANDARD.to_owned()),
        ("algorithm", ALGORITHM.to_owned()),
        ("cub/cub.cuh", include_str!("cub.cuh").to_owned()),
    ];
    let forward = "#include <kernelsmith_standard.cuh>\n";
    headers.extend(C_HEADERS.split(' ').map(|name| (name, forward.to_owned())));
    headers.extend(NEEDLESS_HEADERS.split(' ').map(|name| (name, forward.to_owned())));
    headers.extend(CPP_HEADERS.split(' ').map(|name| {
        (
            name,
            format!(
                "#include <cuda/std/{name}>\nnamespace std {{ using namespace ::cuda::std; }}\n"
            ),
        )
    }));
    headers.into_iter().map(|(name, text)| (name.to_owned(), text)).collect()
}

/// Gives the supplied headers of [`BARE_NAMES`] other names, and has `source` include those.
pub(super) fn rename_apart(source: &mut String, headers: &mut [(String, String)]) {
    let is_bare = |name: &str| BARE_NAMES.split(' ').any(|it| it == name);
    for (name, _) in headers.iter_mut().filter(|(name, _)| is_bare(name)) {
        name.insert_str(0, PREFIX);
    }
    let includes = tokens(source).filter_map(|token| token.include());
    let places = includes.filter(|include| is_bare(include.name)).map(|include| include.start);
    for place in places.collect::<Vec<_>>().into_iter().rev() {
        source.insert_str(place, PREFIX);
    }
}

/// The toolkit's headers for one NVRTC.
pub(super) struct Toolkit {
    pub folders: Vec<PathBuf>,
    /// Text that changes when they are upgraded.
    pub identity: String,
}

impl Toolkit {
    /// One file of each of the packages that headers come in.
    const LANDMARKS: [&str; 4] = ["cuda_fp16.h", "crt/mma.h", "cub/version.cuh", "nv/target"];

    /// Looks beside `library`, and then in any toolkit of the same major version.
    pub fn find(library: &Path, major: Option<u32>) -> Self {
        let real = library.canonicalize().ok().filter(|_| library.is_absolute());
        let paths = [Some(library), real.as_deref()];
        let beside = paths.into_iter().flatten().flat_map(|path| path.ancestors().skip(2).take(2));
        let beside = beside.filter(|path| path.is_absolute()).map(Path::to_owned);
        let wheels = within(&search::wheel_folders(), &["nvidia/cu1*", "nvidia"]);

        let patterns = [
            "include",
            "targets/*/include",
            "Library/include",
            "cuda_runtime/include",
            "cuda_cccl/include",
            "cuda_nvcc/include",
        ];
        let usable = beside.chain(search::toolkits()).chain(wheels).find_map(|root| {
            let folders = within(&[root], &patterns);
            let found = folders.iter().find_map(|folder| runtime_major(folder))?;
            major.is_none_or(|major| major == found).then_some(folders)
        });
        let mut folders = usable.unwrap_or_default();
        folders.extend(within(&folders, &["cccl"]));
        let landmarks = |folder: &Path| Self::LANDMARKS.map(|name| stamp(&folder.join(name)));
        folders.retain(|folder| landmarks(folder).iter().any(Option::is_some));
        let folders = distinct(folders);
        let identity = folders.iter().flat_map(|folder| landmarks(folder)).flatten().collect();
        Self { folders, identity }
    }

    /// Whether its libcu++ is one for which [`rename_apart`] is needed.
    pub fn has_bare_names(&self) -> bool {
        let sample =
            |it: &PathBuf| fs::read_to_string(it.join("cuda/std/detail/libcxx/include/limits"));
        let has_quoted = |text: String| {
            tokens(&text).filter_map(|token| token.include()).any(|include| include.is_quoted)
        };
        self.folders.iter().flat_map(sample).any(has_quoted)
    }

    /// What to install, if `log` tells of a missing header of the toolkit.
    pub fn advice(&self, log: &str, major: u32) -> Option<String> {
        let header = log.split_once("open source file \"")?.1.split('"').next()?;
        let prefixes = [
            "cuda",
            "cuComplex",
            "cub/",
            "thrust/",
            "nv/",
            "crt/",
            "cooperative_groups",
            "mma.h",
            "math_constants",
            "vector_",
            "curand",
        ];
        prefixes.iter().find(|prefix| header.starts_with(*prefix))?;
        let packages = match (header.starts_with("curand"), major) {
            (true, 12) => "nvidia-curand-cu12",
            (true, _) => "nvidia-curand",
            (_, 12) => "nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12",
            _ => "nvidia-cuda-runtime nvidia-cuda-cccl nvidia-cuda-crt",
        };
        let searched = match &self.folders[..] {
            [] => "none of its headers were found".to_owned(),
            folders => format!("it is not in {folders:?}"),
        };
        Some(format!(
            "help: `{header}` belongs to the CUDA {major} toolkit, and {searched}. Install the \
             toolkit and set CUDA_PATH, or run `pip install {packages}`."
        ))
    }
}

/// The major version of the runtime's headers in `folder`, if they are there.
fn runtime_major(folder: &Path) -> Option<u32> {
    let header = fs::read(folder.join("cuda_runtime_api.h")).ok()?;
    tokens(&String::from_utf8_lossy(&header)).find_map(|token| {
        let parts: Vec<_> = token.parts().map(|part| part.text).collect();
        let ["#", "define", "CUDART_VERSION", version] = parts[..] else { return None };
        Some(version.parse::<u32>().ok()? / 1000)
    })
}
