// Launch: 99, 1
// Result: 4950

__global__ void run(const int* x, int* y, int* fresh, int n) {
    volatile int* is_ready = y + 1;
    int before = 0;
    if (blockIdx.x > 0) {
        while (!is_ready[blockIdx.x - 1]) {}
        __threadfence();
        before = fresh[blockIdx.x - 1];
    }
    fresh[blockIdx.x] = before + x[blockIdx.x];
    __threadfence();
    is_ready[blockIdx.x] = 1;
    if (blockIdx.x == gridDim.x - 1) y[0] = fresh[blockIdx.x];
}
