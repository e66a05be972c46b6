__device__ int count;
__constant__ float scale = 1;

template <int STEP> __global__ void advance(int times) { count += STEP * times; }

__global__ void report(float* out) { *out = count * scale; }
