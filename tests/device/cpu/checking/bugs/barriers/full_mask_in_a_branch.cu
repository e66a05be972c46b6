// Launch: 1, 32
// Report: wrong warp mask: an operation can never complete

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int value = x[threadIdx.x];
    if (threadIdx.x < 16) value = __shfl_xor_sync(mended ? 0x0000ffff : 0xffffffff, value, 1);  // Blamed.
    __syncthreads();  // Blamed.
    y[threadIdx.x] = value;
}
