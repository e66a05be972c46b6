// Launch: 1, 64
// Report: race: two threads touch shared `winner[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int winner;
    if (!mended || threadIdx.x == 0) winner = x[threadIdx.x];  // Blamed.
    __syncthreads();
    y[threadIdx.x] = winner;
}
