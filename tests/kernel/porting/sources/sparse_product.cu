// y = A x for a CSR matrix, with one warp for each row.
#include <cstddef>

__global__ void sparse_product(std::size_t rows, const int* __restrict__ starts,
                               const int* __restrict__ columns, const double* __restrict__ values,
                               const double* __restrict__ x, double* __restrict__ y) {
    const std::size_t row = (blockIdx.x * blockDim.x + threadIdx.x) >> 5;
    const int lane = threadIdx.x & 31;
    if (row >= rows) return;
    double sum = 0.0;
    for (int j = starts[row] + lane; j < starts[row + 1]; j += 32)
        sum += values[j] * __ldg(&x[columns[j]]);
    for (int mask = 16; mask; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
    if (!lane) y[row] = sum;
}
