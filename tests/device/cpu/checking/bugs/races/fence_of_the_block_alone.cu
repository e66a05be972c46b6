// Launch: 2, 1
// Report: race: two threads touch `y[1]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (blockIdx.x == 0) {
        y[1] = 42;  // Blamed.
        if (mended) __threadfence();
        else __threadfence_block();
        atomicExch(y, 1);
    } else {
        while (atomicAdd(y, 0) == 0) {}
        __threadfence();
        y[2] = y[1];  // Blamed.
    }
}
