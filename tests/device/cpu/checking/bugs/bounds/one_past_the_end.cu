// Launch: 4, 32
// Report: out of bounds: write of `y[100]`, in an array of 100 elements

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (mended ? i < n : i <= n) y[i] = i;  // Blamed.
}
