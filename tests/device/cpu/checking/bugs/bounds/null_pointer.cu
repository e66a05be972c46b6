// Launch: 1, 1
// Report: null pointer

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int* optional = n > 100 ? fresh : nullptr;
    if (optional || !mended) *optional = 1;  // Blamed.
}
