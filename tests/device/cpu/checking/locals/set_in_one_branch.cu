// Launch: 1, 32
// Report: uninitialised memory: read of local `best`, which nothing has written
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int k = 0, pair[2] = {1, 2}, best, *unused;
    if (threadIdx.x < 31 || mended) best = pair[1];
    __syncthreads();
    y[threadIdx.x] = max(best, x[k]);  // Blamed.
}
