// Launch: 1, 32
// Report: lane 0 reads lane 31, which the mask leaves out

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (threadIdx.x >= 16) return;
    y[threadIdx.x] = __shfl_sync(0x0000ffff, x[threadIdx.x], mended ? 15 : 31);  // Blamed.
}
