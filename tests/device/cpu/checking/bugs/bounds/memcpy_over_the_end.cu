// Launch: 1, 1
// Report: out of bounds: write of `y[100]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    memcpy(y + 90, x, (mended ? 10 : 11) * sizeof(int));  // Blamed.
}
