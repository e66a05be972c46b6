// Launch: 1, 64
// Report: race: two threads touch shared `tile[0]`, and no `__syncthreads`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[64];
    tile[threadIdx.x] = x[threadIdx.x];  // Blamed.
    if (mended) __syncthreads();
    else __syncwarp();
    y[threadIdx.x] = tile[threadIdx.x % 32];  // Blamed.
}
