// Launch: 1, 32
// Result: 528

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int sums[32];
    int i = threadIdx.x;
    sums[i] = x[i];
    for (int step = 16; step > 0; step /= 2) {
        __syncwarp();
        if (i < step) sums[i] += sums[i + step];
    }
    if (i == 0) y[0] = sums[0];
}
