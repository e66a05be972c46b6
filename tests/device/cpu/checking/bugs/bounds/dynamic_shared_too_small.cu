// Launch: 1, 64, 128
// Report: out of bounds: write of element 32 of dynamic shared memory

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    extern __shared__ int staged[];
    int count = mended ? 32 : 64, i = threadIdx.x;
    if (i < count) staged[i] = x[i];  // Blamed.
    __syncthreads();
    if (i < count) y[i] = staged[count - 1 - i];
}
