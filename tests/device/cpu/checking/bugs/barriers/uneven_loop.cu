// Launch: 1, 64
// Report: divergent barriers

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    for (int start = 0; start + (mended ? 0 : threadIdx.x) < n; start += blockDim.x) {
        if (start + threadIdx.x < n) y[start + threadIdx.x] = 1;
        __syncthreads();  // Blamed.
    }
    __syncthreads();  // Blamed.
    if (threadIdx.x == 0) y[0] = y[99];
}
