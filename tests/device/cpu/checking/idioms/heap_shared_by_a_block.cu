// Launch: 2, 8
// Result: 56

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int* values;
    if (threadIdx.x == 0) values = new int[8];
    __syncthreads();
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    atomicAdd(y, values[7 - threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0) delete[] values;
}
