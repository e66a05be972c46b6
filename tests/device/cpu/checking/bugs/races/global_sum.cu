// Launch: 1, 64
// Report: race: two threads touch `y[0]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (mended) atomicAdd(y, x[threadIdx.x]);
    else y[0] += x[threadIdx.x];  // Blamed.
}
