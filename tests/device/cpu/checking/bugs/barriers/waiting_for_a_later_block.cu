// Launch: 2, 1
// Report: endless wait

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (blockIdx.x == (mended ? 0 : 1)) atomicExch(y, 1);
    else while (atomicAdd(y, 0) == 0) {}  // Blamed.
}
