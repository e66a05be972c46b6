// Counts bytes, four to a load, in a table for each block.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" {

__global__ void histogram(const uchar4* data, uint32_t words, uint64_t* bins) {
    __shared__ uint32_t local[UINT8_MAX + 1];
    for (int b = threadIdx.x; b <= UINT8_MAX; b += blockDim.x) local[b] = 0;
    __syncthreads();
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < words;
         i += gridDim.x * blockDim.x) {
        uchar4 v = data[i];
        atomicAdd(local + v.x, 1);
        atomicAdd(local + v.y, 1);
        atomicAdd(local + v.z, 1);
        atomicAdd(local + v.w, 1);
    }
    __syncthreads();
    for (int b = threadIdx.x; b <= UINT8_MAX; b += blockDim.x)
        atomicAdd((unsigned long long*)&bins[b], (unsigned long long)local[b]);
}
}
