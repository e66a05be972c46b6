// Launch: 1, 26
// Report: out of bounds: write of `y[100]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (mended && threadIdx.x >= n / 4) return;
    reinterpret_cast<int4*>(y)[threadIdx.x] = make_int4(1, 2, 3, 4);  // Blamed.
}
