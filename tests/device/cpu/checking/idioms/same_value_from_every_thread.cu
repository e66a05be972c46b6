// Launch: 4, 25
// Result: 1

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ int has_even;
    has_even = 0;
    __syncthreads();
    if (x[blockIdx.x * blockDim.x + threadIdx.x] % 2 == 0) has_even = 1;
    __syncthreads();
    y[0] = has_even;
}
