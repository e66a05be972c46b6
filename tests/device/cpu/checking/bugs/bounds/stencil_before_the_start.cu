// Launch: 1, 100
// Report: out of bounds: read of `x[-1]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int i = threadIdx.x;
    if (mended && i == 0) return;
    y[i] = x[i] - x[i - 1];  // Blamed.
}
