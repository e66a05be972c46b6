// Launch: 1, 100
// Report: out of bounds: atomic update of `y[100]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int bin = x[threadIdx.x] - mended;
    atomicAdd(&y[bin], 1);  // Blamed.
}
