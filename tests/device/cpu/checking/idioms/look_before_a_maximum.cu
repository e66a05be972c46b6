// Launch: 5, 20
// Result: 100

__global__ void run(const int* x, int* y, int* fresh, int n) {
    int value = x[blockIdx.x * blockDim.x + threadIdx.x];
    if (value > *y) atomicMax(y, value);
}
