// Launch: 1, 64
// Report: race: two threads touch shared `tile[

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int tile[64];
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        tile[threadIdx.x] = x[threadIdx.x + round];  // Blamed.
        __syncthreads();
        sum += tile[63 - threadIdx.x];  // Blamed.
        if (mended) __syncthreads();
    }
    y[threadIdx.x] = sum;
}
