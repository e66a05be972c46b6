// Launch: 2, 1
// Report: race: two threads touch `y[1]`
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    volatile int* data = y + 1;
    if (blockIdx.x == 0) {
        *data = 5;  // Blamed.
        mended ? __threadfence() : __threadfence_block();
        atomicExch(y + 2, 1);
    } else {
        while (!atomicAdd(y + 2, 0)) {}
        __threadfence();
        y[0] = *data;  // Blamed.
    }
}
