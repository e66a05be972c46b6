//! Files that were written for nvcc: what their kernels do not need is left out, and the rest is
//! read as nvcc reads it.

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::assert_says;
use super::modules::answer;

/// `KERNEL(value)` stands for a kernel that writes the value.
fn module(source: &str) -> Module {
    let kernel = "#define KERNEL(...) __global__ void k(int* x) { *x = __VA_ARGS__; }";
    Module::new(&format!("{kernel}\n{source}"))
}

fn all_give_seven(sources: &[&str], device: &Device) {
    for source in sources {
        assert_eq!(answer(&module(source), device).map_err(|it| it.to_string()), Ok(7), "{source}");
    }
}

on_every_device! {
    fn what_only_the_host_needs_is_left_out(device: &Device) -> Result<()> {
        all_give_seven(&[
            "#include <condition_variable>\n#include <X11/Xlib.h>\nKERNEL(7)\nvoid wait(std::condition_variable&);",
            "#include <ATen/ATen.h>\nKERNEL(7)\n#define OP(f) void f(at::Tensor t) { k<<<1, 1>>>(t.data_ptr<int>()); }\nOP(go)",
            "#include <map>\nstatic std::map<int, int> seen;\nint look(int a) { return seen[a]; }\nKERNEL(7)",
            "#include <string>\nstruct Box { int v; std::string name() const { return \"a\"; } };\nKERNEL(Box{7}.v)",
            "#include <torch/all.h>\nKERNEL(std::isinf(1.0f) ? 0 : std::sqrt(49.0f))",
            "#include <cufft.h>\nKERNEL(cufftReal(cuCabsf(cufftComplex{0, 7})))",
            "#include <cuda.h>\n#include <cudaEGL.h>\nKERNEL(sizeof(CUtexObject) - 1)",
            "#include <cublas_v2.h>\nstruct cuComplex { int own; };\nKERNEL(cuComplex{7}.own)",
            "#include <string>\nstruct Limits { static constexpr int MOST = 7; static std::string name; };\nKERNEL(Limits::MOST)",
            "#include <mma.h>\n#include <cuda_fp8.h>\n#include <cuda/pipeline>\nKERNEL(7)",
            "__global__ void other() { undeclared(); }\nKERNEL(7)",
        ], device);
        Ok(())
    }

    fn source_is_read_as_nvcc_reads_it(device: &Device) -> Result<()> {
        all_give_seven(&[
            "#include <cuda.h>\n#if CUDA_VERSION >= 12000\nKERNEL(7)\n#else\nKERNEL(1)\n#endif",
            "#include <cuda_runtime.h>\n#if CUDART_VERSION >= 12000 && __CUDACC_VER_MAJOR__ >= 12\nKERNEL(7)\n#endif",
            "#include <cuda_fp16.h>\n#if __CUDA_ARCH__ < 800\n__device__ half __hmin_nan(half a, half) { return a; }\n#endif\n\
             KERNEL(float(__hmin_nan(half(9.0f), half(7.0f))))",
            "const float half_of_it = 3.5f;\nconst float whole = 2 * half_of_it;\nKERNEL(whole)",
            "#include <algorithm>\nKERNEL(std::max(*x, 7))",
            "KERNEL((cudaGridDependencySynchronize(), 7))",
            "[[nodiscard]] __device__ int six() { return 6; }\nKERNEL([&] __host__ __device__ (auto n) { return n + 1; }(six()))",
            "// struct Open { __half\nKERNEL(7) /* } */",
        ], device);
        Ok(())
    }

    fn a_users_macro_does_not_reach_our_headers(device: &Device) -> Result<()> {
        all_give_seven(&[
            "#define SIZE 7\n#include <cooperative_groups.h>\nKERNEL(SIZE * cooperative_groups::this_thread_block().size())",
            "#define U 7\n#define T 1\n#include <cupy/complex.cuh>\nKERNEL(complex<float>(U, T).real())",
            "#define real float\n#include <thrust/complex.h>\nKERNEL(abs(thrust::complex<real>(0, 7)))",
            "#define max(a, b) ((a) > (b) ? (a) : (b))\n#include <algorithm>\nKERNEL(max(std::min(7, 9), 1))",
        ], device);
        let names = "a b i n w z at to from count value text step length low high N T U SIZE Size Type";
        let defines: String = names.split(' ').map(|name| format!("#define {name} 7\n")).collect();
        let headers = ["stdint.h", "cmath", "algorithm", "thrust/complex.h"].map(|it| format!("#include <{it}>\n")).concat();
        all_give_seven(&[&format!("{defines}{headers}KERNEL(std::min(count, T))")], device);
        Ok(())
    }

    fn an_error_tells_what_is_missing(device: &Device) -> Result<()> {
        assert_says(answer(&module("__global__ void k(int* x);"), device), "no body");
        assert_says(answer(&module("#include <vector>\nKERNEL(std::vector<int>(7).size())"), device), "left out");
        Ok(())
    }
}
