// Launch: 1, 10
// Report: out of bounds: write of `y[1000000]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int pitch = mended ? 10 : 1000000;
    y[threadIdx.x * pitch] = 1;  // Blamed.
}
