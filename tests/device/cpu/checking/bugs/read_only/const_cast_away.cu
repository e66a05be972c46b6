// Launch: 1, 100
// Report: write to read-only memory: write of `x[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int* target = mended ? y : const_cast<int*>(x);
    target[threadIdx.x] = 2 * x[threadIdx.x];  // Blamed.
}
