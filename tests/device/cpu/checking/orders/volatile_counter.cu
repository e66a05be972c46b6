// Launch: 2, 1
// Report: race: two threads touch `y[0]`
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    volatile int* count = y + (mended ? blockIdx.x : 0);
    *count += 2;  // Blamed.
}
