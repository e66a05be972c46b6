// Launch: 1, 64
// Result: 67305985

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ __align__(4) unsigned char bytes[64];
    bytes[threadIdx.x] = x[threadIdx.x];
    reinterpret_cast<short*>(fresh)[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) y[0] = *reinterpret_cast<int*>(bytes);
}
