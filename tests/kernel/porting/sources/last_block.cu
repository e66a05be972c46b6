// A sum in one launch: the block that takes the last ticket adds up the partial sums.
#include <reduce.cuh>

__device__ unsigned int ticket = 0;

__global__ void last_block(const float* x, unsigned n, volatile float* partial, float* total) {
    __shared__ bool amLast;
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = blockReduceSum(i < n ? x[i] : 0.0f);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        amLast = atomicInc(&ticket, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (amLast) {
        sum = 0;
        for (unsigned b = threadIdx.x; b < gridDim.x; b += blockDim.x) sum += partial[b];
        sum = blockReduceSum(sum);
        if (threadIdx.x == 0) *total = sum;
    }
}
