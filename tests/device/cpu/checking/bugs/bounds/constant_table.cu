// Launch: 1, 8
// Report: out of bounds: index 3

__constant__ int weights[3] = {1, 2, 1};

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    y[threadIdx.x] = weights[threadIdx.x % (mended ? 3 : 4)];  // Blamed.
}
