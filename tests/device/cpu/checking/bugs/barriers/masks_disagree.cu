// Launch: 1, 32
// Report: which waits with another mask

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    unsigned lower = mended ? 0x0000ffff : 0x0001ffff;
    y[threadIdx.x] = __any_sync(threadIdx.x < 16 ? lower : 0xffff0000 | !mended, x[threadIdx.x] > 20);  // Blamed.
}
