// Launch: 1, 64
// Report: race: two threads touch `y[0]`
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (threadIdx.x == 0) y[1] = y[0];  // Blamed.
    if (mended) __syncthreads();
    y[0] = n;  // Blamed.
}
