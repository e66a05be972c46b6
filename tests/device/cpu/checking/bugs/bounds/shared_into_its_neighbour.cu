// Launch: 1, 33
// Report: out of bounds: index 32

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int first[32], second[32];
    int i = threadIdx.x;
    if (i < 32 + !mended) first[i] = x[i];  // Blamed.
    if (i < 32) second[i] = i;
    __syncthreads();
    if (i < 32) y[i] = first[31 - i] + second[31 - i];
}
