// Launch: 1, 128
// Result: 5050

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int values[100];
    if (threadIdx.x >= n) return;
    values[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    atomicAdd(y, values[n - 1 - threadIdx.x]);
}
