// Keeps the positive values, with one atomic for each warp.
#include "include/lanes.h"

__global__ void compact(const short* src, long long n, short* dst, int* count) {
    long long i = threadIdx.x + (long long)blockIdx.x * blockDim.x;
    bool keep = i < n && src[i] > 0;
    unsigned active = __ballot_sync(FULL_MASK, keep);
    if (keep) {
        int leader = __ffs(active) - 1, base = 0;
        if (lane_id() == leader) base = atomicAdd(count, __popc(active));
        base = __shfl_sync(active, base, leader);
        dst[base + __popc(active & ((1u << lane_id()) - 1))] = src[i];
    }
}
