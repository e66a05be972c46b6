// Launch: 1, 32, 16
// Report: uninitialised memory: atomic update of element 1 of dynamic shared memory

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    extern __shared__ int bins[];
    if (mended && threadIdx.x < 4) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[x[threadIdx.x] % 4], 1);  // Blamed.
    __syncthreads();
    if (threadIdx.x < 4) y[threadIdx.x] = bins[threadIdx.x];
}
