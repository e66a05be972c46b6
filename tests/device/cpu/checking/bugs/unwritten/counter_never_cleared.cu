// Launch: 1, 32
// Report: uninitialised memory: atomic update of `fresh[3]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (mended && threadIdx.x == 0) fresh[3] = 0;
    __syncthreads();
    atomicAdd(&fresh[3], 1);  // Blamed.
}
