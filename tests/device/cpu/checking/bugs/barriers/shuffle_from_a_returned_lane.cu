// Launch: 4, 32
// Report: lane 0 reads lane 16, which has returned

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (!mended && i >= n) return;
    int sum = i < n ? x[i] : 0;
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);  // Blamed.
    if (threadIdx.x == 0) atomicAdd(y, sum);
}
