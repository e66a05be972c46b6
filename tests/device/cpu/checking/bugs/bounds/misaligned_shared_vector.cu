// Launch: 1, 32
// Report: misaligned access: shared `tile[1]` is not at a multiple of 8 bytes
// Clang does not tell the alignment of a struct that it copies.

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ __align__(8) int tile[128];
    int* mine = tile + 2 * threadIdx.x + !mended;
    *reinterpret_cast<int2*>(mine) = make_int2(x[0], x[1]);  // Blamed.
    __syncthreads();
    y[threadIdx.x] = tile[x[threadIdx.x]];
}
