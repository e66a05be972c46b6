// Launch: 1, 64
// Report: race: two threads touch shared `bins[1]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int bins[4];
    if (threadIdx.x < 4) bins[threadIdx.x] = 0;
    __syncthreads();
    if (mended) atomicAdd(&bins[x[threadIdx.x] % 4], 1);
    else bins[x[threadIdx.x] % 4]++;  // Blamed.
    __syncthreads();
    if (threadIdx.x < 4) y[threadIdx.x] = bins[threadIdx.x];
}
