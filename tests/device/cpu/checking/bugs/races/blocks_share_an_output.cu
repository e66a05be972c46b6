// Launch: 2, 32
// Report: race: two threads touch `y[0]`, and no fence and atomic order the two blocks

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[mended ? i : threadIdx.x] = x[i];  // Blamed.
}
