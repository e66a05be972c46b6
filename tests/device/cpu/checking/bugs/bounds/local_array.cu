// Launch: 1, 4
// Report: out of bounds

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int counts[4] = {};
    for (int k = 0; k < 8; k++) counts[x[k] % (mended ? 4 : 5)]++;  // Blamed.
    y[threadIdx.x] = counts[threadIdx.x];
}
