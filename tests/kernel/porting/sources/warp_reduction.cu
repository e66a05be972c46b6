// A grid-stride sum with shuffles and one atomic for each block.
#include <cuda_runtime.h>

#include "include/lanes.h"
#include "include/reduce.cuh"
#include "include/../include/reduce.cuh"

extern "C" __global__ void warp_reduction(int* in, int* out, size_t n) {
    int sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        sum += in[i];
    sum = blockReduceSum(sum);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}
