// Launch: 2, 32
// Report: uninitialised memory: read of shared `scale[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int scale;
    if (threadIdx.x == 0 && (mended || blockIdx.x == 0)) scale = x[2];
    __syncthreads();
    y[blockIdx.x * 32 + threadIdx.x] = scale;  // Blamed.
}
