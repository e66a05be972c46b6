// Launch: 1, 64
// Result: 42

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int message;
    __shared__ volatile int is_ready;
    if (threadIdx.x == 0) is_ready = 0;
    __syncthreads();
    if (threadIdx.x == 63) {
        message = 42;
        __threadfence_block();
        is_ready = 1;
    } else if (threadIdx.x == 0) {
        while (!is_ready) {}
        __threadfence_block();
        y[0] = message;
    }
}
