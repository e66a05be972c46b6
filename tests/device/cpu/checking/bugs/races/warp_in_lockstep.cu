// Launch: 1, 32
// Report: race: two threads touch shared `sums[

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ volatile int sums[32];
    int i = threadIdx.x;
    sums[i] = x[i];
    __syncwarp();
    for (int step = 16; step > 0; step /= 2) {
        if (i < step) sums[i] = sums[i] + sums[i + step];  // Blamed.
        if (mended) __syncwarp();
    }
    if (i == 0) y[0] = sums[0];
}
