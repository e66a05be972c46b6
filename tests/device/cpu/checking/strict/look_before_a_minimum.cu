// Launch: 2, 32
// Result: -32
__global__ void run(const int* x, int* y, int* fresh, int n) {
    if (-x[threadIdx.x] < y[0]) atomicMin(y, -x[threadIdx.x]);
}
