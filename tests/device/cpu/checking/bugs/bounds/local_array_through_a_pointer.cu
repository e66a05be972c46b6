// Launch: 1, 4
// Report: out of bounds: write of local `window[4]`

__device__ void gather(int* to, const int* from, int count) {
    for (int k = 0; k < count; k++) to[k] = from[k];  // Blamed.
}

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int window[4];
    gather(window, x, x[mended ? 3 : 4]);
    y[threadIdx.x] = window[threadIdx.x];
}
