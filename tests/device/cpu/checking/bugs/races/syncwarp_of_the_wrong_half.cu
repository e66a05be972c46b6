// Launch: 1, 32
// Report: race: two threads touch shared `tile[

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[32];
    tile[threadIdx.x] = x[threadIdx.x];  // Blamed.
    __syncwarp(mended ? 0xffffffff : threadIdx.x < 16 ? 0x0000ffff : 0xffff0000);
    y[threadIdx.x] = tile[threadIdx.x % 16];  // Blamed.
}
