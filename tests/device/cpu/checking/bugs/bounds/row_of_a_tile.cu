// Launch: 1, 64
// Report: out of bounds: index 8

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[8][8];
    int row = threadIdx.x / 8, column = threadIdx.x % 8;
    tile[row][column] = x[threadIdx.x];
    __syncthreads();
    int next = mended ? (column + 1) % 8 : column + 1;
    if (row < 7) y[threadIdx.x] = tile[row][next];  // Blamed.
}
