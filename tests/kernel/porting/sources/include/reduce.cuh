#pragma once
#include "lanes.h"

template <typename T> __inline__ __device__ T warpReduceSum(T val) {
    for (int offset = warpSize / 2; offset > 0; offset >>= 1)
        val += __shfl_down_sync(FULL_MASK, val, offset);
    return val;
}

// The sum is valid in thread 0.
template <typename T> __inline__ __device__ T blockReduceSum(T val) {
    static __shared__ T partial[WARP_SIZE];
    val = warpReduceSum(val);
    if (lane_id() == 0) partial[threadIdx.x / WARP_SIZE] = val;
    __syncthreads();
    val = (threadIdx.x < blockDim.x / WARP_SIZE) ? partial[threadIdx.x] : T(0);
    return threadIdx.x < WARP_SIZE ? warpReduceSum(val) : val;
}
