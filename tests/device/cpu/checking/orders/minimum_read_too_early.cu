// Launch: 2, 1
// Report: race: two threads touch `y[0]`
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    atomicMin(y, -x[blockIdx.x]);  // Blamed.
    __syncthreads();
    if (!mended) y[1 + blockIdx.x] = y[0];  // Blamed.
}
