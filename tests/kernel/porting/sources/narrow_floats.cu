// Arithmetic on pairs of halves, and a cast between any two float types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void half_axpy(int pairs, half a, const half2* x, half2* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pairs) y[i] = __hfma2(__half2half2(a), x[i], y[i]);
}

__device__ inline float widen(__half x) { return __half2float(x); }
__device__ inline float widen(__nv_bfloat16 x) { return __bfloat162float(x); }

template <typename From> __global__ void to_bfloat(const From* x, __nv_bfloat16* y) {
    y[threadIdx.x] = __float2bfloat16(widen(x[threadIdx.x]));
}
