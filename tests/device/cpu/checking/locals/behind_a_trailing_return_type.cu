// Launch: 1, 1
// Report: uninitialised memory: read of local `total`, which nothing has written
__device__ auto work(bool mended) -> int {
    int total;
    if (mended) total = 0;
    return total + 1;  // Blamed.
}

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) { y[0] = work(mended); }
