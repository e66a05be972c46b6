// Launch: 4, 1
// Report: race: two threads touch `y[1]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    y[1 + blockIdx.x] = x[blockIdx.x];  // Blamed.
    if (mended) __threadfence();
    if (atomicAdd(y, 1) != gridDim.x - 1) return;
    for (int block = 0; block < gridDim.x; block++) y[10] += __ldcg(y + 1 + block);  // Blamed.
}
