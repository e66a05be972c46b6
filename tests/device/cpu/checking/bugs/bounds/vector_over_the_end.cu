// Launch: 1, 32
// Report: out of bounds: read of `x[100]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    const int4* packs = reinterpret_cast<const int4*>(x);
    if (threadIdx.x >= n / 4 + !mended) return;
    int4 pack = packs[threadIdx.x];  // Blamed.
    y[threadIdx.x] = pack.x + pack.y + pack.z + pack.w;
}
