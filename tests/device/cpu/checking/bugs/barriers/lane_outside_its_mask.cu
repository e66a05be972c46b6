// Launch: 1, 32
// Report: wrong warp mask: lane 16 takes part in an operation whose mask 0x0000ffff

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    y[threadIdx.x] = __ballot_sync(mended ? 0xffffffff : 0x0000ffff, x[threadIdx.x] % 2);  // Blamed.
}
