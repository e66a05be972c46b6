// Launch: 5, 20
// Result: 5050

__global__ void run(const int* x, int* y, int* fresh, int n) {
    int value = x[blockIdx.x * blockDim.x + threadIdx.x], old = *y, expected;
    do {
        expected = old;
        old = atomicCAS(y, expected, expected + value);
    } while (old != expected);
}
