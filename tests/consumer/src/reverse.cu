#include "mirror.cuh"

__global__ void reverse(const float* values, int length, float* reversed) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < length) reversed[mirror(at, length)] = values[at];
}
