// Launch: 1, 64
// Report: no `__syncthreads` lies between them
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int cells[64];
    cells[threadIdx.x] = x[threadIdx.x];  // Blamed.
    if (mended) __syncthreads();
    if (threadIdx.x == 0) y[0] = cells[40];  // Blamed.
}
