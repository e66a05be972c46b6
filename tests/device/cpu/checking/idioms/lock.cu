// Launch: 5, 20
// Result: 5050

__global__ void run(const int* x, int* y, int* fresh, int n) {
    while (atomicCAS(y + 1, 0, 1) != 0) {}
    __threadfence();
    y[0] += x[blockIdx.x * blockDim.x + threadIdx.x];
    __threadfence();
    atomicExch(y + 1, 0);
}
