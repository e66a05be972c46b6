// All-pairs gravity. A body is a float4: its position, and its mass in w.
#include <math.h>

#ifndef SOFTENING
#error "define SOFTENING"
#endif

__device__ float3 pull(float4 self, float4 other, float3 acc) {
    float3 r = make_float3(other.x - self.x, other.y - self.y, other.z - self.z);
    float inv = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + SOFTENING);
    float s = other.w * inv * inv * inv;
    return make_float3(fmaf(r.x, s, acc.x), fmaf(r.y, s, acc.y), fmaf(r.z, s, acc.z));
}

extern "C" __global__ void nbody(const float4* bodies, float3* accelerations) {
    extern __shared__ float4 tile[];
    const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[id];
    float3 acc = {0.f, 0.f, 0.f};
    for (unsigned t = 0; t < gridDim.x; t++) {
        tile[threadIdx.x] = bodies[t * blockDim.x + threadIdx.x];
        __syncthreads();
#pragma unroll 4
        for (unsigned j = 0; j < blockDim.x; j++) acc = pull(self, tile[j], acc);
        __syncthreads();
    }
    accelerations[id] = acc;
}
