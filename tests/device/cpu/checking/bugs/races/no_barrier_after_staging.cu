// Launch: 1, 64
// Report: race: two threads touch shared `tile[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[64];
    tile[threadIdx.x] = x[threadIdx.x];  // Blamed.
    if (mended) __syncthreads();
    y[threadIdx.x] = tile[threadIdx.x / 2];  // Blamed.
}
