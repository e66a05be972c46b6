#ifndef LANES_H
#define LANES_H

#define FULL_MASK 0xffffffffu
#define WARP_SIZE 32

static __device__ __forceinline__ int lane_id() { return threadIdx.x % WARP_SIZE; }

#endif  // LANES_H
