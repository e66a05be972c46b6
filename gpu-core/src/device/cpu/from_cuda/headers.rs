//! What stands in on the host for each header that a kernel may include.

use crate::device::cpu::host::{SourceFile, source_files};

/// A header of ours, with the files that it includes in turn; or one of the host's own.
pub(super) enum StandIn {
    Supplied(&'static [SourceFile]),
    /// A header of C++ that holds only templates, and so serves as it is.
    Host(&'static str),
    /// The same from libcu++, where it declares its names in `cuda::std`.
    HostAsCuda(&'static str),
}

const C_HEADERS: &str = "assert.h float.h inttypes.h limits.h math.h stdbool.h stddef.h stdint.h \
    stdio.h stdlib.h string.h time.h cassert cfloat cinttypes climits cmath cstddef cstdint cstdio \
    cstdlib cstring ctime cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
    device_launch_parameters.h vector_types.h vector_functions.h builtin_types.h device_types.h \
    device_atomic_functions.h math_functions.h sm_20_atomic_functions.h sm_20_intrinsics.h \
    sm_30_intrinsics.h sm_32_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h";
const CPP_HEADERS: &str = "array initializer_list limits new tuple type_traits utility";

/// Looks up the name in an `#include`.
pub(super) fn find(name: &str) -> Option<StandIn> {
    let among = |names: &'static str, name| names.split_whitespace().find(|&known| known == name);
    let unprefixed = name.strip_prefix("cuda/std/");
    if let Some(host) = among(CPP_HEADERS, unprefixed.unwrap_or(name)) {
        return Some(unprefixed.map_or(StandIn::Host(host), |_| StandIn::HostAsCuda(host)));
    }
    Some(StandIn::Supplied(match name {
        _ if among(C_HEADERS, name).is_some() => {
            source_files!("../../../compile/nvrtc": "standard.cuh")
        }
        _ if unprefixed.is_some_and(|name| among(C_HEADERS, name).is_some()) => {
            const { &[source_files!("headers": "cuda_std.h")[0], STANDARD] }
        }
        "cuda_fp16.h" => source_files!("headers": "cuda_fp16.h", "narrow_float.h"),
        "cuda_bf16.h" => source_files!("headers": "cuda_bf16.h", "cuda_fp16.h", "narrow_float.h"),
        "algorithm" => source_files!("../../../compile/nvrtc": "algorithm.cuh"),
        "cuComplex.h" => source_files!("headers": "cuComplex.h"),
        "cuda/std/complex" => const { &[source_files!("headers": "complex.h")[0], COMPLEX_MATHS] },
        "cuda/atomic" | "cuda/std/atomic" => source_files!("headers": "atomic.h"),
        "math_constants.h" => source_files!("headers": "math_constants.h"),
        "cooperative_groups.h"
        | "cooperative_groups/reduce.h"
        | "cooperative_groups/scan.h"
        | "cooperative_groups/memcpy_async.h" => {
            source_files!("headers": "cooperative_groups.h", "group_algorithms.h")
        }
        _ => return None,
    }))
}

const COMPLEX_MATHS: SourceFile = source_files!("../../../compile": "complex_maths.cuh")[0];
const STANDARD: SourceFile = source_files!("../../../compile/nvrtc": "standard.cuh")[0];

/// Whether a header that [`find`] does not know is the toolkit's. A kernel may well use none of it.
pub(super) fn is_of_the_toolkit(name: &str) -> bool {
    let starts =
        ["cub/", "thrust/", "cuda/", "cuda_", "nv/", "mma.h", "curand_", "cooperative_groups/"];
    starts.iter().any(|start| name.starts_with(start))
}

/// Why a header that [`find`] does not know cannot be used.
pub(super) fn refusal(name: &str) -> String {
    let what = match name.split('/').next() {
        Some("cub") => "CUB",
        Some("thrust") => "Thrust",
        Some("mma.h") => "tensor-core code",
        _ => "this header",
    };
    format!("the CPU device has {what} (<{name}>) only through NVRTC")
}
