// Launch: 1, 32
// Report: uninitialised memory: read of local `sum`, which nothing has written
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    float sum;
    if (mended) sum = 0;
    for (int k = 0; k < n; k++) sum += x[k];  // Blamed.
    y[threadIdx.x] = sum + __shfl_xor_sync(~0u, sum, 1);
}
