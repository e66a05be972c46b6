// Launch: 3, 1
// Result: 3
__global__ void run(const int* x, int* y, int* fresh, int n) {
    while (atomicExch(y + 1, 1)) {}
    y[0]++;
    __threadfence();
    atomicExch(y + 1, 0);
}
