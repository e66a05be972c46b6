// Launch: 1, 3
// Result: 7

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int message;
    if (threadIdx.x == 0) message = 7;
    if (threadIdx.x < 2) __syncwarp(0b011);
    if (threadIdx.x > 0) __syncwarp(0b110);
    if (threadIdx.x == 2) y[0] = message;
}
