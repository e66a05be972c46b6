// Launch: 1, 64
// Report: out of bounds: write of shared `tile[1024]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[1024], sums[64];
    int* mine = tile + 16 * threadIdx.x;
    for (int k = 0; k < 16 + (!mended && threadIdx.x == 63); k++) mine[k] = x[k];  // Blamed.
    sums[threadIdx.x] = 1;
    __syncthreads();
    y[threadIdx.x] = tile[x[threadIdx.x]] + sums[63 - threadIdx.x];
}
