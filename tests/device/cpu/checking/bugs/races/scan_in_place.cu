// Launch: 1, 64
// Report: race: two threads touch shared `sums[

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int sums[64];
    int i = threadIdx.x;
    sums[i] = x[i];
    for (int step = 1; step < 64; step *= 2) {
        __syncthreads();
        int earlier = i >= step ? sums[i - step] : 0;  // Blamed.
        if (mended) __syncthreads();
        sums[i] += earlier;  // Blamed.
    }
    y[i] = sums[i];
}
