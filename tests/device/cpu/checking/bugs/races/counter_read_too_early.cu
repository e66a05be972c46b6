// Launch: 1, 64
// Report: race: two threads touch shared `count[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 1);  // Blamed.
    if (mended) __syncthreads();
    if (threadIdx.x == 0) y[0] = count;  // Blamed.
}
