// Launch: 10, 10
// Result: 5050

__global__ void run(const int* x, int* y, int* fresh, int n) {
    fresh[blockIdx.x * 10 + threadIdx.x] = x[blockIdx.x * 10 + threadIdx.x];
    __syncthreads();
    if (threadIdx.x > 0) return;
    __threadfence();
    if (atomicAdd(y + 1, 1) < gridDim.x - 1) return;
    __threadfence();
    for (int i = 0; i < n; i++) y[0] += __ldcg(fresh + i);
}
