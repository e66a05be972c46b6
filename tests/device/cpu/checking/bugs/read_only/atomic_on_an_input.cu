// Launch: 1, 32
// Report: write to read-only memory: atomic update of `x[7]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int* counters = mended ? y : const_cast<int*>(x);
    atomicAdd(counters + 7, 1);  // Blamed.
}
