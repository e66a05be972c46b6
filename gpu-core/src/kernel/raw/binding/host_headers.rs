//! Tells the headers that only host code can use from those that a kernel may need.

use crate::compile::nvrtc;
use crate::compile::tokens::{Include, mentions};

/// The beginnings of the names of the toolkit's headers.
const TOOLKIT: &str = "cuda cub/ thrust/ cooperative_groups mma.h curand_ cuComplex cublasdx cufftdx \
    nv/ nvfunctional crt/ sm_ device_ vector_ math_ texture_ surface_ builtin_types driver_types \
    host_defines library_types channel_descriptor common_functions";

/// Those of them that are for the host all the same, and others that people put in quotes.
const FOR_THE_HOST: &str = "cuda_profiler_api cuda_gl_ cuda_egl_ cuda_vdpau_ cuda_d3d cudaGL cudaEGL cudaD3D cudaVDPAU \
    cudaProfiler cudaTypedefs cuda_occupancy cub/device/ cub/util_allocator thrust/device_ \
    thrust/host_vector thrust/copy thrust/count thrust/execution_policy thrust/extrema thrust/fill \
    thrust/reduce thrust/scan thrust/sequence thrust/sort thrust/transform thrust/system \
    thrust/unique thrust/remove thrust/generate thrust/gather thrust/scatter thrust/for_each \
    thrust/inner_product thrust/binary_search thrust/partition cublas. cublas_ cublasLt cufft. \
    cufftXt cusparse cusolver cudnn curand.h nccl.h mpi.h omp.h getopt.h unistd.h sys/ helper_cuda \
    helper_functions torch/ ATen/ c10/ pybind11/";

/// The headers of C++ that a kernel can use, each with the beginnings of its names.
const STANDARD: [(&str, &str); 6] = [
    ("algorithm", "min max clamp"),
    ("array", "array"),
    ("limits", "numeric_limits"),
    ("tuple", "tuple make_tuple tie"),
    (
        "type_traits",
        "is_ enable_if conditional remove_ decay make_signed make_unsigned integral_constant",
    ),
    ("utility", "pair make_pair move forward swap declval integer_sequence index_sequence"),
];

/// The types that kernels get from headers for the host, each with its definition.
pub(super) const TYPES: [(&str, &str); 10] = [
    ("cuComplex", "#include <cuComplex.h>"),
    ("cuFloatComplex", "#include <cuComplex.h>"),
    ("cuDoubleComplex", "#include <cuComplex.h>"),
    ("cufftComplex", "#include <cuComplex.h>\ntypedef cuComplex cufftComplex;"),
    ("cufftDoubleComplex", "#include <cuComplex.h>\ntypedef cuDoubleComplex cufftDoubleComplex;"),
    ("cufftReal", "typedef float cufftReal;"),
    ("cufftDoubleReal", "typedef double cufftDoubleReal;"),
    ("CUdeviceptr", "typedef unsigned long long CUdeviceptr;"),
    ("CUsurfObject", "typedef unsigned long long CUsurfObject;"),
    ("CUtexObject", "typedef unsigned long long CUtexObject;"),
];

/// Whether an `#include` that names none of the user's files is left out. `uses_std` tells whether
/// the code that stays mentions that namespace.
pub(super) fn is_left_out(Include { name, is_quoted, .. }: Include, uses_std: bool) -> bool {
    let starts_with_any = |list: &str| list.split(' ').any(|start| name.starts_with(start));
    if STANDARD.iter().any(|(header, _)| *header == name) {
        return !uses_std;
    }
    // A local header that is missing may hold settings, so it stays an error.
    starts_with_any(FOR_THE_HOST)
        || !(is_quoted || starts_with_any(TOOLKIT) || nvrtc::supplied(name).is_some())
}

/// The header that declares `std::name`. Host code gets many through other headers.
pub(super) fn declaring(name: &str) -> Option<&'static str> {
    let declares = |names: &str| names.split(' ').any(|start| name.starts_with(start));
    let of_c = || nvrtc::supplied("cmath").filter(|text| mentions(text, name)).map(|_| "cmath");
    STANDARD.iter().find(|(_, names)| declares(names)).map(|(header, _)| *header).or_else(of_c)
}
