// Launch: 10, 10
// Result: 5050

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ bool is_last;
    fresh[blockIdx.x * 10 + threadIdx.x] = x[blockIdx.x * 10 + threadIdx.x];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicInc(reinterpret_cast<unsigned*>(y + 1), 99) == gridDim.x - 1;
    __syncthreads();
    if (!is_last) return;
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(y, static_cast<volatile int*>(fresh)[i]);
    if (threadIdx.x == 0) y[1] = 0;
}
