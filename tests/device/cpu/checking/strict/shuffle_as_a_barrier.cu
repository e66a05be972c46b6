// Launch: 1, 32
// Result: 3
__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int cells[32];
    cells[threadIdx.x] = x[threadIdx.x];
    int first = __shfl_sync(~0u, x[threadIdx.x], 0);
    y[threadIdx.x] = first + cells[threadIdx.x ^ 1];
}
