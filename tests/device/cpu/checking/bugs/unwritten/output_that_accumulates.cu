// Launch: 1, 100
// Report: uninitialised memory: read of `fresh[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (mended) fresh[threadIdx.x] = 0;
    fresh[threadIdx.x] += x[threadIdx.x];  // Blamed.
}
