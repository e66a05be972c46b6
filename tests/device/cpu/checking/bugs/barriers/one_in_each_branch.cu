// Launch: 1, 64
// Report: divergent barriers

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (mended || threadIdx.x < 32) {
        y[threadIdx.x] = 1;
        __syncthreads();  // Blamed.
    } else {
        atomicAdd(&y[99], 1);
        __syncthreads();  // Blamed.
    }
}
