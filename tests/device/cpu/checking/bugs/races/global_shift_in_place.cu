// Launch: 1, 99
// Report: race: two threads touch `y[

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    y[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    int next = y[threadIdx.x + 1];  // Blamed.
    if (mended) __syncthreads();
    y[threadIdx.x] = next;  // Blamed.
}
