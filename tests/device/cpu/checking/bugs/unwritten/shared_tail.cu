// Launch: 1, 128
// Report: uninitialised memory: read of shared `tile[100]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[128];
    int i = threadIdx.x;
    if (i < n) tile[i] = x[i];
    else if (mended) tile[i] = 0;
    __syncthreads();
    if (i < 64) y[i] = tile[i] + tile[i + 64];  // Blamed.
}
