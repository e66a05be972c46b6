// Launch: 4, 32
// Report: out of bounds: read of `x[100]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (mended && i >= n) return;
    atomicAdd(y, x[i]);  // Blamed.
}
